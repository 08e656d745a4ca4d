"""Joins tables' entries to the catalog. A column, filter or join that is wrong is left out, and the table stays."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sqlglot import exp

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.refs import Ref, TableName
from weirkeep.core.wording import listed
from weirkeep.semantic.entries.tables import JoinEntry, TableEntry
from weirkeep.semantic.layer import METRIC_TIME, LayerTable, Source
from weirkeep.semantic.loading.files import Written
from weirkeep.semantic.loading.ledger import Ledger
from weirkeep.semantic.own_columns import bound, catalog_column, value_of
from weirkeep.semantic.table_names import TableIndex
from weirkeep.warehouse.structure import Table

_TIMES = {"time", "time_from"}


def sound_tables(ledger: Ledger) -> dict[str, LayerTable]:
    indexes = {name: TableIndex(source.catalog) for name, source in ledger.sources.items()}
    found = {}
    for written, entry, source in ledger.entries("tables", TableEntry):
        if structure := _structure(ledger, written, entry, source, indexes[source.name]):
            table = LayerTable(entry, source.name, structure, written.origin())
            if pruned := _Pruner(ledger, written, table).own_parts():
                found[entry.name] = written, pruned
    tables = {name: table for name, (_, table) in found.items()}
    return {name: _Pruner(ledger, written, table).with_joins(tables) for name, (written, table) in found.items()}


def _structure(ledger: Ledger, written: Written, entry: TableEntry, source: Source, index: TableIndex) -> Table | None:
    found, origin = index.named(entry.table), written.origin("table")
    if len(found) > 1:
        cause = f"'{entry.table}' could be {listed(sorted(map(str, found)))}."
        ledger.lose(written, ledger.note(origin, cause, "Give the schema and the exact spelling."))
    elif not found:
        fix = f"If it is new, run `weirkeep discover {source.name}`."
        fix = ledger.suggestion(entry.table, map(str, source.catalog), fix)
        schema, _, name = entry.table.replace('"', "").rpartition(".")
        gone = Ref.table(source.name, TableName(schema.rpartition(".")[2], name))
        ledger.lose(written, ledger.note(origin, f"{source.name} has no table '{entry.table}'.", fix), gone)
    elif problem := source.catalog[found[0]].problem:
        cause, fix = f"The columns of {found[0]} cannot be read: {problem.rstrip('.')}.", "Mend it in the warehouse."
        ledger.lose(written, ledger.note(origin, cause, fix), Ref.table(source.name, found[0]))
    else:
        return source.catalog[found[0]]
    return None


def row_expression(table: LayerTable, sql: str, dialect: str, within: tuple[str, ...] = ()) -> None:
    """Raises unless the SQL gives a value for each of the table's rows."""
    tree = bound(table, sql, dialect, "t", within)
    if any(not each.find_ancestor(exp.Query, exp.Window) for each in tree.find_all(exp.AggFunc)):
        raise InvalidInputError(f"`{sql[:120]}` aggregates, where one row is meant.", "Make a measure of it.")


