"""The watched tables as others should see them listed, and the work that is waiting on them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from weirkeep.app.asset_keys import KeyMapping, MappedAsset, key_mapping
from weirkeep.app.declarations import declared_monitors, declared_names
from weirkeep.app.grain import Grain
from weirkeep.app.links import Links
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage import stored
from weirkeep.catalog.lineage.annotations import declared_owners
from weirkeep.catalog.lineage.columns import load_columns
from weirkeep.catalog.lineage.condensed import TableColumn, column_parents_among, parents_among
from weirkeep.catalog.lineage.graph import TableGraph
from weirkeep.catalog.snapshot import load_catalog
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.refs import Ref, TableName
from weirkeep.core.walking import reachable
from weirkeep.monitoring.columns import check_names
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.stored import awaiting_history, one_of_each
from weirkeep.store.database import Transaction
from weirkeep.warehouse.structure import Table


@dataclass(frozen=True)
class TableLineage:
    """Among the watched tables, seen through the others. `parents` leaves out the edges that would close a cycle."""

    parents: Sequence[TableName]
    column_parents: Mapping[str, Sequence[TableColumn]]
    owners: Sequence[str]


@dataclass(frozen=True)
class WatchedTable:
    monitor: Monitor
    engine: str
    kind: str
    comment: str | None
    column_comments: Mapping[str, str]
    # Every name that its findings can have.
    checks: Sequence[str]
    lineage: TableLineage
    # Its address in the console, once that has one.
    page: str | None
    # Where it is one of a team's own Dagster assets.
    asset: MappedAsset | None


@dataclass(frozen=True)
class TableGroup:
    ref: Ref
    grain: Grain
    engine: str
    # Every name that the findings on its tables can have.
    checks: Sequence[str]
    page: str | None


def watched_tables(project: Project, actor: Actor) -> list[WatchedTable]:
    """Those that have an asset of their own. The others are in `table_groups`."""
    require(actor, Access.VIEWER, "list watched tables")
    tables, links, mapping = [], Links.of(project), key_mapping(project)
    for connection in project.connections():
        only = _mapped_names(mapping, connection) if connection.name in mapping.grains else None
        if only == set():
            continue
        with project.store.read() as transaction:
            monitors = declared_monitors(project, transaction, connection, only=only)
            catalog = load_catalog(transaction, connection)
            lineage = _lineage(transaction, connection, monitors)
        for monitor in monitors:
            table = catalog.get(monitor.name) or Table(monitor.name)
            comments = {column.name: column.comment for column in table.columns if column.comment}
            kind = table.kind.replace("_", " ")
            checks, own, page = check_names(monitor), lineage[monitor.name], links.page(monitor.ref)
            described = connection.engine, kind, table.comment, comments
            tables.append(WatchedTable(monitor, *described, checks, own, page, mapping.asset_of(monitor.ref)))
    return tables


def table_groups(project: Project, actor: Actor) -> list[TableGroup]:
    require(actor, Access.VIEWER, "list watched tables")
    groups, console, mapping = [], Links.of(project).console, key_mapping(project)
    for connection in filter(lambda each: each.name in mapping.grains, project.connections()):
        checks, grain = defaultdict[Ref, set[str]](set), mapping.grains[connection.name]
        for monitor in _with_every_check(project, connection, mapping):
            if group := mapping.group_of(monitor.ref):
                checks[group].update(check_names(monitor))
        for group, names in sorted(checks.items()):
            chosen = {"connection": connection.name} | ({"q": f"{group.path[1]}."} if grain is Grain.SCHEMA else {})
            page = console and f"{console}/tables?{urlencode(chosen)}"
            groups.append(TableGroup(group, grain, connection.engine, sorted(names), page))
    return groups


def due_for_scan(project: Project, connection: Connection) -> list[Monitor]:
    """One for all that fell due together, since a sensor asks every few seconds."""
    now, minutes = project.clock(), project.scan_minutes(connection)
    with project.store.read() as transaction:
        monitors = one_of_each(transaction, connection, "scanned_at", "scan_minutes", "due_now")
    return [monitor for monitor in monitors if monitor.is_due(now, minutes)]


def without_history(project: Project, connection: Connection) -> list[Monitor]:
    with project.store.read() as transaction:
        return awaiting_history(transaction, connection)


def _mapped_names(mapping: KeyMapping, connection: Connection) -> set[TableName]:
    return {ref.table_name for ref in mapping.mapped if ref.path[0] == connection.name}


def _with_every_check(project: Project, connection: Connection, mapping: KeyMapping) -> list[Monitor]:
    """Enough monitors to show every check that a schema has."""
    with project.store.read() as transaction:
        if _mapped_names(mapping, connection):
            return declared_monitors(project, transaction, connection)
        named = declared_names(project, transaction, connection)
        declared = declared_monitors(project, transaction, connection, only=named)
        return [*one_of_each(transaction, connection, "schema_name", "checks"), *declared]


def _lineage(
    transaction: Transaction, connection: Connection, monitors: Sequence[Monitor]
) -> dict[TableName, TableLineage]:
    scripts, owners = stored.table_edges(transaction, connection), declared_owners(transaction, connection)
    graph, watched = TableGraph.of_scripts(scripts), {monitor.name for monitor in monitors}
    parents = parents_among(graph, watched)
    feeding = reachable(watched, lambda table: graph.parents.get(table, ()))
    columns = load_columns(transaction, connection, scripts, feeding)

    def column_parents(monitor: Monitor) -> dict[str, list[TableColumn]]:
        names = [name for name, _, _ in monitor.baseline_columns] if monitor.name in graph.parents else []
        return {name: found for name in names if (found := column_parents_among(columns, watched, monitor.name, name))}

    return {m.name: TableLineage(parents[m.name], column_parents(m), owners.get(m.name, ())) for m in monitors}
