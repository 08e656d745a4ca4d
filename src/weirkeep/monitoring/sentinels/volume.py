"""Compares a table's last complete period, or else its total, with what is normal for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import ceil, floor
from typing import Any

from weirkeep.core.records import Finding, Severity
from weirkeep.core.wall_time import DAY, HOUR
from weirkeep.core.wording import counted
from weirkeep.core.zones import zone_named
from weirkeep.monitoring.days import clocks_change_on, day_start
from weirkeep.monitoring.detector import Band, Mark, expect_total, least_early_total
from weirkeep.monitoring.drift import Drift
from weirkeep.monitoring.history import LOADS
from weirkeep.monitoring.learning import DayNorm, Learned
from weirkeep.monitoring.marks import StoredMark, mark_at, marks_on
from weirkeep.monitoring.memory import wall_newest
from weirkeep.monitoring.monitor import VOLUME, VolumeBasis
from weirkeep.monitoring.reading import READING_SIGNAL
from weirkeep.monitoring.sentinels.bands import band_details, comparison, row_range, severity_of_count
from weirkeep.monitoring.sentinels.case import Case, Verdicts

HOURLY_LOADS, TOTAL, OLD_ROWS = "hourly_loads", "total", "old_rows"
_OLDEST_HOUR_JUDGED = 3 * HOUR


@dataclass(frozen=True)
class _Period:
    metric: str
    start: float
    label: str
    # Starts the sentence, such as "On Monday 2026-03-02 it got".
    lead: str
    rows: float
    band: Band
    # Ends the sentence, where the band was not learned.
    reason: str = ""


def judge_volume(case: Case) -> Finding:
    verdict = Verdicts(case, VOLUME, READING_SIGNAL)
    if obstacle := case.why_unread():
        return verdict.unread(obstacle)
    reading = case.reading
    by_rows = _judged_by_rows(case)
    basis = VolumeBasis.ROWS if by_rows else VolumeBasis.TOTALS
    details: dict[str, Any] = {"row_count": reading.row_count, "estimated": reading.estimated, "basis": basis.value}
    if not reading.row_count:
        return _empty(case, verdict, details)
    periods = [period for period in (_periods(case) if by_rows else [_total(case)]) if period]
    for period in periods:
        if not period.band.holds(period.rows) and not mark_at(period.metric, period.start, case.marks):
            kind = "volume_low" if period.rows < period.band.low else "volume_high"
            severity, message = severity_of_count(period.rows, period.band), _sentence(case, period)
            return verdict.failed(kind, severity, message, [period.label], **details, **_details(period))
    if periods and (not by_rows or periods[0].metric == LOADS):
        return verdict.passed(_sentence(case, periods[0]), **details, **_details(periods[0]))
    return verdict.learning(f"It holds {_rows(case)}. {_what_is_missing(case, by_rows)}", **details)


def _judged_by_rows(case: Case) -> bool:
    static = case.learned and case.learned.static and case.monitor.volume_basis is None
    return case.monitor.has_load_history and case.reading.column is not None and not static


def _empty(case: Case, verdict: Verdicts, details: dict[str, Any]) -> Finding:
    memory = case.monitor.memory
    if not memory.had_rows:
        return verdict.learning("The table has no rows yet.", **details)
    before = next((rows for _, rows in reversed(memory.totals) if rows), 0)
    details |= {"metric": TOTAL, "period": round(case.wall_now, 3), "value": 0, "expected_range": [1, None]}
    if mark := mark_on_emptiness(case):
        return verdict.passed(f"The table is empty. {mark.remark}", **details)
    message = "The table has become empty" + (f"; it held {counted(before, 'row')}." if before else ".")
    return verdict.failed("emptied", Severity.CRITICAL, message, ["the table is empty"], **details)


def mark_on_emptiness(case: Case) -> StoredMark | None:
    """A new normal outlasts refills, as a queue empties again and again."""
    since = next((at for at, rows in reversed(case.monitor.memory.totals) if rows), 0)
    marks = (mark for mark in reversed(case.marks) if mark.metric == TOTAL and mark.value == 0)
    return next((mark for mark in marks if mark.kind is Mark.NEW_NORMAL or mark.period > since), None)


def marks_on_totals(marks: Sequence[StoredMark]) -> dict[float, Mark]:
    """That a table may be empty says nothing of what it holds when it is not."""
    return marks_on(TOTAL, [mark for mark in marks if mark.value != 0])


def _periods(case: Case) -> list[_Period | None]:
    """The day and the hour tell of new rows. Only the total tells of old ones going or coming."""
    learned, totals = case.learned, case.monitor.memory.totals
    shrunk = case.reading.row_count < 0.95 * max((rows for _, rows in totals), default=0)
    total = _total(case) if shrunk else None
    return [
        _last_day(case, learned) if learned else None,
        _last_hour(case, learned) if learned else None,
        total if total and total.rows < total.band.low < total.band.expected else None,
        _surplus(case),
    ]


def _surplus(case: Case) -> _Period | None:
    stored, rows = case.monitor.memory.drift, case.reading.row_count
    if not stored or not (drift := Drift(*stored)).is_surplus:
        return None
    explained = max(rows - drift.rows, 0)
    band = Band(explained, explained, explained + drift.allowed, "its recent loads")
    reason = f"{drift.rows:,.0f} more than its recent loads explain, as if old rows had been loaded again"
    return _Period(OLD_ROWS, drift.since, "the table's total", "It holds", rows, band, reason)


def _last_day(case: Case, learned: Learned) -> _Period | None:
    """Idle days are passed over, so that Friday's half load is not forgotten on Sunday."""
    counted_now = [norm._replace(rows=_rows_on(case, norm)) for norm in learned.days]
    complete = [norm for norm in counted_now if _is_complete(case, norm)]
    if not complete:
        return None
    norm = next((norm for norm in complete if not norm.idle), complete[0])
    label = f"{norm.day:%A} {norm.day}"
    return _Period(LOADS, day_start(norm.day), label, f"On {label} it got", norm.rows, norm.band)


