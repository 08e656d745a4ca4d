"""Delimited text to records, with the separator worked out from the first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.cells import looks_like_data
from weirkeep.files.source import too_long

SAMPLE_RECORDS = 100
# Commas come last because they also occur inside numbers and names.
_SEPARATORS = ("\t", ";", "|", ",")
_SEPARATOR_LINE = re.compile(r'\s*"?sep=([^\n"\w]|\\t)"?[,;\t ]*$', re.IGNORECASE)
_DECORATION = re.compile(r"```\w*|[-=+|: ]*(---|===)[-=+|: ]*")
# The module's own limit, which is for the whole process, is too low for a cell that holds a document or a shape.
csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))


class Record(NamedTuple):
    line: int
    cells: list[str]


def split_records(lines: Iterable[str], source: str, separator: str | None = None) -> tuple[Iterator[Record], str]:
    """The records that are not blank, with their cells trimmed, and the separator."""
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InvalidInputError(f"{separator!r} cannot separate columns.", "Give one character, such as ';'.")
    rest = iter(lines)
    head = _first_lines(rest)
    first = next((at for at, line in enumerate(head) if line.strip()), None)
    if first is not None and (declared := _SEPARATOR_LINE.match(head[first])):
        separator = separator or declared[1].replace("\\t", "\t")
        head[first] = ""
    separator = separator or _likeliest_separator(head)
    return _records(chain(head, rest), separator, source), separator


def _first_lines(lines: Iterator[str]) -> list[str]:
    head: list[str] = []
    filled = characters = 0
    for line in lines:
        head.append(line)
        filled += bool(line.strip())
        characters += len(line) + 8
        if filled > SAMPLE_RECORDS or characters > limits.RECORD_CHARACTERS:
            break
    return head


def _records(lines: Iterator[str], separator: str, source: str) -> Iterator[Record]:
    taken: list[str] = []

    def feed() -> Iterator[str]:
        characters = 0
        for line in lines:
            characters = characters + len(line) + 1 if taken else len(line)
            if characters > limits.RECORD_CHARACTERS:
                raise too_long(f"{source}, line {start}", "the row", "Check its quotes.")
            taken.append(line)
            yield f"{line}\n"

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start = reader.line_num + 1
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            runs_on = len(taken) > 1 or "end of data" in str(error)
            cells = _read_leniently(taken[0], separator, f"{source}, line {start}", runs_on=runs_on)
        if len(cells) > limits.COLUMNS:
            cause = f"{source}, line {start}: the row has more than {limits.COLUMNS:,} columns."
            raise InvalidInputError(cause, "Check its separator and its line endings.")
        cells = [cell.strip() for cell in cells]
        if any(cells) and not _is_decoration(taken[0]):
            yield Record(start, cells)


def _is_decoration(line: str) -> bool:
    return line[:1] in "`-=+|:" and len(line) < 2000 and bool(_DECORATION.fullmatch(line))


def _read_leniently(line: str, separator: str, where: str, *, runs_on: bool) -> list[str]:
    """Text after a closing quote is harmless. A quote that runs on would swallow the rows below it."""
    if runs_on:
        raise InvalidInputError(
            f"{where}: a quote is opened and not closed, or the file is cut short.",
            'Close it; inside quotes, write " twice.',
        )
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        raise too_long(where, "a cell", "Shorten it.") from None


def _likeliest_separator(lines: list[str]) -> str:
    sample = [line[:20_000] for line in islice(filter(str.strip, lines), SAMPLE_RECORDS)]
    fits = {separator: fit for separator in _SEPARATORS if (fit := _fit(sample, separator))}
    if not fits:
        return ","
    # Commas within names and numbers may look the better, but they do not cut the header too.
    if len(everywhere := [each for each, (_, rows) in fits.items() if rows == len(sample) > 1]) == 1 and everywhere != [
        ","
    ]:
        return everywhere[0]
    most_rows = max(rows for _, rows in fits.values())
    return max((separator for separator, (_, rows) in fits.items() if rows >= 0.6 * most_rows), key=fits.__getitem__)


def _fit(sample: list[str], separator: str) -> tuple[float, int] | None:
    """The share of cells that come out as whole dates and numbers, and how many rows have the usual width."""
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in sample]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or (len(rows) > 10 and widths.total() < len(rows) / 5):
        return None
    width, count = widths.most_common(1)[0]
    cells = [cell.strip() for row in rows if len(row) == width for cell in row[:50] if cell.strip()]
    # A piece that still holds a rarer separator was cut in the wrong place, as `2024-01-31;12` of `2024-01-31;12,5`.
    rarer = _SEPARATORS[: _SEPARATORS.index(separator)]
    whole = sum(looks_like_data(cell) and not any(other in cell for other in rarer) for cell in cells)
    return round(whole / max(1, len(cells)), 1), count
