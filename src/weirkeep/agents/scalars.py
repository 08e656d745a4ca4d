"""When a text counts as a number or a time, for expressions, transforms and detectors alike."""

import math
import re
from datetime import UTC, datetime, tzinfo
from typing import Any

_NUMBER = re.compile(r"[-+]?(?:([0-9]{1,300})|(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]+)?)")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
DATE_LENGTH = len("2024-01-31")


def as_number(value: Any) -> int | float | None:
    if type(value) in (int, float):
        number: int | float = value
        return number
    if type(value) is not str or not (found := _NUMBER.fullmatch(value.strip())):
        return None
    number = int(found[0]) if found[1] else float(found[0])
    return number if math.isfinite(number) else None


def as_time(value: Any, zone: tzinfo = UTC) -> datetime | None:
    """With the offset that it was written with, or else on the clock of `zone`."""
    if type(value) is not str or not _DAY.match(value):
        return None
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def as_utc(value: Any, zone: tzinfo) -> datetime | None:
    try:
        return moment.astimezone(UTC) if (moment := as_time(value, zone)) else None
    except OverflowError:
        return None
