"""The part of a table's growth that its recent days do not explain: old rows that have come or gone."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from weirkeep.core.wall_time import DAY
from weirkeep.monitoring.days import day_start
from weirkeep.monitoring.reading import Reading

_SURPLUS_SHARE, _LEAST_SURPLUS = 0.25, 20
# A loss is remembered from this share, so that restoring the rows is not taken for a surplus.
_LOSS_SHARE = 0.1
_DAYS_TO_BECOME_NORMAL = 7


class Drift(NamedTuple):
    # Wall seconds.
    since: float
    rows: float
    total_before: float

    @property
    def allowed(self) -> float:
        return max(_SURPLUS_SHARE * self.total_before, _LEAST_SURPLUS)

    @property
    def is_surplus(self) -> bool:
        return self.rows > self.allowed

    def lasts_until(self, wall: float) -> bool:
        """Small drifts add up for a day, as one reload may span several scans."""
        large = self.is_surplus or -self.rows > _LOSS_SHARE * self.total_before
        return wall - self.since < DAY * (_DAYS_TO_BECOME_NORMAL if large else 1)


def drift_after(
    stored: Sequence[float], before: Reading, after: Reading, newest_before: float, wall: float
) -> list[float]:
    """The fields of a `Drift`, or none. Both times are wall seconds."""
    drift = Drift(*stored) if stored and Drift(*stored).lasts_until(wall) else None
    step = _unexplained(before, after, newest_before)
    if step is None:
        return list(drift) if drift and drift.is_surplus else []
    if drift is None:
        return [round(wall, 3), step, before.row_count] if step else []
    # A further leap is a new alarm, which a mark on the earlier one does not excuse.
    since = round(wall, 3) if step > drift.allowed else drift.since
    return [since, drift.rows + step, drift.total_before] if drift.rows + step else []


def _unexplained(before: Reading, after: Reading, newest_before: float) -> int | None:
    """None where the two readings cannot tell."""
    if before.estimated or after.estimated or not (before.row_count and after.days):
        return None
    # Rows that carry on from the newest one are new, even if they are older than the days that were counted.
    carried_on = (after.newest or 0) > (before.newest or 0)
    if carried_on and newest_before < day_start(date.fromisoformat(min(after.days))):
        return None
    recent = sum(sum(hours) - sum(before.days.get(day, ())) for day, hours in after.days.items())
    return _rows_in_the_past(after) - _rows_in_the_past(before) - recent


def _rows_in_the_past(reading: Reading) -> int:
    return reading.row_count - reading.future_rows - reading.timeless_rows