@dataclass
class _Pruner:
    ledger: Ledger
    written: Written
    table: LayerTable

    @cached_property
    def _dialect(self) -> str:
        return self.ledger.sources[self.table.connection].dialect

    def own_parts(self) -> LayerTable | None:
        entry = self.table.entry
        for section in ("columns", "entities"):
            self._refuse_namesakes(section, [each.name for each in getattr(entry, section)])
        columns = tuple(c for at, c in enumerate(entry.columns) if self._is_defined(c.name, c.sql, "columns", at))
        for column in entry.columns:
            if column.sql and column not in columns and catalog_column(self.table.structure, column.name):
                # Left out, it would give way to the catalog's column, and answers would change unseen.
                self.ledger.lose(self.written, str(self.ledger.problems[-1]))
        changes = {
            "columns": columns,
            "entities": tuple(
                each for at, each in enumerate(entry.entities) if self._is_defined(each.name, each.sql, "entities", at)
            ),
            "filters": {name: sql for name, sql in entry.filters.items() if self._is_row(sql, (), "filters", name)},
            "grains": {grain: name for grain, name in entry.grains.items() if self._exist([name], "grains", grain)},
            "primary_key": entry.primary_key if self._exist(entry.primary_key, "primary_key") else (),
            "time": entry.time if entry.time and self._exist([entry.time], "time") else None,
        }
        return None if entry.name in self.ledger.lost["tables"] else self._with(changes)

    def with_joins(self, tables: Mapping[str, LayerTable]) -> LayerTable:
        entry = self.table.entry
        joins = tuple(join for at, join in enumerate(entry.joins) if self._leads(join, at, tables))
        is_dated = entry.time_from and self._lends_time(entry.time_from, joins, tables)
        return self._with({"joins": joins, "time_from": entry.time_from if is_dated else None})

    def _lends_time(self, name: str, joins: Sequence[JoinEntry], tables: Mapping[str, LayerTable]) -> bool:
        named = [join for join in joins if name == (join.name or join.to)]
        if self.table.entry.time:
            cause, fix = "A table has either 'time' or 'time_from'.", "Keep one."
        elif len(named) != 1:
            cause, fix = f"'{name}' does not name one sound join of this table.", "Give a join's 'name', or its 'to'."
        elif not named[0].kind.endswith("_to_one"):
            cause, fix = (
                f"A row may meet several rows of {named[0].to}, and so several times.",
                "Use a join to one row.",
            )
        elif not tables[named[0].to].entry.time:
            cause, fix = f"{named[0].to} has no time of its own to lend.", f"Give {named[0].to} a 'time'."
        else:
            return True
        self.ledger.note(self.written.origin("time_from"), cause, fix)
        return False

    def _with(self, changes: Mapping[str, Any]) -> LayerTable:
        entry = self.table.entry
        changed = {key: value for key, value in changes.items() if value != getattr(entry, key)}
        if not changed:
            return self.table
        kept = entry.model_copy(update=changed)
        lost = [each.name for each in entry.columns if each not in kept.columns]
        lost += [each.name for each in entry.entities if each not in kept.entities]
        lost += [name for each in entry.joins if each not in kept.joins for name in (each.to, each.name) if name]
        lost += [*(entry.filters.keys() - kept.filters.keys()), *([METRIC_TIME] if changed.keys() & _TIMES else [])]
        return replace(self.table, entry=kept, left_out=self.table.left_out.union(map(str.casefold, lost)))

    def _leads(self, join: JoinEntry, at: int, tables: Mapping[str, LayerTable]) -> bool:
        origin = self.written.origin("joins", at, "to")
        if not (other := tables.get(join.to)):
            if not self.ledger.loss_of("tables", join.to):
                fix = self.ledger.suggestion(join.to, tables, "Give the name of a table's entry.")
                self.ledger.note(origin, f"There is no table entry '{join.to}'.", fix)
            return False
        if other.connection != self.table.connection:
            cause = f"{join.to} is in the connection {other.connection}, and no join leads from one to another."
            self.ledger.note(origin, cause, "Remove the join.")
            return False
        ours = self._exist(join.keys, "joins", at, "keys")
        return replace(self, table=other)._exist(join.keys.values(), "joins", at, "keys") and ours

    def _refuse_namesakes(self, section: str, names: list[str]) -> None:
        for at, name in enumerate(names) if len(set(names)) < len(names) else ():
            if (first := names.index(name)) < at:
                cause = f"'{name}' is already listed on line {self.written.origin(section, first).line}."
                self.ledger.lose(self.written, self.ledger.note(self.written.origin(section, at), cause, "Keep one."))

    def _is_defined(self, name: str, sql: str | None, *place: str | int) -> bool:
        return self._is_row(sql, (name.casefold(),), *place, "sql") if sql else self._exist([name], *place)

    def _is_row(self, sql: str, within: tuple[str, ...], *place: str | int) -> bool:
        return self._passes(lambda text: row_expression(self.table, text, self._dialect, within), sql, place)

    def _exist(self, names: Iterable[str], *place: str | int) -> bool:
        doubtful = [name for name in names if not self.table.structure.column(name)]
        verdicts = [self._passes(lambda x: value_of(self.table, x, self._dialect, "t"), x, place) for x in doubtful]
        return all(verdicts)

    def _passes(self, check: Callable[[str], object], text: str, place: tuple[str | int, ...]) -> bool:
        try:
            check(text)
        except InvalidInputError as error:
            self.ledger.note(self.written.origin(*place), error.cause, error.fix)
            return False
        return True
