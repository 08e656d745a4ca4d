"""Turns load history into what is normal for one day. That is stored, so a day's other scans read no history."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from math import ceil
from typing import Any, NamedTuple, Self

import numpy as np

from weirkeep.core.batching import batched
from weirkeep.core.records import Json
from weirkeep.core.wall_time import DAY
from weirkeep.monitoring.days import day_of, day_start
from weirkeep.monitoring.detector import Band, Cadence, Mark, expect, expect_hours, learn_cadence
from weirkeep.monitoring.history import DAYS_LEARNED_FROM, LOADS, Point, load_points
from weirkeep.monitoring.marks import StoredMark, marks_on
from weirkeep.monitoring.memory import wall_newest
from weirkeep.monitoring.monitor import Monitor
from weirkeep.store.database import Transaction

_MOST_IDLE_DAYS = 35
_MONITORS_AT_A_TIME = 100
# A table with fewer loads than this in four weeks or more is static.
_FEWEST_LOADS, _DAYS_TO_CALL_IT_STATIC = 3, 28


class DayNorm(NamedTuple):
    day: date
    rows: float
    band: Band

    @property
    def idle(self) -> bool:
        """No load was due and none came."""
        return self.band.expected < 1 and not self.rows


@dataclass(frozen=True)
class Learned:
    today: date
    # From yesterday back to a day on which a load was due, and whose rows have had time to arrive.
    days: Sequence[DayNorm] = ()
    # For each hour of today, or empty.
    hours: Sequence[Band | None] = ()
    cadence: Cadence | None = None
    days_of_history: int = 0
    static: bool = False
    days_with_loads: int = 0

    def to_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "today": self.today.isoformat(),
            "days": [[norm.day.isoformat(), norm.rows, *vars(norm.band).values()] for norm in self.days],
            "hours": [band and list(vars(band).values()) for band in self.hours],
            "cadence": self.cadence and self.cadence.to_json(),
        }

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        return cls(
            date.fromisoformat(stored["today"]),
            [DayNorm(date.fromisoformat(day), rows, Band(*band)) for day, rows, *band in stored["days"]],
            [band and Band(*band) for band in stored["hours"]],
            stored["cadence"] and Cadence.from_json(stored["cadence"]),
            stored["days_of_history"],
            stored["static"],
            stored.get("days_with_loads", 0),
        )


def day_to_recount(learned: Json | None, *, even_if_normal: bool) -> date | None:
    """The oldest day that volume may be judging, if its stored count is abnormal and may since have been repaired."""
    oldest = None
    for day, rows, *fields in learned["days"] if learned else ():
        norm = DayNorm(date.fromisoformat(day), rows, Band(*fields))
        if not norm.band.holds(rows):
            oldest = norm.day
        elif not norm.idle:
            return norm.day if even_if_normal else oldest
    return oldest


def learn(
    history: Sequence[Point], marks: Sequence[StoredMark], today: date, *, by_day: bool, days_late: int = 0
) -> Learned:
    """`history` holds the days before `today`, oldest first."""
    loaded = [position for position, point in enumerate(history) if point.value]
    static = len(history) >= _DAYS_TO_CALL_IT_STATIC and len(loaded) < _FEWEST_LOADS
    if static or not loaded:
        return Learned(today, static=static, days_with_loads=len(loaded))
    history = history[loaded[0] :]
    on_days = marks_on(LOADS, marks)
    unbroken = _unbroken_tail(history)
    counts = np.array([point.detail for point in unbroken], dtype=np.float64)
    hours = [] if by_day else expect_hours(unbroken[0].day, counts, today, marks=on_days)
    return Learned(
        today,
        list(_recent_days(history, on_days, today, days_late)),
        hours if any(hours) else (),
        learn_cadence(unbroken[0].day, counts, by_day=by_day),
        len(history),
        days_with_loads=len(loaded),
    )


def relearn(
    transaction: Transaction, monitors: Sequence[Monitor], marks: Mapping[int, Sequence[StoredMark]]
) -> list[Monitor]:
    """Those of the monitors that had learned nothing for the day of their last reading, now up to date."""
    by_last_day = defaultdict(list)
    for monitor in monitors:
        reading, today = monitor.memory.reading, day_of(monitor.memory.seen_at)
        if reading and reading.column and (monitor.learned or {}).get("today") != today.isoformat():
            # The window stops sliding during a long outage, which would otherwise push out all that was normal.
            newest = day_of(wall_newest(reading) or monitor.memory.seen_at)
            by_last_day[min(today - timedelta(days=1), newest + timedelta(days=_MOST_IDLE_DAYS + 5))].append(monitor)
    return [
        monitor
        for last, alike in by_last_day.items()
        for some in batched(alike, _MONITORS_AT_A_TIME)
        for monitor in _learn_together(transaction, some, last, marks)
    ]


def _learn_together(
    transaction: Transaction, monitors: Sequence[Monitor], last: date, marks: Mapping[int, Sequence[StoredMark]]
) -> Iterator[Monitor]:
    first = last - timedelta(days=DAYS_LEARNED_FROM - 1)
    histories = load_points(transaction, [monitor.id for monitor in monitors], first, last, LOADS)
    for monitor in monitors:
        memory, history = monitor.memory, histories.get((monitor.id, LOADS), [])
        today = day_of(memory.seen_at)
        if last < today - timedelta(days=1) and not any(point.value for point in history):
            # Its newest row is older than its history, so there is no normal for the window to stop at.
            history = _latest_history(transaction, monitor, today)
        days_late = ceil(memory.delay.after_midnight / DAY)
        by_day = bool(memory.reading and memory.reading.by_day)
        learned = learn(history, marks.get(monitor.id, ()), today, by_day=by_day, days_late=days_late)
        yield replace(monitor, learned=learned.to_json())


def _latest_history(transaction: Transaction, monitor: Monitor, today: date) -> list[Point]:
    first, last = today - timedelta(days=DAYS_LEARNED_FROM), today - timedelta(days=1)
    return load_points(transaction, [monitor.id], first, last, LOADS).get((monitor.id, LOADS), [])


def _recent_days(
    history: Sequence[Point], marks: Mapping[float, Mark], today: date, days_late: int
) -> Iterator[DayNorm]:
    times = np.array([day_start(point.day) for point in history])
    values = np.array([point.value for point in history], dtype=np.float64)
    rows = {point.day: point.value for point in history[-_MOST_IDLE_DAYS:]}
    for days_ago in range(1, _MOST_IDLE_DAYS):
        day = today - timedelta(days=days_ago)
        if not (band := expect(times, values, day_start(day), marks=marks, resolution=1, loads=True)):
            return
        yield (norm := DayNorm(day, rows.get(day) or 0, band))
        if days_ago > days_late and not norm.idle:
            return


def _unbroken_tail(history: Sequence[Point]) -> Sequence[Point]:
    """A day that was never read must not be taken for a day without loads."""
    last, count = history[-1].day, len(history)
    return next(history[start:] for start in range(count) if (last - history[start].day).days == count - 1 - start)
