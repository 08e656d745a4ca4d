"""Classify a warehouse's tables, and keep track of what is new."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from weirkeep.app.catalog_reading import in_view, read_catalog, watched_names, whole_catalog
from weirkeep.app.lineage_refresh import refresh_lineage
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage.graph import TableGraph, load_graph
from weirkeep.catalog.patterns import select_tables
from weirkeep.catalog.snapshot import load_catalog, save_catalog
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import NotFoundError
from weirkeep.core.refs import TableName
from weirkeep.core.wording import counted, listed
from weirkeep.discovery import proposals, rules
from weirkeep.discovery.report import Classification, DiscoveryReport, TableDelta, TableProposal
from weirkeep.runtime.audit import Entry, record
from weirkeep.store.database import Transaction
from weirkeep.warehouse.base import Warehouse
from weirkeep.warehouse.structure import Catalog

if TYPE_CHECKING:
    from openai import OpenAI


def discover(project: Project, actor: Actor, name: str, *, use_model: bool = True) -> DiscoveryReport:
    require(actor, Access.EDITOR, "discover tables")
    connection = project.connection(name)
    watched, graph = watched_names(project, connection), partial(_stored_graph, project, connection)
    with project.warehouse(connection) as warehouse:
        everything = whole_catalog(project, warehouse, watched)
        refresh_lineage(project, connection, warehouse, everything)
        catalog = in_view(everything, connection.scope, watched)
        found = classify(project, name, warehouse, catalog, connection.timezone, graph, use_model=use_model)
    report = proposals.as_report(connection, found, project.clock())
    with project.store.write() as transaction:
        save_catalog(transaction, connection, catalog, report.generated_at)
        proposals.save_report(transaction, report, shown=True)
        _announce(project, transaction, actor, connection)
    return report


def rediscover(project: Project, actor: Actor, name: str) -> list[TableDelta]:
    """Asks no model."""
    refresh_catalog(project, actor, name)
    store_classification(project, actor, name, classify_stored_catalog(project, actor, name))
    return stored_deltas(project, actor, name)


def refresh_catalog(project: Project, actor: Actor, name: str) -> Catalog:
    require(actor, Access.EDITOR, "discover tables")
    connection = project.connection(name)
    with project.warehouse(connection) as warehouse:
        catalog = read_catalog(project, warehouse, connection.scope, watched_names(project, connection))
    with project.store.write() as transaction:
        save_catalog(transaction, connection, catalog, project.clock())
    return catalog


def classify_stored_catalog(project: Project, actor: Actor, name: str) -> Classification:
    require(actor, Access.EDITOR, "discover tables")
    return rules.classify(_stored_catalog(project, project.connection(name)))


def review_with_model(
    project: Project, actor: Actor, name: str, by_rules: Classification, client: "OpenAI"
) -> Classification:
    from weirkeep.app.investigation import ask_model

    require(actor, Access.EDITOR, "discover tables")
    connection = project.connection(name)
    with project.warehouse(connection) as warehouse:
        catalog = _stored_catalog(project, connection)

        def graph() -> TableGraph:
            # The `lineage` asset may run after this step, or not at all.
            refresh_lineage(project, connection, warehouse, whole_catalog(project, warehouse, catalog))
            return _stored_graph(project, connection)

        return ask_model(project, name, warehouse, catalog, connection.timezone, graph, by_rules, client)


def store_classification(project: Project, actor: Actor, name: str, found: Classification) -> DiscoveryReport:
    """For reports that nobody is waiting for: their new tables stay news until a person answers for them."""
    require(actor, Access.EDITOR, "discover tables")
    connection = project.connection(name)
    with project.store.write() as transaction:
        if found.method == "rules":
            found = proposals.keep_model_answers(found, proposals.load_report(transaction, connection))
        report = proposals.as_report(connection, found, project.clock())
        proposals.save_report(transaction, report, shown=False)
        _announce(project, transaction, actor, connection)
    return report


def stored_report(project: Project, actor: Actor, name: str) -> DiscoveryReport:
    require(actor, Access.VIEWER, "see what discovery found")
    connection = project.connection(name)
    with project.store.read() as transaction:
        if not (report := proposals.load_report(transaction, connection)):
            raise _undiscovered(name)
    return report


def stored_outline(project: Project, actor: Actor, name: str) -> tuple[DiscoveryReport, list[proposals.Outline]]:
    """The report without its proposals, and each of them in brief. Far cheaper than the whole."""
    require(actor, Access.VIEWER, "see what discovery found")
    connection = project.connection(name)
    with project.store.read() as transaction:
        if not (report := proposals.load_report(transaction, connection, only=[])):
            raise _undiscovered(name)
        every = proposals.load_outlines(transaction, connection)
    return report.model_copy(update={"total_tables": len(every)}), every


def stored_proposals(project: Project, actor: Actor, name: str, tables: Sequence[TableName]) -> list[TableProposal]:
    """In the order of `tables`."""
    require(actor, Access.VIEWER, "see what discovery found")
    connection = project.connection(name)
    with project.store.read() as transaction:
        report = proposals.load_report(transaction, connection, only=tables)
    found = {proposal.name: proposal for proposal in report.proposals} if report else {}
    return [found[table] for table in tables if table in found]


def stored_deltas(project: Project, actor: Actor, name: str) -> list[TableDelta]:
    require(actor, Access.VIEWER, "see new and dropped tables")
    connection = project.connection(name)
    with project.store.read() as transaction:
        return proposals.pending_deltas(transaction, connection)


def new_tables(project: Project, actor: Actor, name: str) -> set[TableName]:
    require(actor, Access.VIEWER, "see new tables")
    connection = project.connection(name)
    with project.store.read() as transaction:
        return proposals.new_names(transaction, connection)


def dismiss(project: Project, actor: Actor, name: str, patterns: Sequence[str]) -> list[TableName]:
    """Says that new tables are not to be watched, so that they stop being news."""
    require(actor, Access.EDITOR, "dismiss new tables")
    new = new_tables(project, actor, name)
    names = select_tables(patterns, new, among=f"new table of {name}", fix=f"`weirkeep deltas {name}` lists them.")
    connection = project.connection(name)
    with project.store.write() as transaction:
        proposals.answer_proposals(transaction, connection, names)
        project.audit(transaction, actor, "table.dismissed", connection.ref, f"Dismissed {listed([*map(str, names)])}.")
    return names


def classify(
    project: Project,
    name: str,
    warehouse: Warehouse,
    catalog: Catalog,
    timezone: str | None,
    graph: Callable[[], TableGraph],
    *,
    use_model: bool,
) -> Classification:
    by_rules = rules.classify(catalog)
    if not (use_model and project.settings.model.name):
        return by_rules
    # The model's client library takes most of a second to load.
    from weirkeep.app.investigation import ask_model

    with project.reporter.progress(f"Asking {project.settings.model.name}"):
        return ask_model(project, name, warehouse, catalog, timezone, graph, by_rules)


def _undiscovered(name: str) -> NotFoundError:
    return NotFoundError(f"{name} has not been discovered yet.", f"Run `weirkeep discover {name}`.")


def _announce(project: Project, transaction: Transaction, actor: Actor, connection: Connection) -> None:
    new, dropped = proposals.count_deltas(transaction, connection)
    details = {"connection_id": connection.id, "connection": connection.name, "new": new, "dropped": dropped}
    said = f"{connection.name} has {counted(new, 'new table')} and {dropped:,} dropped."
    record(transaction, Entry(project.clock(), actor.name, "discovery.update", connection.ref, said, (), details))


def _stored_graph(project: Project, connection: Connection) -> TableGraph:
    with project.store.read() as transaction:
        return load_graph(transaction, connection)


def _stored_catalog(project: Project, connection: Connection) -> Catalog:
    with project.store.read() as transaction:
        return load_catalog(transaction, connection)
