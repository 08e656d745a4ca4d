"""Monitors together with what `weirkeep.yaml` and dbt declare about them."""

from collections.abc import Collection
from dataclasses import replace

from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage.annotations import declared_slas
from weirkeep.catalog.patterns import named_by, plain_name
from weirkeep.core.records import Finding
from weirkeep.core.refs import TableName
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.stored import load_monitors, monitored_names
from weirkeep.store.database import Transaction


def declared_monitors(
    project: Project,
    transaction: Transaction,
    connection: Connection,
    *,
    with_state: bool = False,
    only: Collection[TableName] | None = None,
) -> list[Monitor]:
    """Asks no warehouse. Whatever scans or judges monitors loads them here, with state."""
    monitors = load_monitors(transaction, connection, with_state=with_state, only=only)
    if slas := declared_slas(transaction, connection):
        monitors = [replace(m, declared_sla_minutes=slas[m.name]) if m.name in slas else m for m in monitors]
    if not project.settings.checks:
        return monitors
    from weirkeep.monitoring.columns.declared import with_declarations

    watched = None if only is None else _candidates(project, transaction, connection)
    return with_declarations(monitors, project.settings.checks, watched)


def declared_names(project: Project, transaction: Transaction, connection: Connection) -> set[TableName]:
    """The watched tables that `checks` names."""
    watched = _candidates(project, transaction, connection)
    return {name for pattern in _patterns(project, connection) for name in named_by(pattern, watched)}


def declaration_errors(project: Project, name: str | None = None) -> list[Finding]:
    """For names in `checks` that refer to nothing. They belong to no watched table, so they are never stored."""
    if not project.settings.checks or not (connections := project.connections()):
        return []
    from weirkeep.monitoring.columns.declared import stray_declarations

    with project.store.read() as transaction:
        watched = {each.name: _candidates(project, transaction, each) for each in connections}
        monitors = [
            monitor
            for each in connections
            for monitor in load_monitors(
                transaction, each, with_state=False, only=declared_names(project, transaction, each)
            )
        ]
    names = sorted(watched, key=lambda other: other != name)
    found = stray_declarations(project.settings.checks, monitors, {n: watched[n] for n in names}, project.clock())
    return [error for error in found if name is None or error.subject.path[0] not in names[1:]]


def _patterns(project: Project, connection: Connection) -> set[str]:
    entries = [entry for entry in project.settings.checks if entry.connection in (None, connection.name)]
    return {pattern for entry in entries for pattern in entry.tables}


def _candidates(project: Project, transaction: Transaction, connection: Connection) -> set[TableName]:
    """The watched tables that `checks` could mean: all of them, unless it names each table exactly."""
    if not (patterns := _patterns(project, connection)):
        return set()
    exact = monitored_names(transaction, connection, {name for name in map(plain_name, patterns) if name})
    return exact if len(exact) == len(patterns) else monitored_names(transaction, connection)
