"""What an answer lets on about further pages, by the names that sources commonly use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from weirkeep.connectors.kinds.base import Record
from weirkeep.http.messages import Response

NO = (False, "", "false", "False", "0")
_ONWARD_KEY = re.compile(
    r"next(page|records)?(url|uri|link|token|cursor|offset|marker)?|has(more|next|nextpage)|lastindex(es)?"
    r"|continuation(token)?|lastevaluatedkey|(is)?truncated"
)
_TOTAL_HEADERS = ("x-total-count", "x-total", "x-wp-total")
_TOTAL_KEY = re.compile(r"total(count|results|items|records)?|count")
_PAGES_KEY = re.compile(r"(total|num)?pages|pagecount")
_META_KEY = re.compile(r"pag(e|ing|ination)(info)?|meta(data)?|links|responsemetadata|info|lastindexes|cursors?")


@dataclass(frozen=True)
class Fetched:
    response: Response
    body: Any
    records: list[Record]


def total_in(fetched: Fetched) -> tuple[int, str] | None:
    """How many records there are in all, and where that is said."""
    for name in _TOTAL_HEADERS:
        if (text := fetched.response.headers.get(name, "")).isdecimal():
            return int(text[:18]), f"header {name}"
    if not fetched.records or fetched.records[0] is fetched.body:
        return None
    totals = [(n, p) for p, n in metadata(fetched.body) if type(n) is int and _TOTAL_KEY.fullmatch(plain_key(p))]
    return next(((amount, f"'{path}'") for amount, path in sorted(totals, reverse=True)), None)


def sign_of_more(fetched: Fetched, records: int, cursor_key: str | None) -> str | None:
    """What shows that more than these `records` exist. `cursor_key` is one more key that would lead on."""
    if fetched.response.headers.get("x-next-page"):
        return "header x-next-page"
    if fetched.records and fetched.records[0] is fetched.body:
        return None
    for path, value in metadata(fetched.body):
        key, amount = plain_key(path), value if type(value) is int else 0
        if (
            ((_ONWARD_KEY.fullmatch(key) or key == cursor_key) and value and value not in NO and fetched.records)
            or (_TOTAL_KEY.fullmatch(key) and amount > records)
            or (_PAGES_KEY.fullmatch(key) and amount > 1)
        ):
            return f"'{path}'"
    return None


def plain_key(path: str) -> str:
    return re.sub(r"[_-]", "", path.rpartition(".")[2]).lower()


def metadata(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """What stands beside the records, or in an object that is named like one about pages."""
    if not isinstance(value, dict) or path.count(".") > 6:
        return
    holds_records = not path or any(isinstance(inner, list) for inner in value.values())
    for key, inner in value.items():
        if holds_records or _META_KEY.fullmatch(plain_key(path)):
            yield f"{path}.{key}".removeprefix("."), inner
        yield from metadata(inner, f"{path}.{key}".removeprefix("."))
