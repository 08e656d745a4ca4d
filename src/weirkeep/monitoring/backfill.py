"""Rebuilds load history from the tables' own timestamps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial

from sqlglot import exp

from weirkeep.catalog.time_columns import TimeMeaning, creation_timestamp, meaning_of
from weirkeep.core.batching import batched
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.refs import TableName
from weirkeep.core.wall_time import DAY, HOUR, wall_seconds
from weirkeep.monitoring.days import HourlyCounts, midnight
from weirkeep.monitoring.history import LOADS, load_points, save_loads
from weirkeep.monitoring.memory import APPENDED, MOVED
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.probes.loads import CLOCK_SLACK, LoadProbe, any_row, any_row_before, counted_rows, row_count
from weirkeep.monitoring.probes.survey import Progress, Survey
from weirkeep.monitoring.stored import change_monitors
from weirkeep.store.leases import Lease
from weirkeep.warehouse import trees
from weirkeep.warehouse.base import Row
from weirkeep.warehouse.batches import Query, run_queries
from weirkeep.warehouse.times import TimeColumn

MOST_DAYS = 3660
_TABLE_DAYS_AT_A_TIME = 10_000
_DAYS_TO_TELL_A_SHAPE = 14


@dataclass(frozen=True)
class DayRange:
    """Days in each table's own zone. Without `last`, the range is that table's today and the `days` before it."""

    days: int
    last: date | None = None

    def within(self, today: date) -> tuple[date, date]:
        last = self.last or today
        return last - timedelta(days=self.days), min(last, today)


@dataclass(frozen=True)
class Backfilled:
    table: TableName
    # "rows" if it has load history, "totals" if it can only be learned from scan to scan, or "error".
    outcome: str
    note: str = ""
    days_with_rows: int = 0
    rows: int = 0


def backfill(
    lease: Lease, survey: Survey, monitors: Sequence[Monitor], span: DayRange, on_progress: Progress
) -> list[Backfilled]:
    """Writes as it goes, a few tables at a time, so that memory stays flat and an interruption loses little."""
    size = max(1, _TABLE_DAYS_AT_A_TIME // (span.days + 1))
    results = []
    for some in batched(monitors, size):
        results += _backfill_some(lease, survey, some, span, on_progress)
    return sorted(results, key=lambda result: result.table)


def _backfill_some(
    lease: Lease, survey: Survey, monitors: Sequence[Monitor], span: DayRange, on_progress: Progress
) -> list[Backfilled]:
    results, timed = [], []
    counted = _with_first_counts(survey, monitors)
    monitors = [counted.get(monitor.id, monitor) for monitor in monitors]
    for monitor in monitors:
        if monitor.name not in survey.catalog:
            results.append(Backfilled(monitor.name, "error", "The table does not exist."))
        elif problem := survey.catalog[monitor.name].problem:
            results.append(Backfilled(monitor.name, "error", problem))
        elif time := survey.time_column(monitor):
            timed.append((monitor, *_probe(survey, monitor, time, span)))
        else:
            results.append(Backfilled(monitor.name, "totals", "It has no timestamp."))
    on_progress(len(results))
    answers = run_queries(survey.warehouse, [query for _, _, query in timed], on_progress)

    loads = {}
    changes: dict[int, dict[str, object]] = {m.id: {"memory": m.memory.to_json()} for m in counted.values()}
    for (monitor, probe, _), answer in zip(timed, answers, strict=True):
        if isinstance(answer, WeirkeepError):
            results.append(Backfilled(monitor.name, "error", str(answer)))
            continue
        first, last = span.within(survey.today(monitor))
        loads[monitor.id] = days = probe.tally(answer, first, last).days
        memory = monitor.memory
        if last == survey.today(monitor) and len(days) > _DAYS_TO_TELL_A_SHAPE:
            memory = replace(memory, backfill_hint=_hint(survey, monitor, days, answer))
        changes[monitor.id] = {"memory": memory.to_json(), "learned": None, "backfilled_at": survey.now}
        results.append(_summary(replace(monitor, memory=memory), days))
    loads |= _with_purged_days(lease, survey, monitors, loads)
    with lease.write() as transaction:
        moving = {m.id for m in monitors if m.memory.timestamps_move and MOVED in m.memory.changes}
        save_loads(transaction, loads, moving=moving)
        change_monitors(transaction, changes)
    return results


def _with_first_counts(survey: Survey, monitors: Sequence[Monitor]) -> dict[int, Monitor]:
    """Counts the tables in which no scan has seen rows, so that the first scan can tell if they have lost any."""
    readable = (m for m in monitors if m.name in survey.catalog and not survey.catalog[m.name].problem)
    unseen = [monitor for monitor in readable if not any(rows for _, rows in monitor.memory.totals)]
    estimates = [_estimate_if_large(survey, monitor) for monitor in unseen]
    selects = [
        partial(any_row if estimate else row_count, survey.warehouse, monitor.name)
        for monitor, estimate in zip(unseen, estimates, strict=True)
    ]
    return {
        monitor.id: replace(monitor, memory=monitor.memory.after_count(estimate or rows))
        for monitor, estimate, rows in zip(unseen, estimates, _counts(survey, unseen, selects), strict=True)
        if rows
    }


def _estimate_if_large(survey: Survey, monitor: Monitor) -> int:
    estimate = survey.statistics(monitor).estimated_rows or 0
    return estimate if estimate >= survey.warehouse.limits.large_table_rows else 0


def _counts(
    survey: Survey, monitors: Sequence[Monitor], selects: Sequence[Callable[[trees.Tree], exp.Select]]
) -> list[int]:
    """0 where the table cannot be read."""

    def query(monitor: Monitor, select: Callable[[trees.Tree], exp.Select]) -> Query:
        return Query(lambda label: [select(label)], survey.size(monitor))

    answers = run_queries(survey.warehouse, list(map(query, monitors, selects)), lambda _: None)
    return [0 if isinstance(answer, WeirkeepError) else counted_rows(answer) for answer in answers]


def _with_purged_days(
    lease: Lease, survey: Survey, monitors: Sequence[Monitor], loads: Mapping[int, HourlyCounts]
) -> dict[int, HourlyCounts]:
    """What is stored from before a table's oldest row stays: retention has removed those rows, but they did come."""
    kept, doubtful, selects = {}, [], []
    if not (every_day := sorted(map(date.fromisoformat, {day for days in loads.values() for day in days}))):
        return {}
    with lease.store.read() as transaction:
        history = load_points(transaction, list(loads), every_day[0], every_day[-1], LOADS)
    for monitor in monitors:
        if not (days := loads.get(monitor.id)) or not (time := survey.time_column(monitor)):
            continue
        stored = {old.day.isoformat(): old.detail for old in history.get((monitor.id, LOADS), [])}
        kept[monitor.id] = _stored_until_first_row(days, stored)
        if kept[monitor.id] != days:
            doubtful.append(monitor)
            first = midnight(date.fromisoformat(min(days)), time.zone)
            selects.append(partial(any_row_before, time, first, monitor.name))
    older_rows = _counts(survey, doubtful, selects)
    return {monitor.id: kept[monitor.id] for monitor, older in zip(doubtful, older_rows, strict=True) if not older}


