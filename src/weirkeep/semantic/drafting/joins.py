"""Joins from declared keys, from names, and from the tables that a table is built from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from weirkeep.core.refs import TableName
from weirkeep.semantic.drafting.keys import KEY_WORDS, SURROGATES, KeyedTable, Words, comparable, namespace_of
from weirkeep.semantic.entries.tables import JoinKind
from weirkeep.warehouse.structure import Column

FOREIGN_KEY, NAMES, LINEAGE = "foreign key", "column names", "lineage"
_LEAST_CONFIDENCE = 0.5
# A name that fits more tables than this equally well says nothing.
_MOST_RIVALS = 2
_LONGEST_LINEAGE = 20

Place = tuple[TableName, str]
# For a column that repeats one other table's column: that column.
Origins = Mapping[Place, Place]


@dataclass(frozen=True)
class FoundJoin:
    columns: Words
    target: TableName
    target_columns: Words
    source: str
    confidence: float
    kind: JoinKind = "many_to_one"


class JoinFinder:
    def __init__(self, tables: Mapping[TableName, KeyedTable], origins: Origins) -> None:
        self._tables, self._origins = tables, origins
        # Each with the number of words that its name has before that ending.
        self._by_ending: dict[str, list[tuple[KeyedTable, int]]] = defaultdict(list)
        self._by_key: dict[str, list[tuple[KeyedTable, Column]]] = defaultdict(list)
        for table in tables.values():
            for start in range(len(table.noun)):
                self._by_ending["".join(table.noun[start:])].append((table, start))
            for column, words in table.column_words.items():
                if (column.name,) == table.primary_key and _is_named_after(table, words):
                    self._by_key["".join(words)].append((table, column))

    def joins_of(self, table: KeyedTable) -> list[FoundJoin]:
        found = list(self._declared(table))
        taken = {column for join in found for column in join.columns}
        for column, words in table.column_words.items():
            if column.name not in taken:
                found += self._by_names(table, column, words) or self._inherited(table, column)
        return [replace(join, kind=self._kind(table, join)) for join in found]

    def _kind(self, table: KeyedTable, join: FoundJoin) -> JoinKind:
        target = self._tables[join.target]
        if target.keeps_versions and not target.is_unique(join.target_columns):
            return "many_to_many"
        return "one_to_one" if table.is_declared_unique(join.columns) else "many_to_one"

    def _declared(self, table: KeyedTable) -> Iterator[FoundJoin]:
        for key in dict.fromkeys(table.table.foreign_keys):
            target = self._tables.get(key.target)
            if target is None:
                continue
            own, theirs = _spelt(table, key.columns), _spelt(target, key.target_columns or target.table.primary_key)
            if own and len(own) == len(theirs):
                # SQLite lets a key refer to columns that are not unique.
                yield FoundJoin(own, key.target, theirs, FOREIGN_KEY, 1 if target.is_declared_unique(theirs) else 0.9)

    def _by_names(self, table: KeyedTable, column: Column, words: Words) -> list[FoundJoin]:
        if words[:-1] and "".join(table.noun).endswith("".join(words[:-1])) and table.primary_key == (column.name,):
            return []
        scored: dict[TableName, tuple[float, Column]] = {}
        for target, key, fit in self._candidates(table, words):
            if comparable(column, key) and not (target is table and key is column):
                sure = 1 if target.is_declared_unique((key.name,)) else 0.9
                confidence = round(fit * sure * _nearness(table.table.name, target.table.name, words), 2)
                if confidence > scored.get(target.table.name, (0, key))[0]:
                    scored[target.table.name] = confidence, key
        best = max((confidence for confidence, _ in scored.values()), default=0)
        rivals = {name: key for name, (confidence, key) in scored.items() if confidence == best}
        confidence = round(best * (1 if len(rivals) == 1 else 0.75), 2)
        if confidence < _LEAST_CONFIDENCE or len(rivals) > _MOST_RIVALS:
            return []
        return [FoundJoin((column.name,), name, (key.name,), NAMES, confidence) for name, key in rivals.items()]

    def _candidates(self, table: KeyedTable, words: Words) -> Iterator[tuple[KeyedTable, Column, float]]:
        for target, extra in self._by_ending.get("".join(words), ()):
            is_other = not extra and target is not table and len(target.primary_key) == 1
            if is_other and words[-1] not in KEY_WORDS and (key := target.table.column(target.primary_key[0])):
                yield target, key, 0.6
        # What is left out in front is a role, as in `billing_address_id`.
        # The `web` of `web_pages.web_page_id` is none.
        for role in range(1 if words[:-1] == table.noun else len(words) - 1):
            stem, ending, doubt = "".join(words[role:-1]), words[-1], 0.1 if role else 0
            for target, key in self._by_key.get(stem + ending, ()):
                yield target, key, 0.75 - doubt
            for target, extra in self._by_ending.get(stem, ()) if ending in KEY_WORDS else ():
                key = target.by_spelling.get(stem + ending) or _key_for(target, ending)
                if key and _could_be_unique(target, key, whole_name=not extra):
                    # `crm_contacts.account_id` means `crm_accounts` before it means `accounts`.
                    fit = 0.9 if not extra else 0.95 if table.noun[:extra] == target.noun[:extra] else 0.75
                    yield target, key, fit - doubt

    def _inherited(self, table: KeyedTable, column: Column) -> list[FoundJoin]:
        place = table.table.name, column.name
        for _ in range(_LONGEST_LINEAGE):
            if place not in self._origins or (parent := self._tables.get(self._origins[place][0])) is None:
                break
            place = self._origins[place]
            origin = parent.table.column(place[1])
            if origin not in parent.column_words or origin is None or not comparable(column, origin):
                break
            joins = [join for join in self._declared(parent) if join.columns == (origin.name,)]
            joins = joins or self._by_names(parent, origin, parent.column_words[origin])
            if parent.is_unique((origin.name,)):
                joins = [FoundJoin((), place[0], (origin.name,), LINEAGE, 1)]
            if joins := [join for join in joins if join.target != table.table.name]:
                return [
                    replace(join, columns=(column.name,), source=LINEAGE, confidence=round(0.8 * join.confidence, 2))
                    for join in joins
                ]
        return []


def _is_named_after(table: KeyedTable, words: Words) -> bool:
    """As `cust_id` is after `customers`. A key that is named after something else is that thing's."""
    return len(words) > 1 and all(word in "".join(table.noun) for word in words[:-1])


def _could_be_unique(target: KeyedTable, key: Column, *, whole_name: bool) -> bool:
    if target.is_unique((key.name,)):
        return True
    return key.name not in target.primary_key and (whole_name or not target.table.primary_key)


def _key_for(target: KeyedTable, ending: str) -> Column | None:
    named = target.by_spelling.get(ending) or target.by_spelling.get("".join(target.noun) + ending)
    if named or ending not in SURROGATES or len(target.primary_key) != 1:
        return named
    key = target.table.column(target.primary_key[0])
    return key if key and len(target.column_words.get(key, ())) == 1 else None


def _nearness(first: TableName, second: TableName, words: Words) -> float:
    if namespace_of(first) == namespace_of(second):
        return 1
    if namespace_of(first)[1] == namespace_of(second)[1]:
        return 0.75
    # Two sources may share ids, but each has codes of its own.
    return 0.6 if words[-1] in SURROGATES else 0


def _spelt(table: KeyedTable, names: Words) -> Words:
    """As the catalog spells them, which a key's declaration need not. Empty if any is missing."""
    known = {column.name.casefold(): column.name for column in table.table.columns}
    spelt = tuple(name if table.table.column(name) else known.get(name.casefold(), "") for name in names)
    return spelt if all(spelt) else ()
