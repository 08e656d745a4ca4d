"""Every direct join between a layer's tables, seen from both ends."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

from weirkeep.semantic.entries.tables import EntityEntry, JoinEntry, JoinKind, TableEntry
from weirkeep.semantic.layer import Layer

# Layers are few and large: a long-lived process keeps what it derived from the latest ones only.
LAYERS_REMEMBERED = 4

_REVERSED: dict[JoinKind, JoinKind] = {"many_to_one": "one_to_many", "one_to_many": "many_to_one"}


@dataclass(frozen=True)
class Link:
    """From the table entry named `start` to the one named `end`."""

    start: str
    end: str
    # Pairs that are equal, the start's first. They are columns' names, or, where `entity` is set, SQL expressions.
    keys: tuple[tuple[str, str], ...]
    kind: JoinKind
    source: str = "declared"
    confidence: float = 1.0
    # What a group-by calls the end, if the join was given a name in this direction.
    name: str | None = None
    entity: str | None = None
    # Columns that both tables are partitioned by, which are joined on as well.
    partitions: tuple[str, ...] = ()
    # The entry that says so is the end's.
    backwards: bool = False

    @property
    def fans_out(self) -> bool:
        """A row of the start may meet several rows of the end."""
        return self.kind in ("one_to_many", "many_to_many")

    def reversed(self) -> "Link":
        keys, kind = tuple((theirs, own) for own, theirs in self.keys), _REVERSED.get(self.kind, self.kind)
        return replace(
            self, start=self.end, end=self.start, keys=keys, kind=kind, name=None, backwards=not self.backwards
        )


Links = Mapping[str, tuple[Link, ...]]


@lru_cache(maxsize=LAYERS_REMEMBERED)
def links_of(layer: Layer) -> Links:
    """The links that start at each table, with an item for every table. A join written at both ends appears once."""
    written = [*_declared(layer), *_through_entities(layer)]
    found: dict[str, dict[object, Link]] = {name: {} for name in layer.tables}
    for link in (*written, *(each.reversed() for each in written)):
        same = link.end, frozenset((own.casefold(), theirs.casefold()) for own, theirs in link.keys)
        earlier = found[link.start].get(same)
        if earlier is None or link.confidence > earlier.confidence:
            found[link.start][same] = link
        elif link.entity and link.entity != earlier.entity:
            # Two entities may be one key under two names, and a group-by may use either.
            found[link.start].setdefault((same, link.entity), link)
    return {name: tuple(links.values()) for name, links in found.items()}


def link_of(layer: Layer, table: str, join: JoinEntry) -> Link:
    keys, shared = tuple(join.keys.items()), _partitions(layer.tables[table].entry, layer.tables[join.to].entry)
    return Link(table, join.to, keys, join.kind, join.source, join.confidence, join.name, partitions=shared)


def _declared(layer: Layer) -> Iterator[Link]:
    for name, table in layer.tables.items():
        for join in table.entry.joins:
            other = layer.tables.get(join.to)
            if other and other.connection == table.connection:
                yield link_of(layer, name, join)


def _through_entities(layer: Layer) -> Iterator[Link]:
    holders: dict[tuple[str, str], list[tuple[TableEntry, EntityEntry]]] = defaultdict(list)
    for table in layer.tables.values():
        for entity in table.entry.entities:
            holders[table.connection, entity.name].append((table.entry, entity))
    for (_, name), sharing in holders.items():
        owners = [(table, entity) for table, entity in sharing if entity.type != "foreign"]
        for (start, own), (end, theirs) in product(sharing, owners):
            if start is not end:
                kind: JoinKind = "many_to_one" if own.type == "foreign" else "one_to_one"
                keys = ((own.sql or name, theirs.sql or name),)
                yield Link(start.name, end.name, keys, kind, "entity", entity=name, partitions=_partitions(start, end))


def _partitions(start: TableEntry, end: TableEntry) -> tuple[str, ...]:
    theirs = {column.name for column in end.columns if column.partition}
    return tuple(column.name for column in start.columns if column.partition and column.name in theirs)
