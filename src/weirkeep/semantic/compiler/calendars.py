"""A row for each day, or other step, that an answer may have. It is generated: no table of days is needed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from sqlglot import exp

from weirkeep.semantic.compiler.dates import arithmetic, call, cast
from weirkeep.semantic.compiler.periods import MONTHS_IN, Span
from weirkeep.semantic.compiler.plan import Condition, Scan
from weirkeep.semantic.compiler.reading import Reading
from weirkeep.semantic.compiler.resolving import Dimension
from weirkeep.semantic.compiler.statement import Statement, clause, join, select, stacked
from weirkeep.warehouse import trees
from weirkeep.warehouse.trees import Tree, number

TIME = "time"
_FIRST, _LAST, _NUMBER = "first", "last", "n"
# Trino's longest sequence.
_BLOCK = 10_000


class Calendars:
    """Those of one answer. They span all of its scans, so that no measure stops before the others do."""

    def __init__(self, statement: Statement, scans: Sequence[Scan], reading: Callable[[str], Reading]) -> None:
        self.statement, self.dates, self._scans, self._reading = statement, statement.dates, scans, reading
        self._defined: dict[str, str] = {}

    def of(self, step: str) -> str:
        """The name of a WITH clause with the column `TIME`."""
        if step not in self._defined:
            self._defined[step] = self.statement.define("calendar", self._steps(self._extent(step), step))
        return self._defined[step]

    def _extent(self, step: str) -> str:
        limits = {}
        for name, extreme in ((_FIRST, exp.Min), (_LAST, exp.Max)):
            found = (each for scan in self._scans for each in self._candidates(scan, step, is_end=name == _LAST))
            source = trees.subquery(stacked(list(dict.fromkeys(found))), "candidates")
            limit = self.dates.start_of(extreme(this=trees.column(TIME, "candidates")), step)
            limits[name] = exp.Subquery(this=select({TIME: limit}, source))
        return self.statement.define("extent", select(limits, None))

    def _candidates(self, scan: Scan, step: str, *, is_end: bool) -> Iterator[exp.Query]:
        """The period's own limit, or else those of the rows that count and of the filters on time."""
        dates, time = self.dates, scan.rows.time
        if limit := scan.period.stop if is_end else scan.period.start:
            yield select({TIME: dates.instant(dates.literal(limit))}, None)
            return
        for fixed, grain in limits_in(scan.rows.conditions, is_end=is_end, literal=dates.literal):
            yield select({TIME: dates.instant(self._end_of(fixed, grain, step) if is_end else fixed)}, None)
        if not (time and time.table):
            return
        reading = self._reading(time.table)
        value: Tree = (exp.Max if is_end else exp.Min)(this=dates.comparable(reading.moment(time)))
        source, joins, where = reading.source, reading.joins, list(map(reading.rule, scan.rows.rules))
        for move in _reach(scan) if is_end else ():
            if self.statement.dialect == "sqlite":
                # Its parser gives up on calls that are nested about twenty deep.
                name = self.statement.define("reach", select({TIME: value}, source, joins, where))
                value, source, joins, where = trees.column(TIME, name), clause(name), [], []
            value = dates.moved(value, move) if isinstance(move, Span) else self._end_of(value, move, step)
        if not is_end and scan.window and scan.gaps is not None and scan.grain:
            value = dates.start_of(value, scan.grain)
        yield select({TIME: dates.instant(value)}, source, joins, where)

    def _end_of(self, value: Tree, grain: str, step: str) -> Tree:
        if grain == step:
            return value
        return self.dates.moved(self.dates.moved(self.dates.start_of(value, grain), Span(1, grain)), Span(-1, step))

    def _steps(self, extent: str, step: str) -> exp.Select:
        dates, span = self.dates, Span(1, step)
        if series := dates.series(trees.column(_FIRST, extent), trees.column(_LAST, extent), span):
            return select({TIME: series}, clause(extent))

        def nth(position: Tree) -> Tree:
            return dates.start_of(dates.moved(trees.column(_FIRST, extent), span, position), step)

        def is_within(position: Tree) -> Tree:
            return arithmetic(exp.LTE, nth(position), trees.column(_LAST, extent))

        is_trino = self.statement.dialect == "trino"
        numbers = self._sequences(extent, step) if is_trino else self._doublings(extent, is_within)
        position = trees.column(_NUMBER, numbers)
        return select({TIME: nth(position)}, clause(extent), [join(clause(numbers), [])], [is_within(position.copy())])

    def _doublings(self, extent: str, is_within: Callable[[Tree], Tree]) -> str:
        """0, 1, 2 and so on, as a binary tree, since MySQL stops a recursion after 1,000 rounds."""
        name, self.statement.recursive = self.statement.names.take("numbers"), True
        sides = trees.subquery(stacked([select({_NUMBER: number(side)}, None) for side in (1, 2)]), "sides")
        child = arithmetic(exp.Add, arithmetic(exp.Mul, trees.column(_NUMBER, name), 2), trees.column(_NUMBER, "sides"))
        joins = [join(sides, []), join(clause(extent), [])]
        children = select({_NUMBER: child}, clause(name), joins, [is_within(child.copy())])
        root = select({_NUMBER: cast(number(0), exp.DType.BIGINT)}, None)
        return self.statement.define_as(name, stacked([root, children]), [_NUMBER])

    def _sequences(self, extent: str, step: str) -> str:
        def sequence(last: Tree, alias: str) -> exp.Join:
            named = exp.TableAlias(this=trees.name(alias), columns=[trees.name(_NUMBER)])
            return join(exp.Unnest(expressions=[call("SEQUENCE", number(0), last)], alias=named), [])

        steps = call("DATE_DIFF", trees.text(step), trees.column(_FIRST, extent), trees.column(_LAST, extent))
        blocks = exp.Div(this=steps, expression=number(_BLOCK), typed=True)
        position = arithmetic(exp.Mul, trees.column(_NUMBER, "blocks"), _BLOCK)
        position = arithmetic(exp.Add, position, trees.column(_NUMBER, "units"))
        joins = [sequence(blocks, "blocks"), sequence(number(_BLOCK - 1), "units")]
        return self.statement.define("numbers", select({_NUMBER: position}, clause(extent), joins))


