"""What a monitor carries from scan to scan: things that the rows themselves can no longer tell."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from statistics import median_low
from typing import Any, NamedTuple, Self

from weirkeep.catalog.time_columns import TimeMeaning, meaning_of
from weirkeep.core.records import Json
from weirkeep.core.wall_time import DAY, HOUR, wall_seconds
from weirkeep.core.zones import zone_named
from weirkeep.monitoring.days import day_of, day_start
from weirkeep.monitoring.drift import Drift, drift_after
from weirkeep.monitoring.reading import Reading

APPENDED, MOVED = "a", "m"
_CHANGES_KEPT = 10
_SCANS_KEPT, _DAYS_OF_TOTALS_KEPT = 48, 120
_REPEATS_KEPT = 8
_DAYS_OF_DELAYS_KEPT = 14
# Until two deliveries have been seen, a day's rows may take this long after midnight to arrive.
_ASSUMED_SETTLING = 12 * HOUR
# A day's first row is missed this long after the start of its usual hour.
_FIRST_ROW_MISSED_AFTER = 2 * HOUR
# Rows in fewer hours are a batch with its own times.
_HOURS_IN_A_WHOLE_DAY = 6
# A row that is seen this soon after its timestamp was not held back for a sync.
_PROMPT = 1.5 * HOUR
# Syncs run at night, so rows that break off in these hours have stalled.
_DAYTIME = range(8, 22)


class Delay(NamedTuple):
    """How late rows usually arrive, in seconds."""

    after_timestamp: float
    after_midnight: float


@dataclass(frozen=True)
class Memory:
    reading: Reading | None = None
    # Wall seconds of the scan that gave `reading`.
    seen_at: float = 0
    change_token: str | None = None
    last_read_failed: bool = False
    had_rows: bool = False
    # The most rows that a backfill has counted, until the next scan.
    backfilled_rows: int = 0
    # A letter for each recent change: were rows appended, or did their timestamps move?
    changes: str = ""
    # The same, as the shape of backfilled history suggests.
    backfill_hint: str = ""
    # Pairs of wall seconds and row total.
    totals: list[list[float]] = field(default_factory=list)
    # The fields of a `Drift`, or none.
    drift: list[float] = field(default_factory=list)
    # For each recent day on which rows arrived, the fields of a `Delay`.
    delays: dict[str, list[float]] = field(default_factory=dict)
    # The rows have run up to midnight and stopped, as they do when whole days are delivered.
    looked_daily: bool = False
    # No scan has yet seen a row arrive promptly, so its timestamps may be a source's that is synced now and then.
    may_be_synced: bool = False
    # What column checks last read. Only `monitoring.columns` looks inside.
    columns: Json = field(default_factory=dict)

    @classmethod
    def from_json(cls, stored: Json | None) -> Self:
        reading = stored and stored["reading"]
        return cls(**{**(stored or {}), "reading": Reading(**reading) if reading else None})

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "reading": self.reading and vars(self.reading)}

    @property
    def timestamps_move(self) -> bool:
        """True for a table that is rebuilt or updated in place, whose rows therefore hold no load history."""
        evidence = (2 * self.backfill_hint + self.changes)[-_CHANGES_KEPT:]
        return 0 < evidence.count(MOVED) >= evidence.count(APPENDED)

    @property
    def delay_is_assumed(self) -> bool:
        # History shows a cadence of timestamps, which is not yet known to be that of arrivals.
        unproven = self.may_be_synced and self.backfill_hint == APPENDED
        return len(self.delays) < 2 and (unproven or self._comes_by_day)

    @property
    def _comes_by_day(self) -> bool:
        return self.looked_daily or bool(self.reading and self.reading.by_day)

    @property
    def _may_complete_yesterday(self) -> bool:
        """Not if it ran to its end, nor if it was over, with no row at all, before the table was first seen."""
        today, newest = self.seen_at // DAY * DAY, (self.reading and wall_newest(self.reading)) or 0
        return newest < today - HOUR and (newest >= today - DAY or any(at < today for at, _ in self.totals))

    @property
    def delay(self) -> Delay:
        if self.delay_is_assumed:
            waits = self._comes_by_day or self._may_complete_yesterday
            return Delay(DAY + _ASSUMED_SETTLING, _ASSUMED_SETTLING if waits else 0)
        if len(self.delays) < 2:
            return Delay(0, 0)
        # The median, so that catching up after an outage does not count as a habit.
        return Delay(*(1.25 * median_low(kind) for kind in zip(*self.delays.values(), strict=True)))

    def after_count(self, rows: int) -> Self:
        return replace(self, had_rows=self.had_rows or rows > 0, backfilled_rows=max(self.backfilled_rows, rows))

    def after_failure(self) -> Self:
        return replace(self, change_token=None, last_read_failed=True)

    def after(self, reading: Reading, change_token: str | None, now: datetime) -> Self:
        wall = wall_seconds(now, zone_named(reading.zone))
        before = self.reading if self.reading and self.reading.column == reading.column else None
        gains = _gains(before, reading) if before and before.days != reading.days else {}
        drift = self._drift_with(before, reading, wall)
        delays = self._delays_with(before, gains, wall) if before and gains else self.delays
        return replace(
            self,
            reading=reading,
            seen_at=wall,
            change_token=change_token,
            last_read_failed=False,
            had_rows=self.had_rows or reading.row_count > 0,
            changes=(self.changes + (_kind_of_change(before, reading, gains) if before else ""))[-_CHANGES_KEPT:],
            backfilled_rows=0,
            totals=self._totals_with(reading, drift, wall),
            drift=drift,
            delays=delays,
            looked_daily=self._looks_daily(before, reading, wall),
            may_be_synced=self._may_be_synced(before, reading, delays, wall),
        )

    def _may_be_synced(
        self, before: Reading | None, reading: Reading, delays: dict[str, list[float]], wall: float
    ) -> bool:
        if (newest := wall_newest(reading)) is None or meaning_of(reading.column or "") is TimeMeaning.LOADED:
            return False
        # Just after a sync the newest row is young too, but those before it came late.
        if wall - newest <= _PROMPT and all(Delay(*delay).after_timestamp <= _PROMPT for delay in delays.values()):
            return False
        if before:
            return self.may_be_synced and newest >= (wall_newest(before) or 0)
        busy_hours = {hour for hours in reading.days.values() for hour in range(24) if hours[hour]}
        last_hour = int(newest % DAY // HOUR)
        broke_off = last_hour in _DAYTIME and last_hour < max(busy_hours, default=0)
        return not (broke_off or 0 < len(busy_hours) < _HOURS_IN_A_WHOLE_DAY)

    def _looks_daily(self, before: Reading | None, reading: Reading, wall: float) -> bool:
        """Only the lack of rows that were due says so: just after midnight, every table's rows stop there."""
        today = wall // DAY * DAY
        if (wall_newest(reading) or 0) >= today:
            return False
        if before and self.looked_daily:
            return True
        if reading.column is None or len(reading.days) < 2 or meaning_of(reading.column) is TimeMeaning.LOADED:
            return False
        *earlier, yesterday, _ = ([hour for hour in range(24) if hours[hour]] for hours in reading.days.values())
        if len(yesterday) < _HOURS_IN_A_WHOLE_DAY:
            return False
        if before:
            was_missed = self.seen_at >= today - DAY + yesterday[0] * HOUR + _FIRST_ROW_MISSED_AFTER
            return was_missed and (wall_newest(before) or 0) < today - DAY
        if not earlier or not (usual := earlier[-1]) or yesterday[-1] < usual[-1]:
            return False
        return wall >= today + max(usual[0], yesterday[0]) * HOUR + _FIRST_ROW_MISSED_AFTER

    def _totals_with(self, reading: Reading, drift: list[float], wall: float) -> list[list[float]]:
        """A backfill's count stands in for an earlier scan if rows have gone since."""
        just_before = max([round(wall - 1, 3), *(at for at, _ in self.totals[-1:])])
        counted = [[just_before, self.backfilled_rows]] if self.backfilled_rows > reading.row_count else []
        return _thinned([*self._sound_totals(drift, wall), *counted, [round(wall, 3), reading.row_count]])

    def _sound_totals(self, drift: list[float], wall: float) -> list[list[float]]:
        """Once rows that came twice are removed, the totals that included them are no level to have fallen from."""
        if not self.drift or self.timestamps_move or (drift and Drift(*drift).is_surplus):
            return self.totals
        former = Drift(*self.drift)
        removed = former.is_surplus and former.lasts_until(wall)
        return [total for total in self.totals if total[0] < former.since] if removed else self.totals

    def _drift_with(self, before: Reading | None, reading: Reading, wall: float) -> list[float]:
        if self.backfilled_rows > reading.row_count:
            return [round(wall, 3), reading.row_count - self.backfilled_rows, self.backfilled_rows]
        if not before or not reading.column or before.zone != reading.zone:
            return []
        return drift_after(self.drift, before, reading, wall_newest(before) or 0, wall)

    def _delays_with(self, before: Reading, gains: dict[float, int], wall: float) -> dict[str, list[float]]:
        """Only rows that carry on from the newest one count. Stragglers are no reason to wait for the rest."""
        newest = wall_newest(before) or 0
        carries_on_from = newest - DAY if before.by_day else newest // HOUR * HOUR
        hour = min((hour for hour in gains if hour >= carries_on_from), default=None)
        if hour is None:
            return self.delays
        missed_by = (self.seen_at - (hour + HOUR), self.seen_at - (hour // DAY + 1) * DAY)
        seen = [round(late + min(HOUR, wall - self.seen_at)) if late > 0 else 0 for late in missed_by]
        today = day_of(wall).isoformat()
        worst: list[float] = [max(pair) for pair in zip(seen, self.delays.get(today, seen), strict=True)]
        return dict(sorted({**self.delays, today: worst}.items())[-_DAYS_OF_DELAYS_KEPT:])


def wall_newest(reading: Reading) -> float | None:
    if reading.newest is None:
        return None
    return wall_seconds(datetime.fromtimestamp(reading.newest, UTC), zone_named(reading.zone))


def _gains(before: Reading, after: Reading) -> dict[float, int]:
    """The rows that each hour has gained, under the wall seconds of its start."""
    first_known = min(before.days, default="")
    gains: dict[float, int] = {}
    for day, hours in after.days.items():
        earlier = before.days.get(day, [0] * 24)
        if day >= first_known and hours != earlier:
            start = day_start(datetime.fromisoformat(day).date())
            gains |= {start + h * HOUR: hours[h] - earlier[h] for h in range(24) if hours[h] > earlier[h]}
    return gains


def _kind_of_change(before: Reading, after: Reading, gains: dict[float, int]) -> str:
    if after.column is None or after.estimated or before.estimated or not before.row_count:
        return ""
    gained = sum(gains.values())
    lost = gained - (after.row_count - before.row_count)
    # Creation and event times never change, so rows missing from the past were deleted, unless all of them are.
    can_move = meaning_of(after.column) in (TimeMeaning.LOADED, TimeMeaning.UPDATED)
    if not gained:
        return MOVED if can_move and (after.newest or 0) > (before.newest or 0) else ""
    return MOVED if lost >= (0.2 * gained if can_move else 0.9 * before.row_count) else APPENDED


def _thinned(totals: list[list[float]]) -> list[list[float]]:
    """The latest scans, and the last of each earlier day."""
    # Many quick scans of one total would otherwise push out the normal totals that it is judged against.
    if len(totals) > _REPEATS_KEPT and len({rows for _, rows in totals[-_REPEATS_KEPT - 1 :]}) == 1:
        before, repeat, latest = totals[-3:]
        totals = [*totals[:-2], latest] if repeat[0] - before[0] < HOUR / 2 else totals
    older = totals[:-_SCANS_KEPT]
    daily = list({total[0] // DAY: total for total in older}.values())
    # A loss on the very first day would otherwise leave no trace of the level before it.
    lost_level = [total for total in older[:1] if total[0] < daily[0][0] and total[1] > 2 * daily[0][1]]
    return (lost_level + daily)[-_DAYS_OF_TOTALS_KEPT:] + totals[-_SCANS_KEPT:]
