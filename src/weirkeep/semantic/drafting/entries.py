"""Puts a connection's drafted entries together, under names that nothing else has."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from weirkeep.catalog.words import singular, split_words
from weirkeep.core.names import numbered
from weirkeep.core.refs import TableName
from weirkeep.core.wording import clipped, one_line
from weirkeep.semantic.drafting.borrowed_time import dating_join
from weirkeep.semantic.drafting.joins import FoundJoin, JoinFinder, Origins
from weirkeep.semantic.drafting.keys import KEY_WORDS, KeyedTable, Words
from weirkeep.semantic.drafting.measures import Aggregate, aggregates_of, time_column
from weirkeep.semantic.drafting.natural_keys import Suggestion, suggestions
from weirkeep.semantic.entries.measures import MeasureEntry
from weirkeep.semantic.entries.tables import ColumnEntry, JoinEntry, TableEntry
from weirkeep.semantic.layer import Source

_LONGEST_NAME = 100
_LONGEST_DESCRIPTION = 500


@dataclass(frozen=True)
class Existing:
    """What is written already, sound or not."""

    names: frozenset[str] = frozenset()
    # This connection's tables that have an entry, with its name.
    tables: Mapping[TableName, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Drafted:
    name: TableName
    table: TableEntry
    measures: tuple[MeasureEntry, ...]


def draft_entries(
    source: Source,
    existing: Existing,
    origins: Origins,
    unmeasured: Collection[TableName] = (),
    borne_out: Callable[[Sequence[Suggestion]], Mapping[TableName, list[FoundJoin]]] = lambda _: {},
) -> list[Drafted]:
    """One for each readable table that has no entry. The `unmeasured` ones get no measures."""
    tables = {
        name: KeyedTable(table) for name, table in sorted(source.catalog.items()) if table.columns and not table.problem
    }
    new = [name for name in tables if name not in existing.tables]
    names, shared = _Names(existing.names), Counter(entry_name(name.table) for name in tables)
    entry_names = dict(existing.tables)
    for name in new:
        longer = f"{name.schema}_{name.table}", f"{source.name}_{name.schema}_{name.table}"
        entry_names[name] = names.take(*((name.table,) if shared[entry_name(name.table)] == 1 else ()), *longer)
    finder = JoinFinder(tables, origins)
    joins = {name: [join for join in finder.joins_of(tables[name]) if entry_names[join.target]] for name in new}
    originals = {name: table for name, table in tables.items() if name not in unmeasured and entry_names[name]}
    if suggested := suggestions(originals, joins):
        for name, found in borne_out(suggested).items():
            joins[name] += found
    counted = {table.noun for table in tables.values()}
    aggregates = {
        name: [] if name in unmeasured else _aggregates(tables[name], joins[name], counted, source.dialect)
        for name in new
    }
    uses = Counter(entry_name(each.name) for found in aggregates.values() for each in found)
    # A measure called `total` would take over that word in every question.
    contested = {"total", *(name for name, number in uses.items() if number > 1)}
    drafter = _Drafter(source, origins, entry_names, names, contested, {name: tables[name] for name in new})
    return [drafter.draft(tables[name], joins[name], aggregates[name]) for name in new]


def _aggregates(table: KeyedTable, joins: list[FoundJoin], counted: Collection[Words], dialect: str) -> list[Aggregate]:
    """Not a customer's `total_orders`, which would pass for the number of orders but go by the customer's time."""
    keys = {*table.primary_key, *(column for join in joins for column in join.columns)}
    return [
        each
        for each in aggregates_of(table, keys, dialect)
        if not (
            each.name.startswith("total_")
            and tuple(map(singular, each.name.split("_")[1:])) in counted
            and table.primary_key
        )
    ]


def entry_name(text: str) -> str:
    """Has no double underscore, which parts an entity from a dimension in a group-by."""
    words = "_".join(re.findall(r"[^\W_]+", text.lower()))[:_LONGEST_NAME].rstrip("_")
    return words if words[:1].isalpha() else f"t_{words}".rstrip("_")


class _Names:
    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {"metric_time", *(name.casefold() for name in taken)}

    def take(self, *wishes: str) -> str:
        choices = chain(map(entry_name, wishes), numbered(entry_name(wishes[0])))
        name = next(name for name in choices if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name


@dataclass(frozen=True)
class _Drafter:
    source: Source
    origins: Origins
    entry_names: Mapping[TableName, str]
    names: _Names
    # Names that suit the measures of several tables. None gets one, or a question would be answered from any of them.
    contested: Collection[str]
    # Only these are known to get a time.
    drafted: Mapping[TableName, KeyedTable]

    def draft(self, keyed: KeyedTable, joins: list[FoundJoin], aggregates: list[Aggregate]) -> Drafted:
        table, name = keyed.table, self.entry_names[keyed.table.name]
        comments = {column.name: self._comment(table.name, column.name) for column in table.columns}
        written = dict(zip(joins, self._joins(table.name, joins), strict=True))
        lenders = [join for join in joins if join.target in self.drafted]
        dating = dating_join(keyed, lenders, self.drafted, has_amounts=len(aggregates) > 1)
        entry = TableEntry(
            name=name,
            table=str(table.name),
            description=brief(table.comment),
            primary_key=keyed.primary_key,
            time=time_column(table),
            time_from=(written[dating].name or written[dating].to) if dating else None,
            columns=tuple(ColumnEntry(name=column, description=said) for column, said in comments.items() if said),
            joins=tuple(written.values()),
        )
        measures = tuple(
            MeasureEntry(name=self._name(name, each), table=name, sql=each.sql, description=each.description)
            for each in aggregates
        )
        return Drafted(table.name, entry, measures)

    def _name(self, table: str, aggregate: Aggregate) -> str:
        longer = f"{table}_{'count' if aggregate.sql == 'count(*)' else aggregate.name}"
        return self.names.take(*([] if entry_name(aggregate.name) in self.contested else [aggregate.name]), longer)

    def _joins(self, own: TableName, joins: list[FoundJoin]) -> tuple[JoinEntry, ...]:
        reached, roles = Counter([own, *(join.target for join in joins)]), _Names(self.entry_names.values())
        return tuple(
            JoinEntry(
                to=self.entry_names[join.target],
                keys=dict(zip(join.columns, join.target_columns, strict=True)),
                kind=join.kind,
                name=roles.take(_role(join), "_".join(join.columns)) if reached[join.target] > 1 else None,
                source=join.source,
                confidence=join.confidence,
            )
            for join in joins
        )

    def _comment(self, table: TableName, column: str) -> str:
        """Its own, or that of the column which it repeats."""
        seen = set()
        while (table, column) not in seen and table in self.source.catalog:
            seen.add((table, column))
            if (found := self.source.catalog[table].column(column)) and found.comment:
                return brief(found.comment)
            origin = self.origins.get((table, column))
            if origin is None or origin[1].casefold() != column.casefold():
                break
            table, column = origin
        return ""


def brief(text: str | None) -> str:
    return clipped(one_line(text or ""), _LONGEST_DESCRIPTION)


def _role(join: FoundJoin) -> str:
    return "_".join(word for column in join.columns for word in split_words(column) if word not in KEY_WORDS)
