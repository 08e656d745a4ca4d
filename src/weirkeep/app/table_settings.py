"""Change how tables are watched."""

from collections.abc import Mapping, Sequence
from typing import Any

from weirkeep.app.enrolment import Enrolment, described, validated, warnings_about
from weirkeep.app.project import Project
from weirkeep.app.reclassifying import look_again
from weirkeep.app.scanning import reevaluate, select_monitors
from weirkeep.catalog.time_columns import can_hold_time
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.refs import TableName
from weirkeep.core.wording import listed
from weirkeep.monitoring.enrolment import apply_changes
from weirkeep.monitoring.monitor import (
    FRESHNESS,
    Monitor,
    valid_checks,
)
from weirkeep.warehouse.structure import Table

# As the value of `timestamp_column` in a change: let discovery pick the column again.
DISCOVERED = "\0discovered"


def configure(
    project: Project, actor: Actor, name: str, patterns: Sequence[str], fields: Mapping[str, Any]
) -> Enrolment:
    """`fields` may also set `timestamp_column`, `timezone` and `volume_basis`. None takes a person's choice back."""
    require(actor, Access.EDITOR, "change how tables are watched")
    if not fields:
        raise InvalidInputError("Nothing to change.", "See `weirkeep table set --help`.")
    connection, fields = project.connection(name), validated(fields)
    with project.lease(connection) as lease:
        monitors = select_monitors(project, connection, patterns)
        changes = [(monitor, fields) for monitor in monitors]
        if "timestamp_column" in fields:
            catalog, report = look_again(project, connection)
            proposed = {proposal.name: proposal.timestamp_column for proposal in report.proposals}
            changes = [(m, _with_timestamp(m, fields, catalog.get(m.name), proposed.get(m.name))) for m in monitors]
        _refuse_rows_without_timestamp(changes)
        with lease.write() as transaction:
            if changed := apply_changes(transaction, changes):
                said = described("Changed", [monitor.name for monitor in changed], changes[0][1])
                project.audit(transaction, actor, "table.changed", connection.ref, said)
        reevaluate(project, actor, lease, connection, {monitor.name for monitor in changed})
        monitors = select_monitors(project, connection, patterns)
    return Enrolment(monitors, 0, warnings_about(connection, monitors, {}))


def _refuse_rows_without_timestamp(changes: Sequence[tuple[Monitor, Mapping[str, Any]]]) -> None:
    for monitor, fields in changes:
        if fields.get("volume_basis") == "rows" and not fields.get("timestamp_column", monitor.timestamp_column):
            fix = "Choose one with --timestamp COLUMN, or use --volume-by totals."
            raise InvalidInputError(
                f"{monitor.name} has no timestamp to count each day's rows by.", fix, field="volume_by"
            )


def _with_timestamp(
    monitor: Monitor, fields: Mapping[str, Any], table: Table | None, proposed: str | None
) -> dict[str, Any]:
    """Freshness comes and goes with the timestamp, unless the same change names the checks."""
    wanted = fields["timestamp_column"]
    column = proposed if wanted == DISCOVERED else wanted and _timestamp_named(wanted, monitor.name, table)
    checks = monitor.checks
    if bool(column) != bool(monitor.timestamp_column):
        checks = valid_checks([*checks, FRESHNESS] if column else [check for check in checks if check != FRESHNESS])
    return {"checks": checks, **fields, "timestamp_column": column, "timestamp_pinned": wanted != DISCOVERED}


def _timestamp_named(wanted: str, name: TableName, table: Table | None) -> str:
    if table is None:
        raise NotFoundError(f"{name} no longer exists.", "Stop watching it with `weirkeep unenroll`.")
    usable = [column.name for column in table.columns if can_hold_time(column)]
    alike = [column for column in table.columns if column.name.casefold() == wanted.casefold()]
    if not (column := table.column(wanted) or next(iter(alike), None)):
        fix = did_you_mean(wanted, usable, f"It has {listed(usable, 20)}.")
        raise NotFoundError(f"{name} has no column '{wanted}'.", fix, field="timestamp_column")
    if not can_hold_time(column):
        fix = "Choose a timestamp, a date, a number that holds an epoch, or ISO 8601 text."
        raise InvalidInputError(
            f"{name}.{column.name} is of type {column.type}, which holds no times.", fix, field="timestamp_column"
        )
    return column.name
