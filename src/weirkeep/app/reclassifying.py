"""Classifies a warehouse's tables afresh, and brings the watched ones in line with what is found."""

from typing import Any

from weirkeep.app.catalog_reading import read_catalog, watched_names
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.snapshot import load_catalog
from weirkeep.core.actors import Access, Actor, require
from weirkeep.discovery import proposals, rules
from weirkeep.discovery.report import DiscoveryReport
from weirkeep.monitoring.enrolment import apply_changes
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.stored import load_monitors
from weirkeep.store.database import Transaction
from weirkeep.warehouse.structure import Catalog


def adopt_classification(project: Project, actor: Actor, name: str) -> tuple[list[Monitor], int]:
    """Brings the watched tables in line with the stored report. Returns them, and how many changed. Enrols nothing."""
    require(actor, Access.EDITOR, "change how tables are watched")
    connection = project.connection(name)
    with project.lease(connection) as lease, lease.write() as transaction:
        changed = follow_report(transaction, connection)
        return load_monitors(transaction, connection, with_state=False), len(changed)


def follow_report(transaction: Transaction, connection: Connection) -> list[Monitor]:
    report, catalog = proposals.load_report(transaction, connection), load_catalog(transaction, connection)
    proposed = {proposal.name: proposal for proposal in (report.proposals if report else ()) if not proposal.skip}
    changes = []
    for monitor in load_monitors(transaction, connection):
        if not (proposal := proposed.get(monitor.name)) or not (table := catalog.get(monitor.name)):
            continue
        fields: dict[str, Any] = {"role": proposal.role.value, "suggested_sla_minutes": proposal.suggested_sla_minutes}
        # A column that works keeps its history, and one that went missing may come back until that is accepted.
        in_baseline = any(column.name == monitor.timestamp_column for column in monitor.baseline_columns)
        if not (monitor.timestamp_pinned or in_baseline or table.column(monitor.timestamp_column)):
            fields["timestamp_column"] = proposal.timestamp_column
        changes.append((monitor, fields))
    return apply_changes(transaction, changes)


def look_again(project: Project, connection: Connection) -> tuple[Catalog, DiscoveryReport]:
    """The warehouse as it is now, classified without a model. Stores nothing."""
    with project.warehouse(connection) as warehouse:
        watched = watched_names(project, connection)
        catalog = read_catalog(project, warehouse, connection.scope, watched)
    with project.store.read() as transaction:
        found = proposals.keep_model_answers(rules.classify(catalog), proposals.load_report(transaction, connection))
    return catalog, proposals.as_report(connection, found, project.clock())
