"""The FROM clause of one SELECT. It gains a join for each thing that is asked of it, and none that repeats a row."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from sqlglot import exp

from weirkeep.core.errors import InvalidInputError
from weirkeep.semantic.compiler.dates import arithmetic
from weirkeep.semantic.compiler.doubts import doubts_of_join
from weirkeep.semantic.compiler.elements import Element, Path
from weirkeep.semantic.compiler.formulas import exact_division, filled
from weirkeep.semantic.compiler.fragments import operand, substituted
from weirkeep.semantic.compiler.plan import Condition, Lookup, Period
from weirkeep.semantic.compiler.resolving import Dimension
from weirkeep.semantic.compiler.statement import Names, Statement, clause, join, select
from weirkeep.semantic.links import Link
from weirkeep.semantic.own_columns import bound, value_of
from weirkeep.semantic.rules import condition_of, week_rule
from weirkeep.warehouse import trees
from weirkeep.warehouse.structure import Family
from weirkeep.warehouse.trees import Tree

# Gives a WITH clause with a lookup's values, the names of its keys, and that of its value.
LookUp = Callable[[Lookup], tuple[str, Sequence[str], str]]

_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In)


class Reading:
    def __init__(self, statement: Statement, table: str, look_up: LookUp, side: str = "LEFT") -> None:
        self.statement, self.dates, self.table = statement, statement.dates, table
        self._look_up, self._side = look_up, side
        self.aliases = Names()
        self._joined: dict[object, str] = {(): self.aliases.take(table)}
        self.source = statement.table(table, self._joined[()]) if table else None
        self.joins: list[exp.Join] = []
        # What stands for the measure's time, if not its column.
        self.time: Tree | None = None
        self.given: dict[Dimension, Tree] = {}

    def select(self, columns: dict[str, Tree], where: Sequence[Tree], group_by: int = 0) -> exp.Select:
        return select(columns, self.source, self.joins, where, group_by)

    def own(self, sql: str, path: Path = ()) -> Tree:
        """An expression over one table's row, in which the catalog's names come before the entry's."""
        table = self.statement.layer.tables[path[-1].end if path else self.table]
        return bound(table, sql, self.statement.dialect, self._alias(path), within=("",))

    def rule(self, name: str, path: Path = ()) -> Tree:
        self.statement.basis.applied[name] = None
        rule = self.statement.layer.rules[name]
        if rule.entry.has:
            self.statement.basis.tables[rule.entry.has.table] = None
        return condition_of(self.statement.layer, rule, self._alias(path)) or exp.true()

    def stored(self, element: Element, path: Path = ()) -> Tree:
        path = (*path, *element.via)
        if element.column:
            return trees.column(element.column.name, self._alias(path))
        value = self.rule(element.rule, path) if element.rule else self.own(str(element.sql), path)
        if not path:
            return value
        # Where the join found no row there is no value, whatever the expression would make of NULLs.
        found = exp.Not(
            this=exp.Is(this=operand(self._key(path[-1], path[-1].keys[0][1], path)), expression=exp.Null())
        )
        return exp.Case(ifs=[exp.If(this=found, true=value)])

    def moment(self, element: Element, path: Path = ()) -> Tree:
        value = self.stored(element, path)
        is_text = element.column and element.column.family is Family.TEXT and self.statement.dialect != "sqlite"
        return self.dates.instant(value) if is_text else value

    def own_time(self, element: Element) -> Tree:
        return self.time.copy() if self.time else self.moment(element)

    def dimension(self, dimension: Dimension) -> Tree:
        element, path = dimension.element, dimension.path
        if dimension in self.given:
            return self.given[dimension].copy()
        if not dimension.is_time:
            return self.stored(element, path)
        moment = self.own_time(element) if dimension.own_time else self.moment(element, path)
        if dimension.custom:
            return self._custom(dimension, dimension.custom, moment)
        if dimension.part:
            return self.dates.part(moment, dimension.part)
        if dimension.grain == "week" and (rule := week_rule(self.statement.layer, self.statement.connection)):
            self.statement.basis.applied[rule.entry.name] = None
        return self.dates.start_of(moment, dimension.grain) if dimension.grain else self.dates.comparable(moment)

    def conditions(self, conditions: Iterable[Condition]) -> list[Tree]:
        return [substituted(self._with_times(each), self._term_of(each)) for each in conditions]

    def within(self, period: Period, time: Element | None) -> list[Tree]:
        limits = ((exp.GTE, period.start), (exp.LT, period.stop))
        return [
            arithmetic(operator, self.dates.comparable(self.own_time(time)), self.dates.literal(moment))
            for operator, moment in limits
            if moment and time
        ]

    def _term_of(self, condition: Condition) -> Callable[[exp.Column], Tree]:
        def value(column: exp.Column) -> Tree:
            term = condition.terms[int(column.name)]
            return self._lookup(term) if isinstance(term, Lookup) else self.dimension(term)

        return value

    def _with_times(self, condition: Condition) -> Tree:
        """Text that is compared with a time becomes a time, which not every engine sees to."""
        tree = exact_division(condition.tree.copy(), self.statement.dialect)
        for comparison in list(tree.find_all(*_COMPARISONS)):
            terms = [condition.terms[int(column.name)] for column in comparison.find_all(exp.Column)]
            if (
                len(terms) == 1
                and isinstance(term := terms[0], Dimension)
                and term.is_time
                and not (term.part or term.custom)
            ):
                sides = list(comparison.iter_expressions())
                for side in sides if any(isinstance(_uncast(side), exp.Column) for side in sides) else ():
                    with suppress(ValueError):
                        if side.is_string and not (moment := datetime.fromisoformat(side.name)).tzinfo:
                            side.replace(self.dates.literal(moment))
        # SQLite would make a number of it.
        for cast in reversed(list(tree.find_all(exp.Cast))) if self.statement.dialect == "sqlite" else ():
            if cast.to.is_type("timestamp", "datetime", "timestamptz") and cast is not tree:
                cast.replace(self.dates.instant(cast.this))
        return tree

    def _alias(self, path: Path) -> str:
        if path not in self._joined:
            link, before = path[-1], path[:-1]
            self._alias(before)
            alias = self._joined[path] = self.aliases.take(link.name or link.end)
            pairs = [(self._key(link, ours, before), self._key(link, theirs, path)) for ours, theirs in link.keys]
            pairs += self._partitions(path)
            equal = [arithmetic(exp.EQ, *pair) for pair in pairs]
            self.joins.append(join(self.statement.table(link.end, alias), equal, self._side))
            self.statement.basis.notes += doubts_of_join(self.statement.layer, link)
        return self._joined[path]

    def _key(self, link: Link, key: str, path: Path) -> Tree:
        table = self.statement.layer.tables[path[-1].end if path else self.table]
        if table.structure.column(key) and link.entity:
            return trees.column(key, self._alias(path))
        return self.own(key, path) if link.entity else value_of(table, key, self.statement.dialect, self._alias(path))

    def _partitions(self, path: Path) -> list[tuple[Tree, Tree]]:
        """Each partition of the table that is joined, and the same one of the nearest table before it that has it."""
        end, pairs = path[-1].end, []
        for name in self._partitions_of(end):
            holders = [at for at, link in enumerate(path) if name in self._partitions_of(link.start)]
            if holders:
                at = holders[-1]
                pairs.append((self._partition(path[at].start, name, path[:at]), self._partition(end, name, path)))
            else:
                self.statement.basis.notes.append(
                    f"{end} is partitioned by {name}, and {self.table} is not. If a key of {end} is in several "
                    f"partitions, rows of {self.table} count once for each; a filter on {name} prevents that."
                )
        return pairs

    def _partitions_of(self, table: str) -> list[str]:
        return [column.name for column in self.statement.layer.tables[table].entry.columns if column.partition]

    def _partition(self, table: str, name: str, path: Path) -> Tree:
        element = self.statement.elements.get(table, name)
        return self.dimension(Dimension(path, element, grain=element.grain))

    def _custom(self, dimension: Dimension, grain: str, moment: Tree) -> Tree:
        statement = self.statement
        name, column = statement.elements.calendars[statement.connection, grain]
        table, joined = statement.layer.tables[name], (name, dimension.path, dimension.element)
        if not table.entry.time:
            raise InvalidInputError(f"The calendar {name} has no 'time'.", "Name the column that holds each day.")
        if joined not in self._joined:
            alias = self._joined[joined] = self.aliases.take(name)
            day = self.dates.day(value_of(table, table.entry.time, statement.dialect, alias))
            self.joins.append(
                join(statement.table(name, alias), [arithmetic(exp.EQ, day, self.dates.day(moment))], "LEFT")
            )
        return value_of(table, column, statement.dialect, self._joined[joined])

    def _lookup(self, lookup: Lookup) -> Tree:
        name, keys, value = self._look_up(lookup)
        if lookup not in self._joined:
            ours = [self.dimension(key) for key in lookup.keys]
            alias = self._joined[lookup] = self.aliases.take(name)
            equal = [arithmetic(exp.EQ, own, trees.column(key, alias)) for own, key in zip(ours, keys, strict=True)]
            self.joins.append(join(clause(name, alias), equal, "LEFT"))
        return filled(trees.column(value, self._joined[lookup]), lookup.node.fill)


def _uncast(tree: Tree) -> Tree:
    return _uncast(tree.this) if isinstance(tree, exp.Cast | exp.Paren) else tree
