"""The rows of one sheet of an XLSX workbook, laid out as those of a CSV file are."""

import re
import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any
from zipfile import BadZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError, WeirkeepError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.files.archives import open_zip, peek, seekable
from weirkeep.files.records import Record
from weirkeep.files.rows import Wanted, record_maker
from weirkeep.files.source import FETCH_AGAIN, Source
from weirkeep.files.table import Tell, header_and_rows, keep_quiet
from weirkeep.files.text import refuse_other_content

_MOST_NOTES = 30
_SAVE_AS_XLSX = "Save it from a spreadsheet program as .xlsx, without a password."
warnings.filterwarnings("ignore", module=r"openpyxl\.")


class _Typed(str):
    """Text for judging the layout by, which carries the cell's number or truth value along."""

    value: Any


def xlsx_records(
    source: Source,
    wanted: Wanted = (),
    *,
    sheet: str | None = None,
    header: bool | None = None,
    tell: Tell = keep_quiet,
    tell_choice: Tell = keep_quiet,
) -> Iterator[dict[str, Any]]:
    """Numbers and truth values keep their types. Dates are ISO text, and a number shown with leading zeros is text."""
    with seekable(source) as source, closing(_records(source, sheet, tell_choice)) as records:
        names, rows = header_and_rows(records, source.name, [name for _, name in wanted], header=header, tell=tell)
        record_of = record_maker([str(name) for name in names], wanted, source.name)
        for row in rows:
            record = record_of(row.cells + [""] * (len(names) - len(row.cells)))
            if not wanted:
                record |= {str(at): cell for at, cell in enumerate(row.cells, 1) if at > len(names) and cell}
            yield {name: cell.value if isinstance(cell, _Typed) else cell for name, cell in record.items()}


def require_workbook(source: Source) -> None:
    """It opens, and each part is whole. No cell is read."""
    with _reading(source), open_zip(source) as archive:
        if archive.testzip():
            raise BadZipFile
        load_workbook(source.file, read_only=True, keep_links=False).close()


def _records(source: Source, sheet: str | None, tell: Tell) -> Generator[Record, None, None]:
    with _reading(source), ExitStack() as books:
        formulas = enumerate(_rows(source, sheet, books, keep_quiet, values=False), 1)
        for number, row in enumerate(_rows(source, sheet, books, tell, values=True), 1):
            if number > limits.SHEET_ROWS:
                cause = f"{source.name} has more than the {limits.SHEET_ROWS:,} rows of a sheet."
                raise InvalidInputError(cause, "It may be damaged. Export it again, or as CSV.")
            if blank := [at for at, cell in enumerate(row) if _may_be_formula(cell)]:
                written = next(cells for at, cells in formulas if at == number)
                _refuse_formulas([written[at] for at in blank], source.name)
            cells = [_text(cell) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Record(number, cells)


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    _check(source)
    try:
        yield
    except WeirkeepError:
        raise
    except Exception:
        # openpyxl lets through whatever a damaged part makes it meet.
        raise InvalidInputError(f"{source.name} is damaged, or is not an XLSX workbook.", FETCH_AGAIN) from None


def _check(source: Source) -> None:
    start = peek(source, 4096)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InvalidInputError(f"{source.name} is an old .xls workbook, or has a password.", _SAVE_AS_XLSX)
    if not start.startswith(b"PK"):
        refuse_other_content(start, source.name, "an XLSX workbook")
    with open_zip(source) as archive:
        shared = [part for part in archive.infolist() if not re.search("worksheets/|media/|pivotCache/", part.filename)]
        if sum(part.file_size for part in shared) > limits.WORKBOOK_SHARED_BYTES:
            cause = f"{source.name} holds more than {limits.WORKBOOK_SHARED_BYTES / 1e6:g} MB of text and styles."
            raise InvalidInputError(cause, "Save the sheet as CSV.")


def _rows(source: Source, name: str | None, books: ExitStack, tell: Tell, *, values: bool) -> Iterator[tuple[Any, ...]]:
    book = books.enter_context(closing(load_workbook(source.file, read_only=True, data_only=values, keep_links=False)))
    sheets: dict[str, Any] = {sheet.title: sheet for sheet in book.worksheets}
    if name is None:
        chosen = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"]
        chosen = [sheet for sheet in chosen if not _is_blank(sheet)] or chosen[:1]
        if len(chosen) > 1:
            titles = listed([sheet.title for sheet in chosen], 20)
            if len(chosen := [sheet for sheet in chosen if not _is_notes(sheet)]) != 1 or not _is_wide(chosen[0]):
                raise InvalidInputError(f"{source.name} has several sheets: {titles}.", "Name one as 'sheet'.")
            tell(f"Of the sheets in {source.name}, only {chosen[0].title} holds a table. Name another as 'sheet'.")
    else:
        chosen = [sheet for title, sheet in sheets.items() if title.strip().casefold() == name.strip().casefold()]
    if not chosen:
        fix = did_you_mean(name or "", sheets, f"Its sheets are {listed(list(sheets), 20)}.")
        raise NotFoundError(f"{source.name} has no sheet '{name}'.", fix)
    # Some programs declare too small a range, which would cut the rows short.
    chosen[0].reset_dimensions()
    yield from chosen[0].iter_rows()


def _is_blank(sheet: Any) -> bool:
    sheet.reset_dimensions()
    return not any(value is not None for row in islice(sheet.values, limits.SHEET_ROWS) for value in row)


def _is_notes(sheet: Any) -> bool:
    """A cover or a read-me: a few lines of text, one to a row."""
    rows = list(islice(sheet.values, _MOST_NOTES + 1))
    is_text = all(isinstance(value, str | None) for row in rows for value in row)
    return len(rows) <= _MOST_NOTES and is_text and not _is_wide(sheet)


def _is_wide(sheet: Any) -> bool:
    return any(len(row) - row.count(None) > 1 for row in islice(sheet.values, _MOST_NOTES))


def _may_be_formula(cell: Any) -> bool:
    return cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"


def _refuse_formulas(cells: list[Any], name: str) -> None:
    for cell in cells:
        if cell.data_type == "f":
            raise InvalidInputError(
                f"{name}: the formula in {cell.coordinate} has never been calculated.",
                "Open the workbook in a spreadsheet program and save it.",
            )


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return (value or "").strip()
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format.lower():
        return value.date().isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if not isinstance(value, int | float):
        return str(value.isoformat())
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if (
        type(value) is int
        and value >= 0
        and re.fullmatch(r"0[-0 ]*0", shown := re.sub(r'["\\]', "", cell.number_format))
    ):
        digits = iter(str(value).zfill(shown.count("0")))
        return "".join(next(digits) if mark == "0" else mark for mark in shown) + "".join(digits)
    typed = _Typed(value)
    typed.value = value
    return typed
