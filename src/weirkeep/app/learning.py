"""Teach monitors: from the tables' own past, and from what people say about alarms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from weirkeep.app.declarations import declared_monitors
from weirkeep.app.project import Project
from weirkeep.app.scanning import reevaluate, select_monitors, watched_connections
from weirkeep.catalog.connections import Connection
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError, InvalidInputError, NotFoundError
from weirkeep.core.records import Finding, Status
from weirkeep.core.wording import counted
from weirkeep.monitoring import backfill as backfills
from weirkeep.monitoring.backfill import Backfilled, DayRange
from weirkeep.monitoring.days import day_start
from weirkeep.monitoring.detector import Mark
from weirkeep.monitoring.history import LOADS, load_points
from weirkeep.monitoring.marks import StoredMark, forget_marks, save_marks
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.probes.survey import Survey, refuse_blank_catalog
from weirkeep.monitoring.stored import change_monitors, load_monitors
from weirkeep.runtime.findings import current_findings
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease

_SET_BY_PEOPLE = ("person", "dbt")


@dataclass(frozen=True)
class Marked:
    marks: int
    # The table's checks, judged again.
    findings: list[Finding]


def backfill(
    project: Project, actor: Actor, name: str, span: DayRange, patterns: Sequence[str] = (), *, only_new: bool = False
) -> list[Backfilled]:
    """Replaces the stored days in the range, and relearns. `only_new` leaves out tables that have had a backfill."""
    require(actor, Access.EDITOR, "backfill history")
    check_span(span)
    [connection] = watched_connections(project, name)
    with project.lease(connection) as lease:
        with project.store.read() as transaction:
            watched = load_monitors(transaction, connection)
        chosen = select_monitors(project, connection, patterns) if patterns else watched
        monitors = [monitor for monitor in chosen if not (only_new and monitor.backfilled_at)]
        with (
            project.warehouse(connection) as warehouse,
            project.reporter.progress(f"Reading the history of {name}", len(monitors)) as advance,
        ):
            survey = Survey.take(warehouse, connection, project.clock())
            refuse_blank_catalog(survey.catalog, watched)
            results = backfills.backfill(lease, survey, monitors, span, advance)
            results = _with_columns(project, lease, connection, survey, span, results)
        reevaluate(project, actor, lease, connection, {monitor.name for monitor in monitors})
    return results


def check_span(span: DayRange) -> None:
    if not 0 <= span.days <= backfills.MOST_DAYS:
        cause = f"A backfill covers at most {backfills.MOST_DAYS:,} days."
        raise InvalidInputError(cause, "Ask for fewer.", field="days")


def mark(
    project: Project,
    actor: Actor,
    name: str,
    table: str,
    kind: Mark | None,
    *,
    check: str | None = None,
    column: str | None = None,
    day: date | None = None,
) -> Marked:
    """Marks the table's current alarms, or its loads on an earlier `day`. No `kind` takes all its marks back."""
    require(actor, Access.EDITOR, "mark an alarm")
    connection = project.connection(name)
    with project.lease(connection) as lease:
        monitor, *others = select_monitors(project, connection, [table])
        if others:
            raise InvalidInputError(f"'{table}' matches {len(others) + 1} tables.", "Mark one table at a time.")
        with lease.write() as transaction:
            if kind is None:
                count = forget_marks(transaction, monitor.id)
            else:
                current = [stored.finding for stored in current_findings(transaction, connection.ref)]
                points = [_loads_on(transaction, monitor, day)] if day else _alarms(monitor, current, check, column)
                given = [StoredMark(*point[:2], kind, point[2], project.clock(), actor.name) for point in points]
                save_marks(transaction, monitor.id, given)
                count = len(given)
            said = f"{counted(count, 'mark')}: {kind or 'taken back'}."
            project.audit(transaction, actor, "table.marked", monitor.ref, said)
            change_monitors(transaction, {monitor.id: {"learned": None, "column_norms": None}})
        return Marked(count, reevaluate(project, actor, lease, connection, {monitor.name}))


def is_markable(finding: Finding) -> bool:
    """Whether it is an alarm on something learned, and not on what a person set."""
    details = finding.details
    return finding.status is Status.FAIL and "metric" in details and details.get("sla_source") not in _SET_BY_PEOPLE


def _with_columns(
    project: Project, lease: Lease, connection: Connection, survey: Survey, span: DayRange, results: list[Backfilled]
) -> list[Backfilled]:
    """After the loads, which tell whether a table's rows hold any history."""
    names = {result.table for result in results if result.outcome == "rows"}
    with project.store.read() as transaction:
        watched = declared_monitors(project, transaction, connection, with_state=True)
    if not (monitors := [monitor for monitor in watched if monitor.name in names and monitor.checks_columns]):
        return results
    from weirkeep.monitoring.columns.backfill import backfill_columns

    with project.reporter.progress(f"Reading the history of columns in {connection.name}"):
        errors = backfill_columns(lease, survey, monitors, span.within)
    return [replace(r, outcome="error", note=errors[r.table]) if r.table in errors else r for r in results]


def _loads_on(transaction: Transaction, monitor: Monitor, day: date) -> tuple[str, float, float | None]:
    for [point] in load_points(transaction, [monitor.id], day, day, LOADS).values():
        return LOADS, day_start(day), point.value
    raise NotFoundError(f"{monitor.name} has no load history for {day}.", "`weirkeep history` shows the days it has.")


def _alarms(
    monitor: Monitor, current: Sequence[Finding], check: str | None, column: str | None
) -> list[tuple[str, float, float | None]]:
    failing = [
        finding
        for finding in current
        if finding.status is Status.FAIL
        and finding.subject.table_name == monitor.name
        and check in (None, finding.check)
        and column in (None, finding.subject.column_name)
    ]
    if not failing:
        fix = "`weirkeep status` shows what is failing; --day marks the loads of an earlier day."
        raise NotFoundError(f"{monitor.name} has no such alarm now.", fix)
    learned = [finding.details for finding in failing if is_markable(finding)]
    if not learned:
        raise ConflictError(
            f"What fails on {monitor.name} was set by a person, not learned: {', '.join(f.check for f in failing)}.",
            "Change an SLA with `weirkeep table set`, a baseline with `weirkeep accept`, a rule in weirkeep.yaml.",
        )
    return [(details["metric"], details["period"], details["value"]) for details in learned]