def _rows_on(case: Case, norm: DayNorm) -> float:
    hours = case.reading.days.get(norm.day.isoformat())
    return sum(hours) if hours else norm.rows


def day_is_complete(case: Case, day: date) -> bool:
    norms = (norm for norm in (case.learned.days if case.learned else ()) if norm.day == day)
    norm = next(norms, None)
    return _is_complete(case, norm._replace(rows=_rows_on(case, norm))) if norm else _is_over(case, day)


def _is_complete(case: Case, norm: DayNorm) -> bool:
    """A day that looks short may still be on its way, until later rows have come or the usual delay is over."""
    return norm.rows >= norm.band.low or _is_over(case, norm.day)


def _is_over(case: Case, day: date) -> bool:
    end = day_start(day) + DAY
    waited = case.wall_now >= end + case.monitor.memory.delay.after_midnight
    return waited or (wall_newest(case.reading) or 0) >= end


def _last_hour(case: Case, learned: Learned) -> _Period | None:
    """An hour is complete once later rows have come. If none come, that is for freshness to say."""
    if not learned.hours or clocks_change_on(learned.today, zone_named(case.reading.zone)):
        return None
    start = (min(wall_newest(case.reading) or 0, case.wall_now) // HOUR - 1) * HOUR
    hour = int(start - day_start(learned.today)) // HOUR
    counts = case.reading.days.get(learned.today.isoformat())
    if not (0 <= hour < 24 and counts and (band := learned.hours[hour])) or case.wall_now - start > _OLDEST_HOUR_JUDGED:
        return None
    label = f"{learned.today} {hour:02}:00"
    return _Period(
        HOURLY_LOADS, start, label, f"From {hour:02}:00 to {hour + 1:02}:00 today it got", counts[hour], band
    )


def _total(case: Case) -> _Period | None:
    now, earlier = round(case.wall_now, 3), case.monitor.memory.totals
    times, totals = [at for at, _ in earlier], [rows for _, rows in earlier]
    rows, marks = case.reading.row_count, marks_on_totals(case.marks)
    if band := expect_total(times, totals, now, marks=marks):
        return _Period(TOTAL, now, "the table's total", "It holds", rows, band)
    if (band := least_early_total(times, totals, now, marks=marks)) and rows < band.low:
        reason = f"less than half of the {band.expected:,.0f} that it held before"
        return _Period(TOTAL, now, "the table's total", "It holds", rows, band, reason)
    return None


def _sentence(case: Case, period: _Period) -> str:
    rows = _rows(case) if period.metric in (TOTAL, OLD_ROWS) else counted(period.rows, "row")
    mark = mark_at(period.metric, period.start, case.marks)
    reason = period.reason or comparison(period.rows, period.band, row_range(period.band))
    sentence = f"{period.lead} {rows}, {reason.replace('this series', 'this table')}."
    return f"{sentence} {mark.remark}" if mark else sentence


def _details(period: _Period) -> dict[str, Any]:
    whole = Band(ceil(period.band.low), round(period.band.expected), floor(period.band.high), period.band.basis)
    return band_details(period.metric, period.start, period.rows, whole) | {"period_label": period.label}


def _rows(case: Case) -> str:
    return ("an estimated " if case.reading.estimated else "") + counted(case.reading.row_count, "row")


def _what_is_missing(case: Case, by_rows: bool) -> str:
    if not by_rows:
        why = "no timestamp" if case.reading.column is None else "no load history in its rows"
        return f"It has {why}, so its total is being learned from scan to scan."
    days = case.learned.days_of_history if case.learned else 0
    hint = "" if case.monitor.backfilled_at else f"; `weirkeep backfill {case.monitor.connection}` reads more"
    return f"There {'is' if days == 1 else 'are'} {counted(days, 'day')} of load history, too few to judge by{hint}."
