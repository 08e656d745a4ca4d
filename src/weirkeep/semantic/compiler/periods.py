"""Grains, and lengths of time such as `7 days`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import get_args

from dateutil.relativedelta import relativedelta

from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.semantic.entries.base import Grain

# From the finest to the coarsest.
GRAINS: tuple[str, ...] = get_args(Grain)
# Each part of a date, and the coarsest grain that tells it.
PARTS = {"year": "year", "quarter": "quarter", "month": "month", "day": "day", "dow": "day", "doy": "day"}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_CLOCK = {"millisecond": 0, "second": 1, "minute": 2, "hour": 3}


@dataclass(frozen=True)
class Span:
    count: int
    unit: str

    def __neg__(self) -> "Span":
        return Span(-self.count, self.unit)


def read_span(text: str) -> Span:
    found = re.fullmatch(r"(\d{1,6}) *(\w+?)s?", text.strip().lower())
    if not found or found[2] not in GRAINS:
        fix = "Write a number and a unit from millisecond to year, as in '7 days'. A custom grain is not a unit."
        raise InvalidInputError(
            f"'{text[:60]}' is not a length of time.", did_you_mean(found[2], GRAINS, fix) if found else fix
        )
    return Span(int(found[1]), found[2])


def finer(grain: str, than: str) -> bool:
    return GRAINS.index(grain) < GRAINS.index(than)


def finest(grains: Iterable[str]) -> str:
    return min(grains, key=GRAINS.index)


def coarsest(grains: Iterable[str]) -> str:
    return max(grains, key=GRAINS.index)


def period_start(moment: datetime, grain: str, first_weekday: int) -> datetime:
    if grain == "millisecond":
        return moment.replace(microsecond=moment.microsecond // 1000 * 1000)
    clock = (moment.hour, moment.minute, moment.second)[: 4 - _CLOCK.get(grain, 4)]
    if grain in MONTHS_IN:
        return datetime(moment.year, moment.month - (moment.month - 1) % MONTHS_IN[grain], 1)
    start = datetime(moment.year, moment.month, moment.day, *clock)  # type: ignore[arg-type]
    return start - timedelta((start.weekday() - first_weekday) % 7) if grain == "week" else start


def later(moment: datetime, span: Span) -> datetime:
    if span.unit not in MONTHS_IN:
        return moment + timedelta(**{f"{span.unit}s": span.count})
    return moment + relativedelta(months=span.count * MONTHS_IN[span.unit])
