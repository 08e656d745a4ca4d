"""A step's input or output, cut to what a page can hold."""

import json
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from weirkeep.agents.values import records_in
from weirkeep.core.paging import Page, Window
from weirkeep.core.wording import clipped

_MOST_COLUMNS, _MOST_ITEMS, _MOST_KEYS, _MOST_DEPTH = 40, 5, 50, 8
_LONGEST_VALUE, _LONGEST_JSON, _LONGEST_REPORT = 2000, 10_000, 100_000
# `ui.rows` shortens a longer one.
_LONGEST_CELL = 300
_WRITTEN = ("reply", "report")


@dataclass(frozen=True)
class Shown:
    columns: list[str]
    # None unless it holds records.
    rows: Page[dict[str, Any]] | None
    markdown: str
    # Whatever else it holds, as JSON.
    rest: str
    is_cut: bool

    @classmethod
    def of_input(cls, value: Any) -> Self:
        rest, is_cut = _as_json(value)
        return cls([], None, "", rest, is_cut)

    @classmethod
    def of_output(cls, value: Any, window: Window) -> Self:
        records, markdown, others = records_in(value), "", None if isinstance(value, list) else value
        if isinstance(value, dict):
            written = next((name for name in _WRITTEN if isinstance(value.get(name), str)), None)
            is_table = records is not None and "columns" in value and "rows" in value
            shown = {written, *(("columns", "rows") if is_table else ())}
            others = {k: v for k, v in value.items() if k not in shown and (records is None or v is not records)}
            markdown = value[written] if written else ""
        part = window.of(records or [])
        rows = [as_row(each) for each in part.items]
        columns = columns_of(rows)
        rest, is_cut = _as_json(others)
        is_cut |= len(columns) > _MOST_COLUMNS or len(markdown) > _LONGEST_REPORT
        is_cut |= any(len(str(cell)) > _LONGEST_CELL for row in rows for cell in row.values())
        page = None if records is None else Page(rows, part.total)
        return cls(columns[:_MOST_COLUMNS], page, clipped(markdown, _LONGEST_REPORT), rest, is_cut)


def as_row(record: Any) -> dict[str, Any]:
    return record if isinstance(record, dict) else {"value": record}


def columns_of(rows: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _as_json(value: Any) -> tuple[str, bool]:
    if value is None or value == {}:
        return "", False
    text = json.dumps(short := _abridged(value), indent=2, ensure_ascii=False, default=str)
    return clipped(text, _LONGEST_JSON), len(text) > _LONGEST_JSON or short != value


def _abridged(value: Any, depth: int = 0) -> Any:
    if isinstance(value, dict | list | tuple) and value and depth == _MOST_DEPTH:
        return "…"
    if isinstance(value, dict):
        return {name: _abridged(each, depth + 1) for name, each in islice(value.items(), _MOST_KEYS)}
    if isinstance(value, list | tuple):
        more = [f"… and {len(value) - _MOST_ITEMS:,} more"] * (len(value) > _MOST_ITEMS)
        return type(value)([*(_abridged(each, depth + 1) for each in value[:_MOST_ITEMS]), *more])
    return clipped(value, _LONGEST_VALUE) if isinstance(value, str) else value
