"""What each table offers to group and filter by, and the safe joins that lead from it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.semantic.layer import Layer, LayerTable
from weirkeep.semantic.links import LAYERS_REMEMBERED, Link, link_of, links_of
from weirkeep.semantic.own_columns import catalog_column
from weirkeep.semantic.rules import rules_on
from weirkeep.warehouse.structure import TEMPORAL, Column, Family

Kind = Literal["categorical", "time", "entity", "filter"]
Path = tuple[Link, ...]

MOST_JOINS = 5
_MOST_PATHS = 2000


@dataclass(frozen=True)
class Element:
    """A column, a key or a named filter. Its value is that of `column`, `sql` or `rule`, whichever is set."""

    table: str
    name: str
    kind: Kind = field(compare=False)
    column: Column | None = field(default=None, compare=False)
    sql: str | None = field(default=None, compare=False)
    rule: str | None = field(default=None, compare=False)
    # The finest that it tells. None where it is not a time, or is as exact as it is stored.
    grain: str | None = field(default=None, compare=False)
    listed: bool = field(default=True, compare=False)
    # The join to the table that holds it, where it is a time that is borrowed.
    via: Path = field(default=(), compare=False)


class Elements:
    """Worked out for a table when it is first needed. Threads that race work out the same."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.links = links_of(layer)
        self._safe = {name: [link for link in own if not link.fans_out] for name, own in self.links.items()}
        self._offered: dict[str, dict[str, Element]] = {}
        self._paths: dict[tuple[str, bool], list[Path]] = {}
        # By connection and grain, the calendar that has it.
        self.calendars = {
            (table.connection, grain.casefold()): (name, column)
            for name, table in layer.tables.items()
            for grain, column in table.entry.grains.items()
        }

    def of(self, table: str) -> Mapping[str, Element]:
        """By name or synonym in lower case, and by exact name where two differ only in case."""
        if table not in self._offered:
            offered: dict[str, Element] = {}
            for element in self._elements(self.layer.tables[table]):
                earlier = offered.setdefault(element.name.casefold(), element)
                if earlier.name != element.name and not earlier.listed:
                    offered |= {earlier.name: earlier, element.name: element}
            synonyms = [
                (text.casefold(), each.name)
                for each in self.layer.tables[table].entry.columns
                for text in each.synonyms
            ]
            uses = Counter(text for text, _ in set(synonyms))
            for text, name in synonyms:
                if uses[text] == 1:
                    offered.setdefault(text, offered[name.casefold()])
            self._offered[table] = offered
        return self._offered[table]

    def find(self, table: str, name: str) -> Element | None:
        offered = self.of(table)
        return offered.get(name) or offered.get(name.casefold())

    def get(self, table: str, name: str) -> Element:
        if element := self.find(table, name):
            return element
        raise InvalidInputError(f"{table} has no column '{name}'.", did_you_mean(name, self.of(table)))

    def time_of(self, table: str) -> Element | None:
        entry = self.layer.tables[table].entry
        if not entry.time_from:
            return self.get(table, entry.time) if entry.time else None
        join = next(each for each in entry.joins if entry.time_from == (each.name or each.to))
        lent = self.get(join.to, str(self.layer.tables[join.to].entry.time))
        link = link_of(self.layer, table, join)
        return replace(lent, table=table, name=f"{entry.time_from}__{lent.name}", via=(link,))

    def own_labels(self, table: str) -> list[str]:
        """What may stand before the name of one of a table's own elements, the usual one first."""
        entry = self.layer.tables[table].entry
        keys = [each.name for kind in ("primary", "unique") for each in entry.entities if each.type == kind]
        return [*([entry.entity] if entry.entity else []), *keys, table]

    def labels(self, link: Link) -> list[str]:
        usual = link.entity or link.name or self.layer.tables[link.end].entry.entity
        return [usual, link.end] if usual else [link.end]

    def paths(self, table: str, *, safe: bool = True) -> list[Path]:
        """From the shortest on, starting with the empty one. A safe path never repeats a row of `table`."""
        if (table, safe) not in self._paths:
            paths: list[Path] = [()]
            for path in paths:
                if len(paths) < _MOST_PATHS:
                    paths += [(*path, link) for link in self.onward(table, path, safe=safe)]
            self._paths[table, safe] = paths
        return self._paths[table, safe]

    def onward(self, table: str, path: Path, *, safe: bool) -> Iterator[Link]:
        """No way leads back, except a table's join to itself."""
        visited = {table, *(link.end for link in path)}
        for link in (
            (self._safe if safe else self.links)[path[-1].end if path else table] if len(path) < MOST_JOINS else ()
        ):
            repeats = link in path or (path and link.entity and link.entity == path[-1].entity)
            if not repeats and (link.end not in visited or (link.end == link.start and not link.backwards)):
                yield link

    def _elements(self, table: LayerTable) -> Iterator[Element]:
        """Where names clash, the first counts."""
        entry, name = table.entry, table.entry.name
        for listed in entry.columns:
            yield _column_element(table, listed.name, listed.sql, listed.grain)
        for entity in entry.entities:
            yield Element(name, entity.name, "entity", *_column_or_sql(table, entity.sql or entity.name))
        yield from (Element(name, label, "filter", sql=sql) for label, sql in entry.filters.items())
        for rule in rules_on(self.layer, name):
            if rule.entry.defines:
                yield Element(name, rule.entry.defines, "filter", rule=rule.entry.name)
        yield from (_column_element(table, column.name, listed=False) for column in table.structure.columns)
        keys = [(self.own_labels(name)[0], entry.primary_key or table.structure.primary_key)]
        keys += [(self.labels(link)[0], (*dict(link.keys),)) for link in self.links[name] if not link.fans_out]
        for label, key in keys:
            if len(key) == 1:
                yield Element(name, label, "entity", *_column_or_sql(table, key[0]))


@lru_cache(maxsize=LAYERS_REMEMBERED)
def elements_of(layer: Layer) -> Elements:
    return Elements(layer)


def _column_or_sql(table: LayerTable, text: str) -> tuple[Column | None, str | None]:
    column = catalog_column(table.structure, text)
    return column, None if column else text


def _column_element(
    table: LayerTable, name: str, sql: str | None = None, grain: str | None = None, *, listed: bool = True
) -> Element:
    column, sql = _column_or_sql(table, sql or name)
    family = column.family if column else None
    is_time = grain or family in TEMPORAL or name.casefold() == (table.entry.time or "").casefold()
    grain = grain or ("day" if family is Family.DATE else None)
    return Element(table.entry.name, name, "time" if is_time else "categorical", column, sql, None, grain, listed)
