"""One written date or time. Whether 01/02 is in January is for the whole column to settle, so both are offered."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from weirkeep.core.wall_time import DAY, EPOCH, day_number
from weirkeep.files.cells import plain

ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
ZONE_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
ZONE_HOURS |= {"JST": 9, "AEST": 10, "AEDT": 11}
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}($|[T ][0-9]{2}($|:))|[0-9]{8}[T ][0-9]|[0-9]{4}-?W[0-9]")
_CLOCK = re.compile(
    r"(?:T|\bat |(?<![0-9]))(?P<hour>[0-9]{1,2})"
    r"(?::(?P<minute>[0-5][0-9])(?::(?P<second>(?:[0-5][0-9]|60)(?:[.,][0-9]+)?))?(?![0-9:])|(?= ?[ap]\.?m\b))"
    r" ?(?:(?P<half>[ap])\.?m\b\.?)?"
    rf" ?(?P<zone>(?:{'|'.join(ZONE_HOURS)})\b)?"
    r" ?(?:(?P<sign>[-+])(?P<hours>[01]?[0-9]):?(?P<minutes>[0-5][0-9])?(?: [A-Z]{3,4}| ?\(.*\))?)?",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"([0-9]{4})(?:[-/.年] ?([0-9]{1,2})(?:[-/.月] ?([0-9]{1,2})[.日]?|月)?)")
_MONTH_AND_YEAR = re.compile(r"([0-9]{1,2})[-/]([0-9]{4})")
_QUARTER = re.compile(r"([0-9]{4})[- ]?Q([1-4])|Q([1-4])[- ]([0-9]{4})", re.IGNORECASE)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", re.IGNORECASE)
YEAR_LAST = re.compile(r"([0-9]{1,2})(?:[-/]|\. ?)([0-9]{1,2})(?:[-/]|\. ?)([0-9]{4}|[0-9]{2})(?![0-9])")


class Moment(NamedTuple):
    """Wall-clock seconds since 1970 by each order of day and month, or None where that order gives no date."""

    day_first: float | None
    month_first: float | None
    offset: float | None = None


def read_moment(cell: str) -> Moment:
    if _ISO.match(cell):
        try:
            moment = datetime.fromisoformat(cell)
        except ValueError:
            pass
        else:
            offset = moment.utcoffset()
            seconds = ((moment if offset is None else moment.replace(tzinfo=None)) - EPOCH).total_seconds()
            return Moment(seconds, seconds, None if offset is None else offset.total_seconds())
    return _read_spelling(" ".join(plain(cell).split())) if len(cell) <= 100 else Moment(None, None)


def _read_spelling(text: str) -> Moment:
    clock = _CLOCK.search(text)
    seconds = _time_of_day(clock) if clock else 0
    if seconds is None:
        return Moment(None, None)
    days = _read_day((f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text).strip(" ,"))
    day_first, month_first = (None if day is None else day_number(day) * DAY + seconds for day in days)
    return Moment(day_first, month_first, _offset(clock) if clock else None)


def _time_of_day(clock: re.Match[str]) -> float | None:
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            return None
        hour = hour % 12 + 12 * (clock["half"].lower() == "p")
    seconds = hour * 3600 + int(clock["minute"] or 0) * 60 + float((clock["second"] or "0").replace(",", "."))
    return seconds if seconds <= DAY else None


def _offset(clock: re.Match[str]) -> float | None:
    if clock["sign"]:
        return (int(clock["hours"]) * 3600 + int(clock["minutes"] or 0) * 60) * (-1 if clock["sign"] == "-" else 1)
    return ZONE_HOURS[clock["zone"].upper()] * 3600 if clock["zone"] else None


@lru_cache(maxsize=4096)
def _read_day(text: str) -> tuple[date | None, date | None]:
    text = _WEEKDAY.sub("", text)
    if found := YEAR_LAST.fullmatch(text):
        first, second, year = map(int, found.groups())
        if len(found[3]) == 2:
            year += 1900 if year >= 69 else 2000
        return _day(year, second, first), _day(year, first, second)
    if found := _YEAR_FIRST.fullmatch(text):
        day = _day(int(found[1]), int(found[2]), int(found[3] or 1))
    elif found := _MONTH_AND_YEAR.fullmatch(text):
        day = _day(int(found[2]), int(found[1]), 1)
    elif found := _QUARTER.fullmatch(text):
        day = _day(int(found[1] or found[4]), int(found[2] or found[3]) * 3 - 2, 1)
    else:
        day = _day_with_month_name(text)
    return day, day


def _day(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _day_with_month_name(text: str) -> date | None:
    words = re.findall(r"[^\W\d]{3,}", text)
    if len(words) != 1 or ":" in text:
        return None
    from dateutil.parser import parse, parserinfo

    if parserinfo().month(words[0]) is None:
        return None
    with suppress(ValueError, OverflowError):
        # dateutil fills in what is absent, so a year that is absent shows as a difference between two defaults.
        one, other = (parse(text, default=datetime(year, 1, 1), dayfirst=text[0].isdigit()) for year in (2000, 2004))
        if one == other and one.time() == EPOCH.time():
            return one.date()
    return None
