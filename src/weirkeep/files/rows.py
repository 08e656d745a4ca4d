"""The rows of a table as records keyed by its header, from delimited text of any size."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import Any

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import one_line
from weirkeep.files.records import split_records
from weirkeep.files.source import FETCH_AGAIN, Source
from weirkeep.files.table import Tell, fitted, header_and_rows, keep_quiet, position_of
from weirkeep.files.text import lines_of, stream_data

_OTHER_FORMAT = re.compile(
    r'\s*(?:(?P<JSON>(\[\s*)?\{\s*("[^"\n]*"\s*:|\})|\[\s*\]\s*$)|(?P<XML><\?xml\s|<\w+[ >].*</))'
)
# A field of the records, and the header of the column that fills it.
Wanted = Collection[tuple[str, str]]


def csv_records(
    source: Source,
    wanted: Wanted = (),
    *,
    separator: str | None = None,
    header: bool | None = None,
    tell: Tell = keep_quiet,
) -> Iterator[dict[str, Any]]:
    """Every value is text, or None where the cell is empty."""
    chunks = stream_data(source, "CSV")
    first = next(chunks)
    if other := _OTHER_FORMAT.match(first[:2000]):
        kind = "JSON" if other["JSON"] else "XML"
        raise InvalidInputError(
            f"{source.name} is {kind}, not CSV.", "It may be an error message; if not, change the extraction's 'type'."
        )
    ending = _Ending()
    lines = lines_of(ending.watch(chain([first], chunks)), source.name)
    records, separator = split_records(lines, source.name, separator)
    names, rows = header_and_rows(records, source.name, [name for _, name in wanted], header=header, tell=tell)
    record_of = record_maker(names, wanted, source.name)
    width, last, short_rows = len(names), None, 0
    for last in rows:
        short_rows += len(last.cells) < width
        yield record_of(last.cells if len(last.cells) == width else fitted(last, width, source.name, separator))
    if last and short_rows == 1 and len(last.cells) < width and not ending.is_line_feed:
        cause = f"{source.name} is cut short: line {last.line} ends after {len(last.cells)} of {width} cells."
        raise InvalidInputError(cause, FETCH_AGAIN)
    if not last and width == 1 and not wanted and header is None:
        raise InvalidInputError(
            f"{source.name} holds only the line '{one_line(names[0])[:80]}'.",
            "If that is the header of an empty table, set 'header: true'.",
        )


def record_maker(names: list[str], wanted: Wanted, source: str) -> Callable[[list[str]], dict[str, Any]]:
    if len(names) > limits.COLUMNS:
        raise InvalidInputError(f"{source} has more than {limits.COLUMNS:,} columns.", "Check its separator.")
    fields = [(field, position_of(name, names, source)) for field, name in wanted]
    # A margin, or a separator at the end of each line, is no column, unless something is written in it.
    named = [at for at, name in enumerate(names) if name != str(at + 1)]
    margins = {at for at in range(len(names)) if named and not fields and not named[0] <= at <= named[-1]}
    fields = fields or [(name, at) for at, name in enumerate(distinct(names))]
    return lambda cells: {field: cells[at] or None for field, at in fields if cells[at] or at not in margins}


def distinct(names: list[str]) -> list[str]:
    """A repeated name gets a number: `note`, `note_2`."""
    taken, found = set(names), dict[str, None]()
    numbers: dict[str, int] = {}
    for name in names:
        unique, number = name, numbers.get(name, 1)
        while unique in found or (unique != name and unique in taken):
            number += 1
            unique = f"{name}_{number}"
        found[unique], numbers[name] = None, number
    return list(found)


class _Ending:
    is_line_feed = False

    def watch(self, chunks: Iterable[str]) -> Iterator[str]:
        for chunk in chunks:
            self.is_line_feed = chunk.endswith("\n")
            yield chunk
