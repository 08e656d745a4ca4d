"""A table's past, with the verdict that each point would have had."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from weirkeep.app.declarations import declared_monitors
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.patterns import plain_name, select_tables
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError, about_field
from weirkeep.core.records import Status
from weirkeep.core.wall_time import DAY, HOUR, wall_clock, wall_seconds
from weirkeep.core.wording import duration, figure
from weirkeep.core.zones import zone_named
from weirkeep.monitoring.columns.profile import Basis, last_profile
from weirkeep.monitoring.days import day_of, day_start
from weirkeep.monitoring.detector import Band, Mark, expect, expect_total, least_early_total
from weirkeep.monitoring.history import DAYS_LEARNED_FROM, LOADS, Point, load_points
from weirkeep.monitoring.marks import StoredMark, load_marks, marks_on
from weirkeep.monitoring.monitor import FRESHNESS, VOLUME, Monitor
from weirkeep.monitoring.sentinels.bands import row_range
from weirkeep.monitoring.sentinels.volume import TOTAL, marks_on_totals
from weirkeep.monitoring.silences import daily_silences
from weirkeep.monitoring.stored import monitored_names

_LONGEST_CADENCE = timedelta(days=40)
_TITLES = {
    LOADS: "rows loaded each day",
    TOTAL: "total rows at each scan",
    FRESHNESS: "longest time without a load each day, counting whole hours",
    "categories": "new and vanished values",
    "min_max": "greatest value, or the least where that is too low",
}


@dataclass(frozen=True)
class Judged:
    # Wall seconds.
    at: float
    value: float
    band: Band | None
    mark: Mark | None

    @property
    def alarm(self) -> bool:
        return self.band is not None and not self.band.holds(self.value)

    @property
    def status(self) -> Status:
        return Status.LEARNING if not self.band else Status.FAIL if self.alarm and not self.mark else Status.PASS

    @property
    def time(self) -> datetime:
        return wall_clock(self.at)


@dataclass(frozen=True)
class History:
    monitor: Monitor
    metric: str
    points: list[Judged]
    column: str | None = None

    @property
    def title(self) -> str:
        return _TITLES.get(self.metric, self.metric.replace("_", " "))

    def show(self, value: float) -> str:
        if self.metric == FRESHNESS:
            return duration(value) if value else "0"
        if self.metric in (LOADS, TOTAL):
            return f"{value:,.0f}"
        return f"{value:.1%}" if self.metric.endswith("_rate") else figure(value)

    def show_band(self, band: Band) -> str:
        if self.metric == FRESHNESS:
            return f"up to {duration(band.high)}"
        return row_range(band) if self.metric in (LOADS, TOTAL) else f"{self.show(band.low)} to {self.show(band.high)}"


def table_history(project: Project, actor: Actor, name: str | None, table: str, days: int) -> History:
    """Rows on each complete day, or the total at each remembered scan for a table that has no load history."""
    require(actor, Access.VIEWER, "see a table's history")
    connection, monitor = find_monitor(project, name, table)
    now = _wall_now(project, connection, monitor)
    since, yesterday = now - (days + 1) * DAY, day_of(now - DAY)
    with project.store.read() as transaction:
        marks = load_marks(transaction, connection).get(monitor.id, [])
        first = day_of(since) - timedelta(days=DAYS_LEARNED_FROM)
        loads = load_points(transaction, [monitor.id], first, yesterday, LOADS).get((monitor.id, LOADS), [])
    if monitor.has_load_history:
        return History(monitor, LOADS, _judged_loads(loads, marks, since))
    return History(monitor, TOTAL, _judged_totals(monitor.memory.totals, marks, since))


def column_history(
    project: Project, actor: Actor, name: str | None, table: str, column: str, metric: str | None, days: int
) -> History:
    """One metric of one column on each complete day. Without `metric`, its null rate."""
    from weirkeep.monitoring.columns.replay import find_series, replay

    require(actor, Access.VIEWER, "see a table's history")
    connection, monitor = find_monitor(project, name, table)
    profile, series, check = find_series(monitor, column, metric)
    first, stored_as = profile.today - timedelta(days=days), profile.metric(series)
    last = profile.today - timedelta(days=profile.basis is Basis.NEW_ROWS)
    with project.store.read() as transaction:
        marks = load_marks(transaction, connection).get(monitor.id, [])
        found = load_points(transaction, [monitor.id], first - timedelta(days=DAYS_LEARNED_FROM), last, stored_as)
    marked = marks_on(stored_as, marks)
    replayed = replay(profile, series, check, found.get((monitor.id, stored_as), []), marks, first)
    points = [Judged(day_start(day), value, band, marked.get(day_start(day))) for day, value, band in replayed]
    return History(monitor, check, points, ", ".join(series.columns))


def column_metrics(monitor: Monitor) -> list[tuple[str, str]]:
    """Each column and check that has a history."""
    profile = last_profile(monitor)
    every = profile.series if profile else ()
    return list(dict.fromkeys((series.columns[0], check) for series in every for check in series.checks))


def freshness_history(project: Project, actor: Actor, name: str | None, table: str, days: int) -> History:
    """Each day's longest wait for a load, in minutes, against the SLA or the cadence that holds today."""
    require(actor, Access.VIEWER, "see a table's history")
    connection, monitor = find_monitor(project, name, table)
    today = day_of(_wall_now(project, connection, monitor))
    first = today - timedelta(days=days)
    with project.store.read() as transaction:
        marks = marks_on(FRESHNESS, load_marks(transaction, connection).get(monitor.id, []))
        loads = load_points(transaction, [monitor.id], first - _LONGEST_CADENCE, today, LOADS)
    silences = [s for s in daily_silences(monitor, loads.get((monitor.id, LOADS), [])) if s.day >= day_start(first)]
    points = [
        Judged(
            silence.day,
            round(silence.minutes),
            Band(0, 0, round(silence.allowed_minutes), "this table") if silence.allowed_minutes else None,
            next((kind for period, kind in marks.items() if 0 <= silence.began - period < HOUR), None),
        )
        for silence in silences
    ]
    return History(monitor, FRESHNESS, points)


