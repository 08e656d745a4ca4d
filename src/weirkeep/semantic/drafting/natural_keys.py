"""Joins on a code that nothing declares: names suggest them, and the values have to bear them out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from weirkeep.catalog.words import vocabulary
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.refs import TableName
from weirkeep.semantic.drafting.joins import FoundJoin, Place
from weirkeep.semantic.drafting.keys import KEY_WORDS, KeyedTable, Words, namespace_of
from weirkeep.warehouse import trees
from weirkeep.warehouse.base import Warehouse
from weirkeep.warehouse.batches import Query, run_queries
from weirkeep.warehouse.structure import Family, TableKind

VALUES = "values"
MOST_COLUMNS = 200
MOST_ROWS = 100_000
_CONFIDENCE = 0.8
# One or two values are contained in almost anything.
_FEWEST_VALUES = 3
_CODE_WORDS = KEY_WORDS | vocabulary("sku isbn ean upc gtin barcode vin iata icao isin cusip ticker symbol slug")


class Suggestion(NamedTuple):
    child: Place
    parents: Sequence[Place]


class _Counts(NamedTuple):
    rows: int
    known: int
    distinct: int


@dataclass
class NaturalJoins:
    joins: dict[TableName, list[FoundJoin]] = field(default_factory=dict)
    # The columns that were suggested, but past the budget or not to be read.
    untested: list[Place] = field(default_factory=list)


def suggestions(tables: Mapping[TableName, KeyedTable], joins: Mapping[TableName, list[FoundJoin]]) -> list[Suggestion]:
    """For each code of the tables in `joins` that no join uses: those of other tables that it is named after."""
    named: dict[tuple[tuple[str, str], str], list[Place]] = defaultdict(list)
    for name, table in tables.items():
        for column, words in _codes(table):
            # Every table's `code` is its own.
            bare = [] if len(words) == 1 and words[0] in KEY_WORDS else [words]
            for spelling in (*bare, table.noun + words):
                named[namespace_of(name), "".join(spelling)].append((name, column))
    found = []
    for name in (each for each in joins if each in tables):
        taken = {column for join in joins[name] for column in join.columns}
        for column, words in _codes(tables[name]):
            endings = ((namespace_of(name), "".join(words[start:])) for start in range(len(words)))
            # Any more are past the budget anyway, and thousands of tables may share a column.
            alike = (place for ending in endings for place in named.get(ending, ())[: MOST_COLUMNS + 1])
            parents = [place for place in alike if place[0] != name]
            if parents and column not in taken and not tables[name].is_declared_unique((column,)):
                found.append(Suggestion((name, column), list(dict.fromkeys(parents))))
    return found


def natural_joins(warehouse: Warehouse, suggested: Sequence[Suggestion]) -> NaturalJoins:
    """Where a column repeats its values, and exactly one of its parents holds them all, each once."""
    places: dict[Place, None] = {}
    for each in suggested:
        if len(places.keys() | {each.child, *each.parents}) <= MOST_COLUMNS:
            places |= dict.fromkeys([each.child, *each.parents])
    answers = _answers(warehouse, [_counting(warehouse, place) for place in places])
    counts = {place: _Counts(*row) for place, row in zip(places, answers, strict=True) if row}
    tested = [each for each in suggested if counts.keys() >= {each.child, *each.parents}]
    pairs = [(child, parent) for child, parents in tested for parent in parents if _fits(counts[child], counts[parent])]
    orphans = _answers(warehouse, [_orphans(warehouse, *pair) for pair in pairs[:MOST_COLUMNS]])
    unsure = {child for child, _ in pairs[MOST_COLUMNS:]} | {
        p[0] for p, r in zip(pairs, orphans, strict=False) if not r
    }
    held = [pair for pair, row in zip(pairs, orphans, strict=False) if row == [0] and pair[0] not in unsure]
    sure, rivals = {each.child for each in tested} - unsure, Counter(child for child, _ in held)
    found = NaturalJoins(untested=[each.child for each in suggested if each.child not in sure])
    for (table, column), (target, key) in (pair for pair in held if rivals[pair[0]] == 1):
        found.joins.setdefault(table, []).append(FoundJoin((column,), target, (key,), VALUES, _CONFIDENCE))
    return found


def _codes(table: KeyedTable) -> Iterator[tuple[str, Words]]:
    # A view may take any time to give its first row.
    if table.table.kind in (TableKind.TABLE, TableKind.MATERIALIZED_VIEW):
        for column, words in table.column_words.items():
            if column.family is Family.TEXT and words[-1] in _CODE_WORDS:
                yield column.name, words


def _fits(child: _Counts, parent: _Counts) -> bool:
    is_key = parent.distinct == parent.rows < MOST_ROWS
    return is_key and _FEWEST_VALUES <= child.distinct < child.known and child.distinct <= parent.distinct


def _first_rows(warehouse: Warehouse, place: Place) -> exp.Select:
    code = trees.labelled(trees.column(place[1]), "code")
    return trees.select(code, source=warehouse.source(place[0])).limit(MOST_ROWS, copy=False)


def _counting(warehouse: Warehouse, place: Place) -> exp.Select:
    known, distinct = (exp.Count(this=x) for x in (_code(), exp.Distinct(expressions=[_code()])))
    return trees.select(trees.count_rows(), known, distinct, source=trees.subquery(_first_rows(warehouse, place)))


def _orphans(warehouse: Warehouse, child: Place, parent: Place) -> exp.Select:
    """The parent holds no NULL, which would make NOT IN unknown."""
    keys = trees.select(trees.column(parent[1], "parent"), source=warehouse.source(parent[0], "parent"))
    missing = exp.Not(this=exp.In(this=_code(), query=exp.Subquery(this=keys)))
    return trees.select(trees.count_rows(), source=trees.subquery(_first_rows(warehouse, child)), where=missing)


def _code() -> exp.Column:
    return trees.column("code")


def _answers(warehouse: Warehouse, selects: Sequence[exp.Select]) -> list[list[int]]:
    """The one row of each, or an empty one if it failed."""

    def query(select: exp.Select) -> Query:
        return Query(lambda label: [select.select(label, *select.expressions, append=False)], MOST_ROWS)

    answers = run_queries(warehouse, list(map(query, selects)))
    return [[] if isinstance(answer, WeirkeepError) else list(map(int, answer[0])) for answer in answers]
