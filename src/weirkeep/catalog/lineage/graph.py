"""Which tables feed which. Every scan imports this, so it loads no parser and no graph library."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage import stored
from weirkeep.catalog.lineage.records import TableEdge
from weirkeep.core.refs import TableName
from weirkeep.core.walking import reachable
from weirkeep.store.database import Transaction

# A table's neighbours, each with the confidence of its surest edge. A table without any has no entry.
Neighbours = Mapping[TableName, Mapping[TableName, float]]


@dataclass(frozen=True)
class TableGraph:
    parents: Neighbours = field(default_factory=dict)
    children: Neighbours = field(default_factory=dict)

    @classmethod
    def of(cls, edges: Iterable[TableEdge]) -> Self:
        parents: dict[TableName, dict[TableName, float]] = {}
        children: dict[TableName, dict[TableName, float]] = {}
        for parent, child, confidence in edges:
            own = parents.setdefault(child, {})
            own[parent] = children.setdefault(parent, {})[child] = max(confidence, own.get(parent, 0))
        return cls(parents, children)

    @classmethod
    def of_scripts(cls, scripts: Mapping[stored.ScriptName, Iterable[TableEdge]]) -> Self:
        return cls.of(edge for edges in scripts.values() for edge in edges)

    @property
    def tables(self) -> set[TableName]:
        return {*self.parents, *self.children}

    def upstream(self, name: TableName) -> set[TableName]:
        return reachable([name], lambda table: self.parents.get(table, ())) - {name}

    def downstream(self, name: TableName) -> set[TableName]:
        return reachable([name], lambda table: self.children.get(table, ())) - {name}


def load_graph(transaction: Transaction, connection: Connection) -> TableGraph:
    return TableGraph.of_scripts(stored.table_edges(transaction, connection))