def metric_history(
    project: Project, actor: Actor, name: str | None, table: str, column: str | None, metric: str | None, days: int
) -> History:
    """Of a column if one is named. Otherwise `metric` is volume, which is the default, or freshness."""
    if column:
        return column_history(project, actor, name, table, column, metric, days)
    if metric not in (None, VOLUME, FRESHNESS):
        fix = "A table has volume and freshness. For any other metric, name a column."
        raise InvalidInputError(f"A table has no metric '{metric}'.", fix, field="metric")
    return (freshness_history if metric == FRESHNESS else table_history)(project, actor, name, table, days)


def find_monitor(project: Project, name: str | None, table: str) -> tuple[Connection, Monitor]:
    connections, exact = project.connections(name), plain_name(table)
    with project.store.read() as transaction, about_field("table"):
        # An exact name spares reading all the others.
        found = [(each, exact) for each in connections if exact and monitored_names(transaction, each, [exact])]
        if not found:
            watched = {connection: monitored_names(transaction, connection) for connection in connections}
            known = {each for names in watched.values() for each in names}
            chosen = select_tables([table], known, among="watched table", fix="`weirkeep table list` shows them.")
            found = [(connection, each) for connection, names in watched.items() for each in chosen if each in names]
        if len(found) > 1:
            fix = "Name one table, and put its connection first: weirkeep history NAME TABLE."
            raise InvalidInputError(f"'{table}' matches {len(found)} watched tables.", fix)
        [(connection, wanted)] = found
        for monitor in declared_monitors(project, transaction, connection, with_state=True, only=[wanted]):
            return connection, monitor
        raise NotFoundError(f"{wanted} is no longer watched.")


def _wall_now(project: Project, connection: Connection, monitor: Monitor) -> float:
    zone = monitor.memory.reading.zone if monitor.memory.reading else monitor.timezone or connection.timezone
    return wall_seconds(project.clock(), zone_named(zone or "UTC"))


def _judged_loads(loads: Sequence[Point], marks: Sequence[StoredMark], since: float) -> list[Judged]:
    loads = loads[next((position for position, point in enumerate(loads) if point.value), 0) :]
    times, values = [day_start(point.day) for point in loads], [point.value or 0 for point in loads]
    marked, judged = marks_on(LOADS, marks), []
    for position, at in enumerate(times):
        if at > since:
            past = slice(max(0, position + 1 - DAYS_LEARNED_FROM), position)
            band = expect(times[past], values[past], at, marks=marked, resolution=1, loads=True)
            judged.append(Judged(at, values[position], band, marked.get(at)))
    return judged


def _judged_totals(totals: Sequence[Sequence[float]], marks: Sequence[StoredMark], since: float) -> list[Judged]:
    times, values, marked = [at for at, _ in totals], [rows for _, rows in totals], marks_on(TOTAL, marks)
    learned_from = marks_on_totals(marks)

    def band_at(at: float, rows: float) -> Band | None:
        early = least_early_total(times, values, at, marks=learned_from)
        return expect_total(times, values, at, marks=learned_from) or (early if early and rows < early.low else None)

    return [Judged(at, rows, band_at(at, rows), marked.get(at)) for at, rows in totals if at > since]