def _stored_until_first_row(days: HourlyCounts, stored: HourlyCounts) -> HourlyCounts:
    kept = dict(days)
    for day, hours in days.items():
        purged = next((hour for hour, rows in enumerate(hours) if rows), 24)
        kept[day] = stored.get(day, hours)[:purged] + hours[purged:]
        if any(hours):
            break
    return kept


def _probe(survey: Survey, monitor: Monitor, time: TimeColumn, span: DayRange) -> tuple[LoadProbe, Query]:
    first, last = span.within(survey.today(monitor))
    end = midnight(last + timedelta(days=1), time.zone)
    # The range includes its end, and the tally leaves out what falls on the next day.
    probe = survey.load_probe(time, midnight(first, time.zone), min(end, survey.now + CLOCK_SLACK))
    rewritten = _rewritten_rows(survey, monitor, time)
    size = survey.statistics(monitor).estimated_rows or 0
    return probe, Query(lambda label: probe.within_range(monitor.name, label, rewritten.copy()), size)


def _rewritten_rows(survey: Survey, monitor: Monitor, time: TimeColumn) -> trees.Tree:
    """Counts the rows that were last changed on a later day than they were created."""
    created = creation_timestamp(survey.catalog[monitor.name])
    if created is None or meaning_of(time.column.name) is not TimeMeaning.UPDATED:
        return trees.number(0)
    born = TimeColumn(time.warehouse, created, time.zone).seconds
    later = trees.compare(exp.GT, time.seconds, trees.compare(exp.Add, born, trees.number(DAY)))
    return exp.Count(this=trees.case((later, trees.number(1))))


def _hint(survey: Survey, monitor: Monitor, days: HourlyCounts, answer: Sequence[Row]) -> str:
    """What the shape of the history says about how the table is written, until scans have seen for themselves."""
    totals = [sum(hours) for hours in days.values()]
    loaded = [total for total in totals if total]
    meaning = meaning_of(monitor.timestamp_column or "")
    if not loaded or meaning is TimeMeaning.EVENT:
        return APPENDED if loaded else ""
    if len(loaded) == 1 or sum(row[4] for row in answer) > 0.2 * sum(loaded):
        return MOVED
    part_of_today = max(wall_seconds(survey.now, survey.zone(monitor)) % DAY, HOUR) / DAY
    return MOVED if meaning is TimeMeaning.UPDATED and _piles_up(totals, part_of_today) else APPENDED


def _piles_up(totals: list[int], part_of_today: float) -> bool:
    """Updates keep moving rows to the present, so the latest days outweigh all that came a week or more before."""
    earlier = sorted(totals[:-7])
    busy_day = max(earlier[int(0.9 * len(earlier))], 1)
    today, yesterday = totals[-1], totals[-2]
    return today > 2 * busy_day or (yesterday > 1.5 * busy_day and today / part_of_today > 1.5 * busy_day)


def _summary(monitor: Monitor, days: HourlyCounts) -> Backfilled:
    totals = [sum(hours) for hours in days.values()]
    note = "" if monitor.has_load_history else "It looks rebuilt in full or updated in place."
    return Backfilled(monitor.name, "totals" if note else "rows", note, sum(map(bool, totals)), sum(totals))
