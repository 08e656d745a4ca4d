"""A table's past freshness, worked out from the hours in which it was loaded."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from weirkeep.core.wall_time import DAY, HOUR
from weirkeep.monitoring.days import day_start
from weirkeep.monitoring.detector import Cadence
from weirkeep.monitoring.history import Point
from weirkeep.monitoring.memory import wall_newest
from weirkeep.monitoring.monitor import Monitor


class Silence(NamedTuple):
    # Both in wall seconds.
    day: float
    began: float
    minutes: float
    allowed_minutes: float | None


def daily_silences(monitor: Monitor, loads: Sequence[Point]) -> list[Silence]:
    """For each day up to the last scan, the silence that came nearest to today's limit, or went furthest past it."""
    allowed, worst = _allowance(monitor), dict[float, Silence]()
    lateness = dict[float, float]()
    for began, ended in _spells(monitor, loads):
        limit = allowed(began)
        for day in range(int(began // DAY) * DAY, int(ended), DAY):
            minutes = (min(ended, day + DAY) - began) / 60
            if (share := minutes / (limit or 1)) > lateness.get(day, -math.inf):
                worst[day], lateness[day] = Silence(day, began, minutes, limit), share
    return sorted(worst.values())


def _spells(monitor: Monitor, loads: Sequence[Point]) -> Iterator[tuple[float, float]]:
    """Rows are counted by the hour, so a silence is the whole hours without any, and never longer than it was."""
    reading = monitor.memory.reading
    by_day, newest = bool(reading and reading.by_day), wall_newest(reading) if reading else None
    length = DAY if by_day else HOUR
    days = [(day_start(point.day), enumerate(point.detail)) for point in loads]
    slots = sorted({start + (0 if by_day else hour * HOUR) for start, hours in days for hour, rows in hours if rows})
    # A day that was never read must not be taken for a day without loads.
    unread = [day_start(a.day) + DAY for a, b in pairwise(loads) if (b.day - a.day).days > 1]
    for earlier, later in pairwise(slots):
        ended = min([later, *(day for day in unread if earlier < day < later)]) if unread else later
        yield earlier + length - 1, ended
    if newest is not None:
        yield min(newest, monitor.memory.seen_at - 1), monitor.memory.seen_at


def _allowance(monitor: Monitor) -> Callable[[float], float | None]:
    if fixed := monitor.sla_minutes or monitor.declared_sla_minutes:
        return lambda _: fixed
    memory, learned = monitor.memory, monitor.learned or {}
    delay = memory.delay.after_midnight if memory.reading and memory.reading.by_day else memory.delay.after_timestamp
    if not learned.get("cadence"):
        return lambda _: None
    cadence = Cadence.from_json(learned["cadence"])
    # A delay that is only guessed excuses the present silence, and no gap between rows that have come.
    is_guessed = memory.delay_is_assumed and not cadence.by_day
    since = (wall_newest(memory.reading) or 0) // HOUR * HOUR if is_guessed and memory.reading else -math.inf
    return lambda newest: (cadence.overdue_after(newest) + (delay if newest >= since else 0) - newest) / 60