def _reach(scan: Scan) -> Iterator[Span | str]:
    """What leads from the last row to the last time at which it counts: spans to add, and periods to finish."""
    window = scan.window
    yield from filter(None, (window.span, window.since) if window else ())
    for shift in reversed(scan.shifts):
        yield from (shift, "month") if isinstance(shift, Span) and shift.unit in MONTHS_IN else (shift,)
    if window and scan.grain and scan.grain != scan.step:
        yield scan.grain


def limits_in(
    conditions: Sequence[Condition], *, is_end: bool, literal: Callable[[datetime], Tree]
) -> Iterator[tuple[Tree, str]]:
    """The fixed times up to which, or from which, filters let a measure's time go, each with the filter's grain."""
    for condition in conditions:
        for column in condition.tree.find_all(exp.Column):
            term = condition.terms[int(column.name)]
            if isinstance(term, Dimension) and term.own_time and not (term.part or term.custom):
                for value in _limits_of(column, is_end=is_end):
                    given = value.this if isinstance(value, exp.Cast) else value
                    with suppress(ValueError):
                        fixed = literal(datetime.fromisoformat(given.name)) if given.is_string else value.copy()
                        yield fixed, term.grain or "day"


def _limits_of(side: Tree, *, is_end: bool) -> list[Tree]:
    while isinstance(side.parent, exp.Cast | exp.Paren):
        side = side.parent
    comparison = side.parent
    if isinstance(comparison, exp.Between):
        values = [comparison.args["high" if is_end else "low"]]
    elif isinstance(comparison, exp.EQ | exp.In):
        values = list(comparison.iter_expressions())
    elif isinstance(comparison, exp.LT | exp.LTE | exp.GT | exp.GTE):
        is_below = isinstance(comparison, exp.LT | exp.LTE) == (comparison.this is side)
        values = list(comparison.iter_expressions()) if is_below == is_end else []
    else:
        values = []
    return [value for value in values if not value.find(exp.Column) and not value.is_number]
