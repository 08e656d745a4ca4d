"""Gets each table's reading at the least cost: from memory if it is unchanged, by index if it is large."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial

from weirkeep.core.errors import WeirkeepError
from weirkeep.core.wall_time import DAY, HOUR, from_wall_seconds
from weirkeep.monitoring.days import HourlyCounts, day_of, day_start, days_from, midnight
from weirkeep.monitoring.history import DAYS_LEARNED_FROM
from weirkeep.monitoring.learning import day_to_recount
from weirkeep.monitoring.memory import wall_newest
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.probes import loads
from weirkeep.monitoring.probes.survey import Progress, Survey
from weirkeep.monitoring.reading import Reading
from weirkeep.warehouse.base import Row
from weirkeep.warehouse.batches import Query, run_queries
from weirkeep.warehouse.structure import TableKind
from weirkeep.warehouse.times import TimeColumn

# A view's cost is unknown, so few share a statement and its time limit.
_ROWS_ASSUMED_IN_A_VIEW = 200_000
_HIDDEN_BY_ROW_SECURITY = (
    "Row-level security hides all of the table's rows from this user.",
    "Add a policy that lets it read them, or give it BYPASSRLS.",
)


@dataclass(frozen=True)
class _Plan:
    query: Query
    interpret: Callable[[list[Row]], Reading]


def take_readings(
    survey: Survey, monitors: Sequence[Monitor], *, full: bool, on_progress: Progress
) -> dict[int, Reading | WeirkeepError]:
    """By monitor id. `full` reads every row of every table, whatever counters and estimates say."""
    readings: dict[int, Reading | WeirkeepError] = {}
    plans = {}
    for monitor in monitors:
        if not full and (known := _unchanged(survey, monitor) or _from_metadata(survey, monitor)):
            readings[monitor.id] = known
        else:
            plans[monitor.id] = _plan(survey, monitor, full=full)
    on_progress(len(readings))
    answers = run_queries(survey.warehouse, [plan.query for plan in plans.values()], on_progress)
    for (monitor_id, plan), answer in zip(plans.items(), answers, strict=True):
        readings[monitor_id] = answer if isinstance(answer, WeirkeepError) else plan.interpret(answer)
    hidden = (monitor for monitor in monitors if _all_hidden(survey, monitor, readings[monitor.id]))
    return readings | {monitor.id: WeirkeepError(*_HIDDEN_BY_ROW_SECURITY) for monitor in hidden}


def _all_hidden(survey: Survey, monitor: Monitor, reading: Reading | WeirkeepError) -> bool:
    known = survey.statistics(monitor)
    return known.row_security and bool(known.estimated_rows) and isinstance(reading, Reading) and not reading.row_count


def _day_to_recount(monitor: Monitor, *, full: bool = False) -> date:
    """`date.max` if there is none."""
    return (monitor.has_load_history and day_to_recount(monitor.learned, even_if_normal=full)) or date.max


def _first_day(survey: Survey, monitor: Monitor) -> date:
    """Back to the day before the last scan, so that lapsed scans leave no hole and late rows are counted."""
    today, memory = survey.today(monitor), monitor.memory
    if not memory.reading:
        return today - timedelta(days=2)
    last_open = day_of(memory.seen_at - DAY - memory.delay.after_midnight)
    return min(max(last_open, today - timedelta(days=DAYS_LEARNED_FROM)), today - timedelta(days=1))


def _comparable(survey: Survey, monitor: Monitor) -> Reading | None:
    """The last reading, if it was taken in the same way and its full read is recent enough to build on."""
    reading, time = monitor.memory.reading, survey.time_column(monitor)
    if not reading or (reading.column, reading.zone) != (time and time.column.name, str(survey.zone(monitor))):
        return None
    age = survey.now.timestamp() - reading.read_at
    return reading if 0 <= age < survey.warehouse.limits.full_read_hours * HOUR else None


def _unchanged(survey: Survey, monitor: Monitor) -> Reading | None:
    token = survey.statistics(monitor).change_token
    if token is None or token != monitor.memory.change_token or not (reading := _comparable(survey, monitor)):
        return None
    # Rows from the future come into the present without any write.
    if reading.future_rows:
        return None
    if not reading.days:
        return reading
    first = max(min(_first_day(survey, monitor), _day_to_recount(monitor)), date.fromisoformat(min(reading.days)))
    days = (day.isoformat() for day in days_from(first, survey.today(monitor)))
    return replace(reading, days={day: reading.days.get(day, [0] * 24) for day in days})


def _from_metadata(survey: Survey, monitor: Monitor) -> Reading | None:
    known = survey.statistics(monitor)
    if known.estimate_is_exact and known.estimated_rows is not None and not survey.time_column(monitor):
        return Reading(known.estimated_rows, str(survey.zone(monitor)), survey.now.timestamp())
    return None


def _plan(survey: Survey, monitor: Monitor, *, full: bool) -> _Plan:
    known, time, table = survey.statistics(monitor), survey.time_column(monitor), survey.catalog[monitor.name]
    blank = Reading(0, str(survey.zone(monitor)), survey.now.timestamp())
    size = known.estimated_rows or (_ROWS_ASSUMED_IN_A_VIEW if table.kind is TableKind.VIEW else 0)
    large = not full and (known.estimated_rows or 0) >= survey.warehouse.limits.large_table_rows
    indexed = time and time.typed and (known.indexed is None or time.column.name in known.indexed)
    if time is None:
        count = loads.any_row if large else loads.row_count
        plan = _Plan(
            Query(lambda label: [count(survey.warehouse, monitor.name, label)], 0 if large else size),
            lambda answer: replace(blank, row_count=loads.counted_rows(answer)),
        )
    else:
        plan = _timed_plan(survey, monitor, time, blank, by_index=bool(large and indexed), size=size, full=full)
    query = replace(plan.query, alone=monitor.memory.last_read_failed or table.problem is not None)
    if not large or (time and not indexed):
        return _Plan(query, plan.interpret)

    def with_estimate(answer: list[Row]) -> Reading:
        reading = plan.interpret(answer)
        return replace(reading, row_count=size, estimated=not known.estimate_is_exact) if reading.row_count else reading

    return _Plan(query, with_estimate)


def _timed_plan(
    survey: Survey, monitor: Monitor, time: TimeColumn, blank: Reading, *, by_index: bool, size: int, full: bool
) -> _Plan:
    usual, recount, today = _first_day(survey, monitor), _day_to_recount(monitor, full=full), survey.today(monitor)
    first = min(usual, recount)
    earlier, watermark = _resume_point(survey, monitor, first) if by_index and recount >= usual else (None, 0.0)
    since = from_wall_seconds(watermark, time.zone) if earlier else midnight(first, time.zone)
    probe = survey.load_probe(time, since, survey.now + loads.CLOCK_SLACK)

    def interpret(answer: list[Row]) -> Reading:
        tally = probe.tally(answer, first, today)
        days = _without_purged(tally.days, usual) if first < usual else tally.days
        return replace(
            blank,
            row_count=tally.rows,
            read_at=earlier.read_at if earlier else blank.read_at,
            column=time.column.name,
            newest=tally.newest,
            by_day=tally.by_day,
            future_rows=tally.future_rows,
            timeless_rows=tally.timeless_rows,
            days=_spliced(earlier.days, days, watermark) if earlier and tally.rows else days,
        )

    selects = partial(probe.by_index if by_index else probe.whole_table, monitor.name)
    return _Plan(Query(selects, size), interpret)


def _without_purged(days: HourlyCounts, usual_first: date) -> HourlyCounts:
    """A recounted day that has no rows left keeps its stored count, since retention may have removed them."""
    start = min([usual_first.isoformat(), *(day for day, hours in days.items() if any(hours))])
    return {day: hours for day, hours in days.items() if day >= start}


def _resume_point(survey: Survey, monitor: Monitor, first: date) -> tuple[Reading | None, float]:
    """A large table is counted only from an hour before its newest known row, but in full at each day's first scan."""
    reading = _comparable(survey, monitor)
    newest = reading and wall_newest(reading)
    if not reading or not newest or reading.by_day or day_of(monitor.memory.seen_at) != survey.today(monitor):
        return None, 0
    return reading, max((newest // HOUR - 1) * HOUR, day_start(first))


def _spliced(earlier: HourlyCounts, later: HourlyCounts, watermark: float) -> HourlyCounts:
    spliced = {}
    for day, hours in later.items():
        kept = min(max(int(watermark - day_start(date.fromisoformat(day))) // HOUR, 0), 24)
        if kept and day not in earlier:
            continue
        spliced[day] = earlier.get(day, [])[:kept] + hours[kept:]
    return spliced
