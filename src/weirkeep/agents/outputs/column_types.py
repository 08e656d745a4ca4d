"""Which type a column needs for its values, and how each is stored in it."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from enum import StrEnum
from typing import Any

from weirkeep.files.json_file import load_json


class Kind(StrEnum):
    TEXT = "TEXT"
    INTEGER = "INTEGER"
    REAL = "REAL"
    BOOLEAN = "BOOLEAN"
    TIMESTAMP = "TIMESTAMP"
    JSON = "JSON"


KIND_NAMED = {
    **{kind.value: kind for kind in Kind},
    **dict.fromkeys(("STRING", "VARCHAR"), Kind.TEXT),
    **dict.fromkeys(("INT", "BIGINT"), Kind.INTEGER),
    **dict.fromkeys(("FLOAT", "DOUBLE", "NUMBER", "NUMERIC", "DECIMAL"), Kind.REAL),
    **dict.fromkeys(("DATE", "DATETIME"), Kind.TIMESTAMP),
    "BOOL": Kind.BOOLEAN,
}
# Beyond these, a REAL and then an INTEGER would change a whole number's last digits.
MOST_EXACT, _MOST_INTEGER = 2**53, 2**63 - 1
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]{0,13}(Z|[+-][\d:]{2,5})?)?")
_NUMBER = re.compile(r"[+-]?(\d++\.?\d*|\.\d+)([eE][+-]?\d+)?")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


def is_time(text: str) -> bool:
    with suppress(ValueError):
        return bool(_TIME.fullmatch(text) and datetime.fromisoformat(text))
    return False


def kind_of(values: Sequence[Any]) -> Kind | None:
    """None while there are only nulls. Text that looks like a number stays text, as a postcode must."""
    types = set(map(type, values)) - {type(None)}
    if not types:
        return None
    if types == {bool}:
        return Kind.BOOLEAN
    if types == {int}:
        return Kind.INTEGER if largest_whole(values) <= _MOST_INTEGER else Kind.TEXT
    if types <= {int, float}:
        return Kind.REAL if largest_whole(values) <= MOST_EXACT else Kind.TEXT
    if types <= {dict, list}:
        return Kind.JSON
    is_times = types == {str} and all(is_time(value) for value in set(values) if value is not None)
    return Kind.TIMESTAMP if is_times else Kind.TEXT


def largest_whole(values: Sequence[Any]) -> int:
    return max((abs(value) for value in values if type(value) is int), default=0)


def widened(before: Kind | None, now: Kind | None) -> Kind | None:
    if before is None or now is None or before is now:
        return before or now
    return Kind.REAL if {before, now} == {Kind.INTEGER, Kind.REAL} else Kind.TEXT


def text_to_store(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else _as_json(value)


def stored(values: Sequence[Any], kind: Kind | None) -> Sequence[Any]:
    if kind not in (Kind.TEXT, Kind.JSON):
        return values
    texts = [value if type(value) is str else text_to_store(value) for value in values]
    try:
        "".join(filter(None, texts)).encode()
    except UnicodeEncodeError:
        return [text and text.encode(errors="replace").decode() for text in texts]
    return texts


def converted(value: Any, kind: Kind) -> Any:
    """For a column whose type was declared. Raises ValueError for what is not of that type."""
    if value is None or kind is Kind.TEXT:
        return value
    if kind is Kind.JSON:
        with suppress(RecursionError):
            value = load_json(value) if isinstance(value, str) else value
        return _fitting(value, isinstance(value, dict | list))
    if not (text := str(text_to_store(value)).strip()):
        return None
    if kind is Kind.TIMESTAMP:
        return _fitting(text, is_time(text))
    if kind is Kind.BOOLEAN:
        return _fitting(_TRUTHS.get(text.lower()), text.lower() in _TRUTHS)
    number = _fitting(float(text), bool(_NUMBER.fullmatch(text)) and math.isfinite(float(text)))
    if kind is Kind.REAL:
        return number
    whole = int(re.sub(r"\.0*$", "", text))
    return _fitting(whole, abs(whole) <= _MOST_INTEGER)


def _fitting(value: Any, fits: bool) -> Any:
    if not fits:
        raise ValueError
    return value
