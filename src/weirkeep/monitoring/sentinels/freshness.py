"""Compares the age of a table's newest row with a person's SLA, else its learned cadence, else its role's SLA."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from weirkeep.catalog.time_columns import TimeMeaning, meaning_of
from weirkeep.core.records import Finding, Severity
from weirkeep.core.wall_time import from_wall_seconds
from weirkeep.core.wording import counted, duration
from weirkeep.core.zones import zone_named
from weirkeep.monitoring.detector import Mark
from weirkeep.monitoring.memory import wall_newest
from weirkeep.monitoring.monitor import FRESHNESS
from weirkeep.monitoring.reading import READING_SIGNAL
from weirkeep.monitoring.sentinels.case import Case, Verdicts
from weirkeep.monitoring.sentinels.volume import mark_on_emptiness

_SEVERITY_PAST = ((5, Severity.CRITICAL), (2, Severity.HIGH), (1, Severity.MEDIUM))
# A marked silence may go on for a while: it had not ended when it was marked.
_ROOM_AFTER_MARK = {Mark.EXPECTED: 2.0, Mark.NEW_NORMAL: 1.5}
_ROLES_THAT_MAY_BE_STATIC = ("dimension", "unknown")
# Most rebuilds are nightly, and do not end at the same minute.
_MINUTES_BETWEEN_REBUILDS = 26 * 60


class _Limit(NamedTuple):
    minutes: float
    source: str
    reason: str
    # Where it rests on a guess that whole days are delivered, the limit if they are not.
    without_guess: "_Limit | None" = None


def judge_freshness(case: Case) -> Finding:
    verdict = Verdicts(case, FRESHNESS, READING_SIGNAL)
    if obstacle := case.why_unread():
        return verdict.unread(obstacle)
    reading = case.reading
    if reading.newest is None:
        return _without_age(case, verdict)
    age = max(case.structure.occurred_at.timestamp() - reading.newest, 0) / 60
    newest = datetime.fromtimestamp(reading.newest, UTC).isoformat(timespec="seconds")
    details: dict[str, Any] = {"age_minutes": round(age, 1), "newest": newest, "timestamp_column": reading.column}
    seen = f"The newest {reading.column} is {duration(age)} old"
    aside = ""
    if reading.future_rows:
        details["future_rows"] = reading.future_rows
        aside = f" Left out: {counted(reading.future_rows, 'row')} dated in the future."
    if reading.mostly_timeless:
        details["timeless_rows"] = reading.timeless_rows
        aside += f" {reading.timeless_rows:,} of {counted(reading.row_count, 'row')} have no time in that column."
        aside += f" Choose another with {case.command('table set', '--timestamp COLUMN')}."
    if not (limit := _limit(case, reading.newest)):
        return verdict.learning(f"{seen}. {_why_no_limit(case)}{aside}", **details)
    if limit.without_guess and not limit.without_guess.minutes < age <= limit.minutes:
        limit = limit.without_guess
    details |= {"sla_minutes": round(limit.minutes, 1), "sla_source": limit.source}
    details |= {"value": round(age, 1), "expected_range": [0, round(limit.minutes, 1)]}
    details |= {"metric": FRESHNESS, "period": wall_newest(reading)}
    for multiple, severity in _SEVERITY_PAST:
        if age > multiple * limit.minutes:
            return verdict.failed("stale", severity, f"{seen}, past {limit.reason}.{aside}", [newest], **details)
    if limit.without_guess:
        doubt = f"Its rows either arrive in batches or have stopped. It fails at {duration(limit.minutes)}."
        return verdict.learning(f"{seen}. {doubt}{aside}", **details)
    return verdict.passed(f"{seen}, within {limit.reason}.{aside}", **details)


def _without_age(case: Case, verdict: Verdicts) -> Finding:
    reading, wanted = case.reading, case.monitor.timestamp_column
    choose = f"Choose one with {case.command('table set', '--timestamp COLUMN')}."
    if not wanted:
        message = f"The table has no timestamp column to tell its age by. {choose}"
    elif not reading.column:
        message = f"Its timestamp column {wanted} is gone, or no longer holds times. {choose}"
    elif not reading.row_count and not case.monitor.memory.had_rows:
        return verdict.learning("The table has no rows yet, so it has no age.", age_minutes=None)
    elif not reading.row_count and (mark := mark_on_emptiness(case)):
        return verdict.learning(f"The table is empty, so it has no age. {mark.remark}", age_minutes=None)
    elif not reading.row_count:
        message = "The table is empty, so it has no age."
    elif reading.future_rows:
        fix = case.command("table set", "--timezone ZONE")
        message = f"Every {wanted} is in the future, if read in {reading.zone}. If that zone is wrong, run {fix}."
    else:
        message = f"No row has a time in the timestamp column {wanted}. {choose}"
    return verdict.unchecked(message, age_minutes=None)


def _limit(case: Case, newest: float) -> _Limit | None:
    monitor = case.monitor
    if monitor.sla_minutes:
        return _Limit(monitor.sla_minutes, "person", f"its SLA of {duration(monitor.sla_minutes)}")
    if declared := monitor.declared_sla_minutes:
        return _Limit(declared, "dbt", f"its source freshness of {duration(declared)} in dbt")
    delay = _delivery_delay(case)
    if not (limit := _learned_limit(case, newest, delay) or _role_limit(case, delay)):
        return None
    if monitor.memory.delay_is_assumed and not case.reading.by_day:
        limit = limit._replace(without_guess=_learned_limit(case, newest, 0) or _role_limit(case, 0))
    period = wall_newest(case.reading)
    marked = [
        mark.value * _ROOM_AFTER_MARK[mark.kind]
        for mark in case.marks
        if mark.metric == FRESHNESS and mark.value and (mark.kind is Mark.NEW_NORMAL or mark.period == period)
    ]
    allowed = max(marked, default=0)
    return _Limit(allowed, "mark", f"the {duration(allowed)} that a mark allows") if allowed > limit.minutes else limit


def _learned_limit(case: Case, newest: float, delay: float) -> _Limit | None:
    if not (cadence := case.learned and case.learned.cadence):
        return None
    due = cadence.overdue_after(wall_newest(case.reading) or 0) + delay
    allowed = max(from_wall_seconds(due, zone_named(case.reading.zone)).timestamp() - newest, 60) / 60
    how = cadence.basis + (
        ", and seems to arrive a day at a time" if delay and case.monitor.memory.delay_is_assumed else ""
    )
    return _Limit(allowed, "learned", f"the {duration(allowed)} that its cadence allows ({how})")


def _role_limit(case: Case, delay: float) -> _Limit | None:
    monitor = case.monitor
    if not monitor.suggested_sla_minutes or _is_static(case):
        return None
    allowed = monitor.suggested_sla_minutes + delay / 60
    kind = "a table of unknown role" if monitor.role == "unknown" else f"a {monitor.role} table"
    rebuilt = monitor.memory.timestamps_move and meaning_of(case.reading.column or "") is TimeMeaning.LOADED
    if rebuilt and allowed < _MINUTES_BETWEEN_REBUILDS:
        allowed, kind = _MINUTES_BETWEEN_REBUILDS, "a table that is rebuilt in full"
    return _Limit(allowed, "role", f"the {duration(allowed)} suggested for {kind}")


def _is_static(case: Case) -> bool:
    monitor, learned = case.monitor, case.learned
    if not (monitor.backfilled_at and monitor.role in _ROLES_THAT_MAY_BE_STATIC and learned and learned.static):
        return False
    return learned.days_with_loads + any(case.reading.days.get(learned.today.isoformat(), ())) <= 1


def _why_no_limit(case: Case) -> str:
    if not _is_static(case):
        return "There is no SLA, and too little history for a cadence."
    fix = case.command("table set", "--sla DURATION")
    return f"It looks static, with at most one load in four weeks or more. If loads are due, run {fix}."


def _delivery_delay(case: Case) -> float:
    delay = case.monitor.memory.delay
    return delay.after_midnight if case.reading.by_day else delay.after_timestamp
