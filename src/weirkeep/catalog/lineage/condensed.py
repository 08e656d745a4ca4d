"""The lineage among chosen tables, seen through all the others, for a display that allows no cycles."""

from collections.abc import Collection, Iterable, Mapping

from weirkeep.catalog.lineage.columns import ColumnGraph
from weirkeep.catalog.lineage.graph import TableGraph
from weirkeep.catalog.lineage.records import EVERY_COLUMN
from weirkeep.core.refs import TableName
from weirkeep.core.walking import reachable

TableColumn = tuple[TableName, str]


def parents_among(graph: TableGraph, chosen: Collection[TableName]) -> dict[TableName, list[TableName]]:
    def beyond(table: TableName) -> Iterable[TableName]:
        return () if table in chosen else graph.parents.get(table, ())

    reached = {table: reachable(graph.parents.get(table, ()), beyond) for table in sorted(chosen)}
    return _without_cycles({table: sorted(filter(chosen.__contains__, own)) for table, own in reached.items()})


def column_parents_among(
    columns: ColumnGraph, chosen: Collection[TableName], table: TableName, column: str
) -> list[TableColumn]:
    def parents(node: TableColumn) -> list[TableColumn]:
        return [(link.table, link.column) for link in columns.parents(*node) if link.column is not None]

    reached = reachable(parents((table, column)), lambda node: () if node[0] in chosen else parents(node))
    return sorted((name, read) for name, read in reached if name in chosen and name != table and read != EVERY_COLUMN)


def _without_cycles(parents: Mapping[TableName, list[TableName]]) -> dict[TableName, list[TableName]]:
    """A depth-first search, which drops each edge that leads back into the path that it is on."""
    kept: dict[TableName, list[TableName]] = {}
    for first in parents:
        path = {} if first in kept else {first: iter(parents[first])}
        while path:
            table = next(reversed(path))
            own = kept.setdefault(table, [])
            if (parent := next(path[table], None)) is None:
                del path[table]
            elif parent not in path:
                own.append(parent)
                if parent not in kept:
                    path[parent] = iter(parents[parent])
    return kept
