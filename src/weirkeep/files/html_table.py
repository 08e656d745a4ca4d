"""An HTML table as a header and a grid, with a spanning cell in every place that it covers."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from lxml.html import HtmlElement

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.html_page import line_of_text
from weirkeep.files.table import folded

_SORT_MARKS = " \u25b2\u25bc\u25b4\u25be\u2191\u2193\u2195\u21c5"

Row = list[HtmlElement | None]


@dataclass(frozen=True)
class HtmlTable:
    """Under a header of several rows, a name is made of all of them: `2024 Revenue`."""

    names: list[str]
    rows: list[Row]
    # Rows of one cell across the table: headings, pagers, and messages such as "Nothing found".
    notes: list[str]


def read_html_table(table: HtmlElement, source: str, expected_names: Collection[str] = ()) -> HtmlTable:
    grid = _grid(table, source)
    width = max(map(len, grid), default=0)
    rows = [row + [None] * (width - len(row)) for row in grid if not _is_note(row, width)]
    below_title = dropwhile(lambda row: _is_note(row, width), grid)
    notes = [_text(row[0]) for row in below_title if _is_note(row, width)]
    expected = set(map(folded, expected_names))
    start = next((at for at, row in enumerate(rows[:10]) if _is_heading(row) or expected & set(_folded_texts(row))), 0)
    header = rows[start : start + 1]
    if header and _is_heading(header[0]):
        # Only a spanning cell makes a header go on, since filters and data come in `th` as well.
        for row in takewhile(_is_heading, rows[start + 1 :]):
            if len(set(header[-1])) == width and not set(header[-1]) & set(row):
                break
            header.append(row)
    repeats = [_folded_texts(row) for row in header]
    body = [row for row in rows[start + len(header) :] if not _is_in_head(row) or not _is_in_head(header[0])]
    body = [row for row in body if (texts := _folded_texts(row)) not in repeats and (any(texts) or _has_link(row))]
    return HtmlTable(_names(header, expected), body, notes)


def _grid(table: HtmlElement, source: str) -> list[Row]:
    grid: list[Row] = []
    # For each column, the cell that reaches down into it and the row before which it ends.
    reaching: dict[int, tuple[HtmlElement, int]] = {}
    group, size = None, 0
    for line in table.iter("tr"):
        if next(line.iterancestors("table"), None) is not table or _group(line).tag == "tfoot":
            continue
        if _group(line) is not group:
            group, reaching = _group(line), {}
        cells = {at: cell for at, (cell, end) in reaching.items() if end > len(grid)}
        at = 0
        for cell in line.iter("td", "th"):
            if next(cell.iterancestors("tr")) is not line:
                continue
            while at in cells:
                at += 1
            end = len(grid) + (_span(cell, "rowspan") or limits.HTML_TABLE_CELLS)
            for column in range(at, at + min(_span(cell, "colspan") or 1, 1000)):
                cells[column], reaching[column] = cell, (cell, end)
            if len(cells) > limits.COLUMNS:
                break
        size = max(size, len(cells))
        if size > limits.COLUMNS or size * len(grid) > limits.HTML_TABLE_CELLS:
            cause = (
                f"A table in {source} has more than {limits.COLUMNS:,} columns or {limits.HTML_TABLE_CELLS:,} cells."
            )
            raise InvalidInputError(cause, "Ask for a shorter page.")
        grid.append([cells.get(column) for column in range(max(cells, default=-1) + 1)])
    grid = [row for row in grid if row]
    # A note often claims more columns than there are, to be sure of covering them.
    width = max((len(row) for row in grid if len(set(row)) > 1), default=1)
    return [row[:width] for row in grid]


def _group(line: HtmlElement) -> HtmlElement:
    return next(line.iterancestors("thead", "tbody", "tfoot", "table"))


def _span(cell: HtmlElement, name: str) -> int:
    given = cell.get(name, "").strip()
    return int(given[:9]) if given.isdecimal() else 1


def _is_note(row: Row, width: int) -> bool:
    return width > 1 and len(set(row)) == 1


def _is_in_head(row: Row) -> bool:
    return any(_group(cell).tag == "thead" for cell in row[:1] if cell is not None)


def _is_heading(row: Row) -> bool:
    filled = [cell for cell in row if cell is not None and _text(cell)]
    return bool(filled) and (_is_in_head(row) or all(cell.tag == "th" for cell in filled))


def _has_link(row: Row) -> bool:
    return any(next(cell.iter("a", "img"), None) is not None for cell in row if cell is not None)


def _text(cell: HtmlElement | None) -> str:
    return "" if cell is None else line_of_text(cell).strip(_SORT_MARKS)


def _folded_texts(row: Row) -> list[str]:
    return [folded(_text(cell)) for cell in row]


def _names(header: list[Row], expected: Collection[str]) -> list[str]:
    names = []
    for number, cells in enumerate(zip(*header, strict=True), 1):
        levels = list(dict.fromkeys(filter(None, map(_text, cells)))) or [str(number)]
        whole = " ".join(levels)
        names.append(levels[-1] if folded(levels[-1]) in expected and folded(whole) not in expected else whole)
    return names
