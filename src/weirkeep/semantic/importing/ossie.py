"""An Ossie semantic model as entries. A metric over several datasets becomes a formula over a measure for each."""

from collections import Counter
from dataclasses import replace
from typing import Any

from sqlglot import exp

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.names import unused_name
from weirkeep.core.wording import listed
from weirkeep.semantic.compiler.fragments import columns_in, substituted
from weirkeep.semantic.entries.measures import MeasureEntry
from weirkeep.semantic.entries.tables import ColumnEntry, JoinEntry, TableEntry
from weirkeep.semantic.importing.cargo import Cargo
from weirkeep.semantic.importing.ossie_spec import Calculated, Dataset, Described, Relationship, SemanticModel
from weirkeep.semantic.own_columns import catalog_column, named, value_of
from weirkeep.warehouse.guard import render
from weirkeep.warehouse.structure import NUMERIC, Table
from weirkeep.warehouse.trees import Tree

_AGGREGATES = (exp.AggFunc, exp.Filter, exp.WithinGroup)


class Ossie:
    def __init__(self, cargo: Cargo) -> None:
        self.cargo, self.dialect = cargo, cargo.source.dialect
        # By dataset, its fields in the table's own columns.
        self._fields: dict[str, dict[str, Tree]] = {}

    def carry(self, model: SemanticModel) -> None:
        cargo = self.cargo
        datasets = cargo.each("dataset", model.datasets, Dataset)
        relationships = cargo.each("relationship", model.relationships, Relationship)
        metrics = cargo.each("metric", model.metrics, Calculated)
        for dataset in datasets:
            with cargo.carrying(f"dataset {dataset.name}"):
                self._dataset(dataset)
        pairs = Counter((each.start, each.to) for each in relationships)
        for each in relationships:
            with cargo.carrying(f"relationship {each.name}"):
                self._relationship(each, needs_name=pairs[each.start, each.to] > 1 or each.start == each.to)
        for metric in metrics:
            with cargo.carrying(f"metric {metric.name}"):
                self._metric(metric, {each.name for each in metrics})
        parts: list[Described] = [model, *datasets, *relationships, *metrics]
        if extended := [part.name for part in parts if part.custom_extensions]:
            cargo.leave_out(f"custom extensions of {listed(extended)}", "They are for other tools.")

    def _dataset(self, dataset: Dataset) -> None:
        if dataset.source.split(maxsplit=1)[1:] and "select" in dataset.source.casefold():
            raise InvalidInputError("Its source is a query.", "Make a view of it, and name that.")
        cargo, columns, times = self.cargo, [], []
        structure = cargo.structure([dataset.source, dataset.source.rpartition(".")[2]])
        fields = self._fields.setdefault(dataset.name, {})
        for field in cargo.each(f"field of {dataset.name}:", dataset.fields, Calculated):
            with cargo.carrying(f"field {dataset.name}.{field.name}"):
                tree = _unqualified(field.expression.tree(self.dialect), dataset.name)
                is_itself = isinstance(tree, exp.Column) and tree.name.casefold() == field.name.casefold()
                sql = None if is_itself else render(tree, self.dialect)
                columns.append(ColumnEntry.model_validate(field.wording | {"sql": sql}))
                fields[field.name] = tree
                times += [field.name] if field.dimension.is_time and not _is_a_number(tree, structure) else []
        if times[1:]:
            reason = (
                f"It has several times, and {times[0]} was taken as that of its measures. Change 'time' if need be."
            )
            cargo.leave_out(f"choice of time for {dataset.name}", reason)
        parts = {"table": str(structure.name), "primary_key": dataset.primary_key, "columns": columns}
        cargo.add_table(
            TableEntry.model_validate(dataset.wording | parts | {"time": next(iter(times), None)}), structure
        )

    def _relationship(self, given: Relationship, *, needs_name: bool) -> None:
        tables = self.cargo.tables
        if len(given.from_columns) != len(given.to_columns):
            raise InvalidInputError("Its two ends have different numbers of columns.")
        for name, columns in ((given.start, given.from_columns), (given.to, given.to_columns)):
            if name not in tables:
                raise InvalidInputError(f"Its dataset {name} is missing or was left out.")
            for column in columns:
                value_of(tables[name], column, self.dialect, "t")
        keys, entry = dict(zip(given.from_columns, given.to_columns, strict=True)), tables[given.start].entry
        join = JoinEntry(to=given.to, keys=keys, name=given.name if needs_name else None)
        tables[given.start] = replace(
            tables[given.start], entry=entry.model_copy(update={"joins": (*entry.joins, join)})
        )

    def _metric(self, metric: Calculated, metric_names: set[str]) -> None:
        whole = exp.Paren(this=metric.expression.tree(self.dialect))
        if whole.find(exp.Window, exp.Query):
            raise InvalidInputError("It has a window function or a subquery.", "Write it as a cumulative measure.")
        nodes = whole.dfs(prune=lambda node: isinstance(node, _AGGREGATES))
        aggregates = [node for node in nodes if isinstance(node, _AGGREGATES)]
        homes = [self._home(each, whole) for each in aggregates]
        if len(set(homes)) == 1 and all(column.find_ancestor(*_AGGREGATES) for column in columns_in(whole)):
            self.cargo.add_measure(self._aggregate(metric.wording, homes[0], whole.this))
            return
        for aggregate, home in zip(aggregates, homes, strict=True):
            name = unused_name(f"{metric.name}_{home}", self.cargo.measures, metric_names)
            part = self._aggregate({"name": name, "description": f"Part of {metric.name}."}, home, aggregate)
            alike = (each.name for each in self.cargo.measures.values() if (each.table, each.sql) == (home, part.sql))
            if not (known := next(alike, None)):
                self.cargo.add_measure(part)
            aggregate.replace(exp.column(known or name))
        self.cargo.add_measure(
            MeasureEntry.model_validate(metric.wording | {"formula": render(whole.this, self.dialect)})
        )

    def _home(self, aggregate: Tree, whole: Tree) -> str:
        """`count(*)` belongs to the one dataset that the rest of the metric names."""
        datasets = {self._dataset_of(column) for column in columns_in(aggregate) or columns_in(whole)}
        datasets = datasets or set(self._fields)
        if len(datasets) != 1:
            cause = f"`{aggregate.sql()[:80]}` is not over one dataset: it could be {listed(sorted(datasets))}."
            raise InvalidInputError(cause, "Aggregate each dataset apart, or join them in a view.")
        return datasets.pop()

    def _dataset_of(self, column: exp.Column) -> str:
        tables = self.cargo.tables
        own = [name for name in self._fields if name in tables]
        if column.table:
            holders = [name for name in own if name.casefold() == column.table.casefold()]
        else:
            holders = [name for name in own if named(column.name, self._fields[name].items())]
            holders = holders or [name for name in own if catalog_column(tables[name].structure, column.name)]
        if len(holders) != 1:
            raise InvalidInputError(f"{column.sql()} is in {listed(holders) or 'no dataset that was carried over'}.")
        return holders[0]

    def _aggregate(self, wording: dict[str, Any], dataset: str, tree: Tree) -> MeasureEntry:
        """A field that hides a column of its name is written out, since a measure would take the column."""
        structure = self.cargo.tables[dataset].structure

        def value(column: exp.Column) -> Tree:
            hidden = catalog_column(structure, column.name) and named(column.name, self._fields[dataset].items())
            return hidden.copy() if hidden else exp.Column(this=column.this.copy())

        return MeasureEntry.model_validate(
            wording | {"table": dataset, "sql": render(substituted(tree, value), self.dialect)}
        )


def _unqualified(tree: Tree, dataset: str) -> Tree:
    def value(column: exp.Column) -> Tree:
        return exp.Column(this=column.this.copy()) if column.table.casefold() == dataset.casefold() else column.copy()

    return substituted(tree, value)


def _is_a_number(tree: Tree, structure: Table) -> bool:
    """A year or a month's number is marked as a time too."""
    column = catalog_column(structure, tree.name) if isinstance(tree, exp.Column) else None
    return isinstance(tree, exp.Extract | exp.Year | exp.Month) or bool(column and column.family in NUMERIC)
