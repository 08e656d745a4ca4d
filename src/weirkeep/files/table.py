"""A delimited file as named columns of text, each cell with its line."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from unicodedata import normalize

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.wording import counted, listed
from weirkeep.files.cells import Column
from weirkeep.files.layout import Layout
from weirkeep.files.records import SAMPLE_RECORDS, Record, split_records
from weirkeep.files.source import CHUNK_BYTES
from weirkeep.files.text import lines_of, read_text

# Takes a sentence on what was left out, or assumed.
Tell = Callable[[str], None]


def keep_quiet(_: str) -> None:
    pass


@dataclass(frozen=True)
class Table:
    """Every row is as long as `names`. A column that the file does not name is named by its number, from 1."""

    source: str
    separator: str
    names: list[str]
    rows: list[list[str]]
    lines: list[int]

    def position(self, name: str) -> int:
        """Finds a column by its name, in any letter case, or by its number from 1."""
        return position_of(name, self.names, self.source)

    def column(self, position: int) -> Column:
        return Column(self.source, self.names[position], [row[position] for row in self.rows], self.lines)


def read_table(path: Path | str, *, expected_names: Collection[str] = ()) -> Table:
    """`expected_names` are column names that mark the header, where lines above it could be taken for one."""
    text = read_text(path, most_bytes=limits.CSV_BYTES)
    return parse_table(text, str(path), expected_names=expected_names)


def parse_table(text: str, source: str, *, expected_names: Collection[str] = ()) -> Table:
    """`text` has line feeds as its line endings, and `source` names it in errors."""

    def read() -> tuple[str, list[str], Iterator[Record]]:
        chunks = (text[at : at + CHUNK_BYTES] for at in range(0, len(text), CHUNK_BYTES))
        records, separator = split_records(lines_of(chunks, source), source)
        return separator, *header_and_rows(records, source, expected_names)

    separator, names, body = read()
    most_rows = min(limits.CSV_ROWS, limits.CSV_CELLS // len(names))
    # Cells take ten times their size in memory, so where there may be too many they are counted before any is kept.
    if text.count("\n") >= most_rows and next(islice(read()[2], most_rows, None), None):
        most = f"{limits.CSV_ROWS:,} rows and {limits.CSV_CELLS:,} cells"
        raise InvalidInputError(f"{source} is larger than the limit of {most}.", "Shorten it or split it.")
    table = Table(source, separator, names, [], [])
    for row in body:
        table.rows.append(row.cells if len(row.cells) == len(names) else fitted(row, len(names), source, separator))
        table.lines.append(row.line)
    return table


def header_and_rows(
    records: Iterator[Record],
    source: str,
    expected_names: Collection[str] = (),
    *,
    header: bool | None = None,
    tell: Tell = keep_quiet,
) -> tuple[list[str], Iterator[Record]]:
    """`header` says whether the first record is one, and then no row is taken for a title, a total or a note."""
    sample = list(islice(records, SAMPLE_RECORDS))
    if not sample:
        raise InvalidInputError(f"{source} is empty.", "Export it again.")
    if header is None:
        layout = Layout(sample, {name.casefold() for name in expected_names})
        names = [] if layout.header is None else sample[layout.header].cells
        above = [record.line for at, record in enumerate(sample[: layout.first_row]) if at != layout.header]
        if above:
            tell(f"In {source}, {_lines(above)} above the rows {'was' if len(above) == 1 else 'were'} left out.")
        if not names:
            tell(f"{source} seems to have no header, so its columns are numbered.")
        body = _body(chain(sample[layout.first_row :], records), layout, names, source, tell)
    else:
        names = sample[0].cells if header else [""] * max(len(record.cells) for record in sample)
        body = chain(sample[header:], records)
    if not names:
        first = list(islice(body, 1))
        names, body = [""] * (len(first[0].cells) if first else layout.width), chain(first, body)
    return [name or str(number) for number, name in enumerate(names, 1)], body


def position_of(name: str, names: list[str], source: str) -> int:
    name = name.strip()
    found = [at for at, known in enumerate(names) if known == name]
    found = found or [at for at, known in enumerate(names) if folded(known) == folded(name)]
    if len(found) > 1:
        numbers = " or ".join(str(at + 1) for at in found)
        raise InvalidInputError(
            f"{source} has {len(found)} columns named '{name}'.", f"Rename one, or give its number: {numbers}."
        )
    if found:
        return found[0]
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    fix = did_you_mean(name, names, f"Its columns are {listed(names, 20)}.")
    raise NotFoundError(f"{source} has no column '{name}'.", fix)


def folded(name: str) -> str:
    return " ".join(normalize("NFC", name).casefold().split())


def _body(records: Iterator[Record], layout: Layout, header: list[str], source: str, tell: Tell) -> Iterator[Record]:
    # Only the end of the file tells which rows are its footer, so the latest are held back.
    held: deque[Record] = deque()
    left_out: list[int] = []
    for record in records:
        if layout.is_comment(record.cells):
            left_out += [record.line][: len(left_out) < limits.CSV_ROWS]
        elif record.cells != header:
            held.append(record)
            if len(held) > SAMPLE_RECORDS:
                yield held.popleft()
    while held and layout.is_footer(held[-1].cells):
        left_out.append(held.pop().line)
    if left_out:
        tell(f"In {source}, {_lines(left_out)} looked like totals or notes, and gave no record.")
    yield from held


def _lines(numbers: list[int]) -> str:
    return f"line{'s' * (len(numbers) > 1)} {listed([str(number) for number in sorted(numbers)])}"


def fitted(row: Record, width: int, source: str, separator: str) -> list[str]:
    if any(row.cells[width:]):
        raise InvalidInputError(
            f"{source}, line {row.line}: the row has {len(row.cells)} cells for {counted(width, 'column')}.",
            f"Put quotes around any value that holds {separator!r}, or name every column in the header.",
        )
    return (row.cells + [""] * width)[:width]
