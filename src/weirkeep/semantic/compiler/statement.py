"""The statement that is being written: its WITH clauses, and the names that they have taken."""

from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.names import numbered
from weirkeep.semantic.compiler.dates import DATES
from weirkeep.semantic.compiler.elements import Elements
from weirkeep.semantic.compiler.fragments import all_of
from weirkeep.semantic.compiler.governing import first_weekday
from weirkeep.semantic.compiler.question import Basis
from weirkeep.warehouse import trees
from weirkeep.warehouse.trees import Tree

# PostgreSQL cuts a name at 63 bytes, which could make two alike.
_LONGEST_NAME = 58


class Names:
    """Hands out names that differ in more than case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}

    def take(self, wish: str) -> str:
        stem = wish.encode()[:_LONGEST_NAME].decode(errors="ignore").rstrip()
        name = next(each for each in numbered(stem) if each.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name


class Statement:
    def __init__(self, elements: Elements, connection: str, basis: Basis) -> None:
        self.elements, self.layer, self.connection, self.basis = elements, elements.layer, connection, basis
        self.dialect = self.layer.sources[connection].dialect
        if self.dialect not in DATES:
            raise InvalidInputError(
                f"Measures cannot be compiled for the engine of {connection}.", f"They can for {', '.join(DATES)}."
            )
        self.dates = DATES[self.dialect](first_weekday(self.layer, connection))
        self.names = Names()
        self.recursive = False
        self._clauses: list[exp.CTE] = []

    def define(self, wish: str, query: exp.Query) -> str:
        return self.define_as(self.names.take(wish), query)

    def define_as(self, name: str, query: exp.Query, columns: Sequence[str] = ()) -> str:
        alias = exp.TableAlias(this=trees.name(name), columns=[trees.name(column) for column in columns])
        self._clauses.append(exp.CTE(this=query, alias=alias))
        return name

    def table(self, entry: str, alias: str) -> exp.Table:
        self.basis.tables[entry] = None
        name = self.layer.tables[entry].structure.name
        return exp.Table(this=trees.name(name.table), db=trees.name(name.schema), alias=_alias(alias))

    def finished(self, query: exp.Select) -> exp.Select:
        if self._clauses:
            query.set("with_", exp.With(expressions=self._clauses, recursive=self.recursive))
        return query


def clause(name: str, alias: str | None = None) -> exp.Table:
    """A WITH clause, as a source."""
    return exp.Table(this=trees.name(name), alias=_alias(alias) if alias and alias != name else None)


def select(
    columns: Mapping[str, Tree],
    source: Tree | None,
    joins: Sequence[exp.Join] = (),
    where: Sequence[Tree] = (),
    group_by: int = 0,
) -> exp.Select:
    """Groups by the first `group_by` columns. Takes its arguments without copying them."""
    condition = all_of(list(where))
    return exp.Select(
        expressions=[_labelled(value, name) for name, value in columns.items()],
        from_=exp.From(this=source) if source else None,
        joins=list(joins),
        where=exp.Where(this=condition) if condition else None,
        group=exp.Group(expressions=[trees.number(n + 1) for n in range(group_by)]) if group_by else None,
    )


def columns_of(source: str, names: Iterable[str]) -> dict[str, Tree]:
    return {name: trees.column(name, source) for name in names}


def join(source: Tree, conditions: Sequence[Tree], side: str | None = None) -> exp.Join:
    return exp.Join(this=source, on=all_of(list(conditions)), side=side, kind=None if conditions else "CROSS")


def stacked(queries: Sequence[exp.Query]) -> exp.Query:
    whole, *others = queries
    for query in others:
        whole = exp.Union(this=whole, expression=query, distinct=False)
    return whole


def over(function: Tree, partition: Sequence[Tree], order: Sequence[tuple[Tree, bool]] = ()) -> Tree:
    """`order` pairs each value with whether it descends."""
    ordered = exp.Order(expressions=[ordering(value, descends) for value, descends in order]) if order else None
    return exp.Window(this=function, partition_by=list(partition), order=ordered)


def ordering(value: Tree, descends: bool) -> exp.Ordered:
    return exp.Ordered(this=value, desc=descends or None, nulls_first=False)


def _alias(name: str) -> exp.TableAlias:
    return exp.TableAlias(this=trees.name(name))


def _labelled(value: Tree, name: str) -> Tree:
    return (
        value if isinstance(value, exp.Column) and value.name == name else exp.Alias(this=value, alias=trees.name(name))
    )
