"""Days, counted from 1970, and the places in a month at which things recur."""

from calendar import monthrange
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import lru_cache

from weirkeep.core.wall_time import EPOCH, WEEKDAYS
from weirkeep.core.wording import counted

HOUR = 3600.0
DAY = 86400.0
MONTHS_COMPARED = 4


def weekday(day: int) -> int:
    return (day + EPOCH.weekday()) % 7


def weekday_name(day: int) -> str:
    return WEEKDAYS[weekday(day)].title()


def history_of(days: float) -> str:
    for unit, length, from_days in (("week", 7, 14), ("day", 1, 2), ("hour", 1 / 24, 2 / 24)):
        if days >= from_days:
            return f"{counted(days // length, unit)} of history"
    return f"{counted(max(days * 1440, 1), 'minute')} of history"


@lru_cache(maxsize=512)
def monthly_echoes(day: int) -> tuple[tuple[int, ...], ...]:
    """For each way to name this day's place in its month, how many days ago that place came in earlier months."""
    if abs(day) > 700_000:
        return ()
    today = EPOCH.date() + timedelta(day)
    this_month, *earlier = (_month(today, back) for back in range(MONTHS_COMPARED + 1))
    echoes = []
    for eligible, from_start, from_end in _ways_to_count(today):
        days = list(filter(eligible, this_month))
        place = days.index(today)
        for index in [place] * (place < from_start) + [place - len(days)] * (len(days) - place <= from_end):
            months = (list(filter(eligible, month)) for month in earlier)
            echoes.append(tuple((today - month[min(index, len(month) - 1)]).days for month in months))
    return tuple(dict.fromkeys(echoes))


def _ways_to_count(today: date) -> Iterator[tuple[Callable[[date], bool], int, int]]:
    """Which days count, and how many of them a schedule would count from the month's start and from its end."""
    yield (lambda day: True), 31, 3
    if today.weekday() < 5:
        yield (lambda day: day.weekday() < 5), 5, 2
    yield (lambda day: day.weekday() == today.weekday()), 4, 1


def _month(today: date, back: int) -> list[date]:
    year, month = divmod(today.year * 12 + today.month - 1 - back, 12)
    return [date(year, month + 1, day + 1) for day in range(monthrange(year, month + 1)[1])]
