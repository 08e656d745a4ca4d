"""How long a table normally stays silent after a load, for each hour of the week."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from weirkeep.core.wall_time import day_number
from weirkeep.core.wording import duration
from weirkeep.monitoring.detector.dates import DAY, HOUR, weekday
from weirkeep.monitoring.detector.records import Floats, Ints
from weirkeep.monitoring.detector.robust import median, quantile
from weirkeep.monitoring.detector.waits import DAYS_COMPARED, steady_wait, weekly_waits

LONGEST_BATCH_HOURS = 4
LEAST_SLACK_HOURS = 2

_NAMES = (("hourly", 0, 1), ("daily", 19, 28), ("weekly", 150, 186), ("monthly", 27 * 24, 32 * 24))


@dataclass(frozen=True)
class Cadence:
    basis: str
    # Time is cut into hours, or into days for a date column.
    by_day: bool
    # For a load in each slot of a cycle that began in 1970: the slots after its own within which the next is due.
    waits: tuple[int, ...]

    def overdue_after(self, newest: float) -> float:
        """The wall time after which silence is abnormal, if the newest row is from `newest`."""
        length = DAY if self.by_day else HOUR
        slot = math.ceil(newest / DAY) - 1 if self.by_day else int(newest // HOUR)
        return (slot + 1 + self.waits[slot % len(self.waits)]) * length

    def to_json(self) -> dict[str, Any]:
        return {"basis": self.basis, "by_day": self.by_day, "waits": list(self.waits)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored["basis"], stored["by_day"], tuple(stored["waits"]))


def learn_cadence(first_day: date, counts: ArrayLike, *, by_day: bool = False) -> Cadence | None:
    """From `counts[days, 24]`; None if there are too few loads. The silence since the last load teaches nothing."""
    active = np.asarray(counts).reshape(-1, 24) > 0
    per_day = 1 if by_day else 24
    loads = np.flatnonzero(active.any(axis=1) if by_day else active) + day_number(first_day) * per_day
    if len(loads) < 3 or loads[-1] - loads[0] < 7 * per_day:
        return None
    recent = loads[min(int(loads.searchsorted(loads[-1] - DAYS_COMPARED * per_day)), max(len(loads) - 7, 0)) :]
    gaps = _gaps_between_batches(recent, by_day)
    weekly = _on_set_weekdays(recent // per_day)
    gaps = gaps if weekly or by_day else _gaps_between_spells(recent, gaps)
    gap = median(gaps)
    waits = weekly_waits(recent, gaps, per_day) if weekly or gap <= 1.5 * per_day else steady_wait(gaps, per_day)
    if waits is None:
        return None
    # The wait after a busy hour already includes one hour of grace.
    slack = np.minimum(_least_slack(gap * 24 / per_day, by_day), np.where(waits <= 2, 1, np.inf))
    return Cadence(_describe(recent, gaps, per_day), by_day, tuple(np.ceil(waits + slack).astype(np.int64).tolist()))


def _gaps_between_batches(loads: Ints, by_day: bool) -> Floats:
    """A batch that runs for a few hours is one load; a longer run is a stream, with a load every hour."""
    gaps = np.diff(loads).astype(np.float64)
    streaming = loads[LONGEST_BATCH_HOURS:] - loads[:-LONGEST_BATCH_HOURS] == LONGEST_BATCH_HOURS
    pauses: Floats = gaps[gaps > 1]
    return gaps if by_day or len(pauses) < 2 or np.count_nonzero(streaming) > 0.15 * len(loads) else pauses


def _gaps_between_spells(loads: Ints, batch_gaps: Floats) -> Floats:
    """Rows that stream in for a day or two and then rest for longer are one load too."""
    rests = np.flatnonzero(np.diff(loads) > 24)
    starts, ends = loads[np.append(0, rests + 1)], loads[np.append(rests, -1)]
    if len(rests) < 2 or median(batch_gaps) > 12:
        return batch_gaps
    gaps = np.diff(starts).astype(np.float64)
    return gaps if median((ends - starts).astype(np.float64)) <= min(median(gaps) / 2, 72) else batch_gaps


def _on_set_weekdays(days: Ints) -> bool:
    """Whether nearly all loads fall on weekdays that have one in most weeks."""
    days = np.unique(days)
    by_weekday = np.bincount(days % 7, minlength=7)
    weeks = np.unique((days - days[0]) // 7)
    usual = by_weekday >= max(0.65 * len(weeks), 3)
    return bool(by_weekday[usual].sum() >= 0.85 * len(days) and len(weeks) >= 0.6 * (weeks[-1] + 1))


def _least_slack(gap_hours: float, by_day: bool) -> float:
    if by_day:
        return gap_hours // 336
    return max(LEAST_SLACK_HOURS, min(gap_hours / 4, 24 + gap_hours / 12))


def _describe(loads: Ints, gaps: Floats, per_day: int) -> str:
    hours = median(gaps) * 24 / per_day
    if quantile(np.abs(gaps - median(gaps)), 0.6) > median(gaps) / 4:
        return f"irregular, about every {duration(hours * 60)}"
    by_weekday = np.bincount((loads // per_day + weekday(0)) % 7, minlength=7)
    usual_days = (by_weekday > by_weekday.max() / 10).tolist()
    if sum(usual_days) == 1 and hours < 200:
        return "weekly"
    names = [name for name, low, high in _NAMES if low <= hours <= high]
    name = names[0] if names else f"every {duration(round(hours / 24) * 1440 if hours > 36 else hours * 60)}"
    if hours > 30 or all(usual_days):
        return name
    return (
        f"{name} on weekdays" if usual_days == [True] * 5 + [False] * 2 else f"{name} on {sum(usual_days)} days a week"
    )
