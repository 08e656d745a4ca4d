"""What breaks if a column is dropped."""

from dataclasses import dataclass, field

from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage import stored
from weirkeep.catalog.lineage.annotations import Exposure, exposures_of
from weirkeep.catalog.lineage.columns import ColumnGraph, load_columns
from weirkeep.catalog.lineage.graph import TableGraph
from weirkeep.core.refs import TableName
from weirkeep.core.walking import reachable
from weirkeep.store.database import Transaction


@dataclass(frozen=True)
class Impact:
    # Those that its values reach, at any distance.
    columns: list[tuple[TableName, str]]
    # Those whose SQL needs it, if only to filter or join, and all that are built from them.
    tables: list[TableName]
    # Those that show its table, or one of `tables`.
    exposures: list[Exposure]
    # Those of `tables` whose own SQL needs it.
    direct: list[TableName] = field(default_factory=list)
    # Others that may break: they are built from its table by SQL whose columns are not known.
    uncertain: list[TableName] = field(default_factory=list)


def column_impact(transaction: Transaction, connection: Connection, table: TableName, column: str) -> Impact:
    scripts = stored.table_edges(transaction, connection)
    graph = TableGraph.of_scripts(scripts)
    columns = load_columns(transaction, connection, scripts, graph.downstream(table))

    def with_downstream(tables: set[TableName]) -> set[TableName]:
        return reachable(tables, lambda name: graph.children.get(name, ())) - {table}

    direct = {link.table for link in columns.children(table, column)} - {table}
    broken = with_downstream(direct)
    uncertain = with_downstream(set(graph.children.get(table, ())) - columns.readers(table)) - broken
    exposures = exposures_of(transaction, connection, {table, *broken})
    return Impact(_fed_by(columns, (table, column)), sorted(broken), exposures, sorted(direct), sorted(uncertain))


def _fed_by(columns: ColumnGraph, start: tuple[TableName, str]) -> list[tuple[TableName, str]]:
    def fed(node: tuple[TableName, str]) -> list[tuple[TableName, str]]:
        return [(link.table, link.column) for link in columns.children(*node) if link.column is not None]

    return sorted(reachable([start], fed) - {start})
