"""Writes XLSX. Text is always stored as text, whatever it starts with."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, datetime
from itertools import chain, count
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.chart import BarChart, LineChart, Reference
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from weirkeep.agents.outputs.blocks import Grid, cell_text
from weirkeep.agents.outputs.column_types import Kind, kind_of
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError

_MOST_EXACT = 10**15
_MOST_BARS, _MOST_POINTS, _CHART_ROWS = 15, 120, 18
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NAMES_A_THING = re.compile(r"(?i:(^|[\W_])(id|key|zip|code|year|ein))$|[a-z]I[dD]$")


def workbook_of(sheets: Sequence[tuple[str, Grid]], note: Callable[[str], None], *, charts: bool) -> bytes:
    for _, grid in sheets:
        _check(grid)
    book = Workbook(write_only=True)
    kinds = [[kind_of([row[n] for row in grid.rows]) for n in range(len(grid.columns))] for _, grid in sheets]
    for (title, grid), of_grid in zip(sheets, kinds, strict=True):
        _fill(book.create_sheet(_sheet_name(title, book.sheetnames)), grid, of_grid)
    if charts:
        series = [each for (_, grid), of_grid in zip(sheets, kinds, strict=True) for each in _series(grid, of_grid)]
        if series:
            _draw(book.create_sheet(_sheet_name("Charts", book.sheetnames)), series)
        else:
            note("The records have nothing to chart.")
    book.save(content := io.BytesIO())
    return content.getvalue()


def _check(grid: Grid) -> None:
    if len(grid.rows) >= limits.SHEET_ROWS or len(grid.columns) > limits.COLUMNS:
        raise InvalidInputError(
            f"A sheet takes {limits.SHEET_ROWS:,} rows with its header, and {limits.COLUMNS:,} columns.", "Export CSV."
        )
    texts = (value for row in grid.rows for value in row if isinstance(value, str | list | dict))
    if any(len(cell_text(value)) > limits.SHEET_CELL_CHARACTERS for value in texts):
        fix = "Leave that field out with a select transform, or export CSV."
        raise InvalidInputError(
            f"A value is longer than the {limits.SHEET_CELL_CHARACTERS:,} characters that a cell takes.", fix
        )


def _sheet_name(title: str, taken: Sequence[str]) -> str:
    base = re.sub(r"[\\/*?:\[\]'\s]+", " ", _ILLEGAL.sub(" ", title))[:27].strip() or "Data"
    folded = {name.lower() for name in (*taken, "History")}
    return next(name for name in chain([base], (f"{base} {n}" for n in count(2))) if name.lower() not in folded)


def _fill(sheet: Any, grid: Grid, kinds: Sequence[Kind | None]) -> None:
    for position, name in enumerate(grid.columns):
        longest = max(len(cell_text(value)) for value in (name, *(row[position] for row in grid.rows[:200])))
        sheet.column_dimensions[get_column_letter(position + 1)].width = min(longest + 4, 60)
    if grid.columns:
        sheet.freeze_panes = "A2"
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(grid.columns))}{len(grid.rows) + 1}"
    sheet.append([_text(sheet, name, bold=True) for name in grid.columns])
    for row in grid.rows:
        sheet.append([_cell(sheet, value, kind) for value, kind in zip(row, kinds, strict=True)])


def _cell(sheet: Any, value: Any, kind: Kind | None) -> Any:
    if value is None or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, int) and abs(value) < _MOST_EXACT:
        return value
    # A sheet knows no zones, and no day before 1900.
    if kind is Kind.TIMESTAMP and not (moment := datetime.fromisoformat(value)).tzinfo and moment.year > 1900:
        return date.fromisoformat(value) if len(value) == 10 else moment
    return _text(sheet, cell_text(value))


def _text(sheet: Any, text: str, *, bold: bool = False) -> Any:
    text = _ILLEGAL.sub("\ufffd", text)
    if not bold and not text.startswith(("=", "#")):
        return text
    cell = WriteOnlyCell(sheet, text)
    cell.data_type, cell.quotePrefix = "s", text.startswith("=")
    if bold:
        cell.font = Font(bold=True)
    return cell


Series = tuple[str, str, list[tuple[str, float]], bool]


def _series(grid: Grid, kinds: Sequence[Kind | None]) -> list[Series]:
    """The first amount, or else the count, by the first label and over the first time."""

    def first(*wanted: Kind) -> int | None:
        fitting = (n for n, kind in enumerate(kinds) if kind in wanted and not grid.columns[n].startswith("_"))
        return next((n for n in fitting if not _NAMES_A_THING.search(grid.columns[n])), None)

    amount, label, time = first(Kind.REAL, Kind.INTEGER), first(Kind.TEXT, Kind.BOOLEAN), first(Kind.TIMESTAMP)
    measure = "Records" if amount is None else grid.columns[amount]

    def totals(column: int, length: int) -> list[tuple[str, float]]:
        sums: dict[str, float] = defaultdict(float)
        for row in grid.rows:
            if row[column] is not None:
                sums[cell_text(row[column])[:length]] += 1 if amount is None else row[amount] or 0
        return sorted(sums.items())

    found: list[Series] = []
    label = 0 if label is None and time is None and grid.rows and grid.columns else label
    if label is not None:
        bars = sorted(totals(label, 200), key=lambda pair: -abs(pair[1]))
        name = grid.columns[label] + (f", the largest {_MOST_BARS}" if len(bars) > _MOST_BARS else "")
        found.append((name, measure, bars[:_MOST_BARS], False))
    if time is not None:
        days, months, years = (totals(time, length) for length in (10, 7, 4))
        points = next((each for each in (days, months) if len(each) <= _MOST_POINTS), years)
        found.append((grid.columns[time], measure, points, True))
    return [each for each in found if each[2]]


def _draw(sheet: Any, series: Sequence[Series]) -> None:
    sheet.column_dimensions["A"].width = sheet.column_dimensions["B"].width = 28
    top = 1
    for label, measure, points, is_time in series:
        sheet.append([_text(sheet, label, bold=True), _text(sheet, measure, bold=True)])
        for name, total in points:
            sheet.append([_text(sheet, name), total])
        chart = LineChart() if is_time else BarChart()
        chart.add_data(Reference(sheet, 2, top, 2, top + len(points)), titles_from_data=True)
        chart.set_categories(Reference(sheet, 1, top + 1, 1, top + len(points)))
        chart.title, chart.legend, chart.width = _ILLEGAL.sub(" ", f"{measure} by {label}"), None, 22
        chart.x_axis.delete = chart.y_axis.delete = False
        sheet.add_chart(chart, f"D{top}")
        gap = max(_CHART_ROWS - len(points), 1)
        for _ in range(gap):
            sheet.append([])
        top += len(points) + 1 + gap
