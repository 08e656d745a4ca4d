"""What a name means within one table's entry: a computed column, a column of the catalog, an entity or a filter."""

from collections.abc import Iterable
from typing import TypeVar

from sqlglot import exp

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.names import spelling_of
from weirkeep.core.refs import Ref
from weirkeep.core.wording import listed
from weirkeep.semantic.compiler.formulas import exact_division
from weirkeep.semantic.compiler.fragments import expression, substituted
from weirkeep.semantic.layer import LayerTable
from weirkeep.warehouse import trees
from weirkeep.warehouse.structure import Column, Table
from weirkeep.warehouse.trees import Tree

T = TypeVar("T")


class MissingColumnError(InvalidInputError):
    def __init__(self, table: LayerTable, name: str) -> None:
        known = [each.name for each in table.structure.columns] + [c.name for c in table.entry.columns if c.sql]
        fix = did_you_mean(name, known, f"It has {listed(known, 12)}.")
        super().__init__(f"{table.structure.name} has no column '{name}'.", fix)
        self.table = Ref.table(table.connection, table.structure.name)


def named(name: str, known: Iterable[tuple[str, T]]) -> T | None:
    pairs = list(known)
    spelt = spelling_of(name, [each for each, _ in pairs])
    return next((value for each, value in pairs if each == spelt), None)


def catalog_column(table: Table, name: str) -> Column | None:
    return table.column(name) or table.column(spelling_of(name, [column.name for column in table.columns]))


def definition_of(table: LayerTable, name: str) -> str | None:
    """The SQL that the entry gives for a name."""
    entry = table.entry
    if computed := named(name, ((column.name, column.sql) for column in entry.columns if column.sql)):
        return computed
    if catalog_column(table.structure, name):
        return None
    return named(name, [*((entity.name, entity.sql) for entity in entry.entities), *entry.filters.items()])


def value_of(table: LayerTable, name: str, dialect: str, alias: str, within: tuple[str, ...] = ()) -> Tree:
    """In the catalog's columns alone, quoted and qualified. Inside a definition, the catalog's names come first."""
    column, sql = catalog_column(table.structure, name), definition_of(table, name)
    if column and (within or not sql):
        return trees.column(column.name, alias)
    if not sql:
        raise MissingColumnError(table, name)
    if name.casefold() in within or len(within) > limits.DEFINITION_DEPTH:
        cause = f"'{name}' is defined through itself, or through more than {limits.DEFINITION_DEPTH} other names."
        raise InvalidInputError(cause, "Write it in the table's own columns.")
    return bound(table, sql, dialect, alias, (*within, name.casefold()))


def bound(table: LayerTable, sql: str, dialect: str, alias: str, within: tuple[str, ...] = ()) -> Tree:
    """A new tree for an expression over the table's row."""
    own = {table.entry.name.casefold(), table.structure.name.table.casefold()}

    parts = 0

    def resolved(column: exp.Column) -> Tree:
        nonlocal parts
        first, *fields = column.parts
        if fields and first.name.casefold() in own:
            first, *fields = fields
        value = value_of(table, first.name, dialect, alias, within)
        parts += 0 if isinstance(value, exp.Column) else sum(1 for _ in value.dfs())
        if parts > limits.DEFINITION_PARTS:
            most = f"{limits.DEFINITION_PARTS:,} parts"
            cause = f"With '{first.name}' and its other names written out, it is too long, with over {most}."
            raise InvalidInputError(cause, "Compute it in a view.")
        return exp.Dot.build([value, *(each.copy() for each in fields)]) if fields else value

    tree = expression(sql, dialect)
    tree = substituted(exact_division(tree.copy(), dialect) if tree.find(exp.Div, exp.IntDiv) else tree, resolved)
    for query in list(tree.find_all(exp.Select)):
        inner = {source.alias_or_name.casefold() for source in query.find_all(exp.Table)}
        for column in list(query.find_all(exp.Column)):
            if column.table.casefold() in own - inner and column.table != alias:
                column.replace(resolved(column))
    return tree
