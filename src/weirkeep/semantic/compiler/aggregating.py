"""The SELECTs that work out the aggregates of one scan, a row for each group."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from weirkeep.semantic.compiler.calendars import TIME, Calendars
from weirkeep.semantic.compiler.dates import arithmetic
from weirkeep.semantic.compiler.elements import Element
from weirkeep.semantic.compiler.formulas import as_fraction, filled
from weirkeep.semantic.compiler.partials import carried, in_two_stages
from weirkeep.semantic.compiler.periods import Span, coarsest
from weirkeep.semantic.compiler.plan import Events, Rows, Scan, Snapshot, Window
from weirkeep.semantic.compiler.reading import Reading
from weirkeep.semantic.compiler.resolving import Dimension
from weirkeep.semantic.compiler.statement import Names, Statement, clause, columns_of, join, over, select, stacked
from weirkeep.warehouse import trees
from weirkeep.warehouse.trees import Tree


class Aggregation:
    """`keys` names the group-bys' columns, and `aggregates` gives the SQL of each other column."""

    def __init__(
        self,
        statement: Statement,
        calendars: Calendars,
        reading: Callable[[str], Reading],
        scan: Scan,
        keys: Sequence[str],
        aggregates: Mapping[str, str],
    ) -> None:
        self.statement, self.dates, self.calendars, self._reading = statement, statement.dates, calendars, reading
        self.scan, self.keys, self.aggregates = scan, dict(zip(keys, scan.keys, strict=True)), aggregates
        self.names = Names([*keys, *aggregates])
        self.time = self.names.take(TIME)

    def query(self) -> exp.Query:
        scan = self.scan
        if scan.events:
            query = self._converted(scan.events)
        elif scan.snapshot:
            query = self._at_snapshot(scan.snapshot)
        elif scan.window:
            return self._accumulated(scan.window)
        else:
            reading, where = self._rows()
            query = reading.select(self._keys(reading) | self._values(reading), where, len(self.keys))
        return self._without_gaps(query)

    def _keys(self, reading: Reading) -> dict[str, Tree]:
        return {name: reading.dimension(key) for name, key in self.keys.items()}

    def _values(self, reading: Reading) -> dict[str, Tree]:
        return {name: reading.own(sql) for name, sql in self.aggregates.items()}

    def _rows(self) -> tuple[Reading, list[Tree]]:
        scan = self.scan
        reading = self._reading(scan.rows.table)
        moved = (
            self._move(reading, reading.moment(scan.rows.time))
            if scan.rows.time and (scan.shifts or scan.window)
            else []
        )
        return reading, [*_met(reading, scan.rows), *reading.within(scan.period, scan.rows.time), *moved]

    def _move(self, reading: Reading, stored: Tree) -> list[Tree]:
        """Gives each row the times at which it counts. Returns what those times must meet."""
        scan, dates = self.scan, self.dates
        if not scan.needs_calendar:
            for shift in reversed(scan.shifts):
                assert isinstance(shift, Span)
                stored = dates.moved(stored, shift)
            reading.time = stored
            return []
        calendar = self.calendars.of(scan.step)
        alias = reading.aliases.take(calendar)
        reading.time = trees.column(TIME, alias)
        reading.joins.append(join(clause(calendar, alias), self._matches(stored, reading.time.copy())))
        grains = [key.grain for key in scan.time_keys if key.grain]
        if scan.window or scan.step in grains or all(isinstance(shift, Span) for shift in scan.shifts):
            return []
        # Every day of a period would repeat the same start, so only the days that begin one count.
        day = dates.start_of(reading.time, scan.step)
        return [exp.or_(*(arithmetic(exp.EQ, day.copy(), dates.start_of(day.copy(), grain)) for grain in grains))]

    def _matches(self, stored: Tree, time: Tree) -> list[Tree]:
        scan, dates, window = self.scan, self.dates, self.scan.window
        for shift in scan.shifts:
            time = dates.moved(time, -shift) if isinstance(shift, Span) else dates.start_of(time, shift)
        grain = scan.grain if scan.grain and scan.in_whole_months and not window else scan.step
        own = dates.start_of(stored, grain)
        matches = [arithmetic(exp.LTE if window else exp.EQ, own.copy(), dates.start_of(time.copy(), grain))]
        if window and window.span:
            matches.append(arithmetic(exp.GT, own, dates.start_of(dates.moved(time, -window.span), grain)))
        elif window and window.since:
            matches.append(arithmetic(exp.GTE, own, dates.start_of(time, window.since)))
        return matches

    def _accumulated(self, window: Window) -> exp.Query:
        reading, where, values = self._rows_by_step() or self._rows_as_they_are()
        keys = self._keys(reading)
        if self.scan.grain == self.scan.step:
            return self._without_gaps(reading.select(keys | values, where, len(keys)))
        assert reading.time
        steps = reading.select(
            {**keys, self.time: self.dates.start_of(reading.time.copy(), self.scan.step), **values},
            where,
            len(keys) + 1,
        )
        name = self.statement.define(f"each_{self.scan.step}", self._without_gaps(steps, by_step=True))
        keys, values = columns_of(name, keys), columns_of(name, values)
        if window.period_agg == "average":
            exact = {
                label: as_fraction(filled(each, window.fill), self.statement.dialect) for label, each in values.items()
            }
            averages = {label: exp.Avg(this=value) for label, value in exact.items()}
            return select(keys | averages, clause(name), group_by=len(keys))
        order = [(trees.column(self.time, name), window.period_agg == "last")]
        rank = {self.time: over(exp.RowNumber(), [key.copy() for key in keys.values()], order)}
        ranked = self.statement.define("ranked", select(keys | values | rank, clause(name)))
        is_first = arithmetic(exp.EQ, trees.column(self.time, ranked), 1)
        return select(columns_of(ranked, keys | values), clause(ranked), where=[is_first])

    def _rows_as_they_are(self) -> tuple[Reading, list[Tree], dict[str, Tree]]:
        reading, where = self._rows()
        return reading, where, self._values(reading)

    def _rows_by_step(self) -> tuple[Reading, list[Tree], dict[str, Tree]] | None:
        """Added up for each step first, since every row would otherwise meet every later day of its window."""
        scan, rows = self.scan, self.scan.rows
        if rows.time is None or any(each.mentions_time and not each.only_time for each in rows.conditions):
            return None
        inner, name = self._reading(rows.table), self.statement.names.take(f"{rows.table}_by_{scan.step}")
        if not (stages := in_two_stages(self._values(inner), name, self.names)):
            return None
        others = {label: key for label, key in self.keys.items() if not key.own_time}
        groups = {label: inner.dimension(key) for label, key in others.items()}
        groups[self.time] = self.dates.start_of(inner.moment(rows.time), scan.step)
        untimed = replace(rows, conditions=tuple(each for each in rows.conditions if not each.only_time))
        self.statement.define_as(name, inner.select(groups | stages[0], _met(inner, untimed), len(groups)))
        reading = self._reading_of(name)
        reading.given = {key: trees.column(label, name) for label, key in others.items()}
        moved = self._move(reading, trees.column(self.time, name))
        return reading, [*self._in_time(reading), *moved], stages[1]

    def _reading_of(self, name: str) -> Reading:
        reading = self._reading("")
        reading.source = clause(reading.aliases.take(name))
        return reading

    def _in_time(self, reading: Reading) -> list[Tree]:
        rows = self.scan.rows
        filters = reading.conditions(each for each in rows.conditions if each.only_time)
        return [*filters, *reading.within(self.scan.period, rows.time)]

    def _at_snapshot(self, snapshot: Snapshot) -> exp.Select:
        (reading, where), name = self._rows(), self.statement.names.take("snapshots")
        columns, values = carried(self._values(reading), name, self.names)
        periods = [key for key in self.scan.keys if key.own_time or (key.element == snapshot.time and not key.path)]
        groups = [*map(reading.stored, snapshot.per), *map(reading.dimension, periods)]
        time, kept = self._exact(reading, snapshot.time), self.names.take("kept_time")
        extreme = over((exp.Max if snapshot.last else exp.Min)(this=time.copy()), groups)
        self.statement.define_as(
            name, reading.select({**self._keys(reading), **columns, self.time: time, kept: extreme}, where)
        )
        is_kept = arithmetic(exp.EQ, trees.column(self.time, name), trees.column(kept, name))
        return select(columns_of(name, self.keys) | values, clause(name), where=[is_kept], group_by=len(self.keys))

    def _exact(self, reading: Reading, time: Element) -> Tree:
        moment = reading.moment(time)
        return self.dates.start_of(moment, time.grain) if time.grain else self.dates.comparable(moment)

    def _converted(self, events: Events) -> exp.Select:
        statement, time = self.statement, self.time
        (before, where), after = self._rows(), self._reading(events.rows.table)
        assert self.scan.rows.time and events.rows.time
        same = {self.names.take(pair[0].name): pair for pair in events.same}
        bases = {**self._keys(before), time: self._exact(before, self.scan.rows.time)}
        bases |= {label: before.stored(element) for label, (element, _) in same.items()}
        first = statement.define("base_events", before.select(bases, where).distinct(copy=False))
        name, identity = statement.names.take("credited"), self.names.take("event")
        columns, values = carried(self._values(after), name, self.names)
        moment = self._exact(after, events.rows.time)
        later = {identity: over(exp.RowNumber(), [], [(moment.copy(), False)]), time: moment, **columns}
        later |= {label: after.stored(element) for label, (_, element) in same.items()}
        second = statement.define("later_events", after.select(later, _met(after, events.rows)))
        matches = [arithmetic(exp.EQ, trees.column(label, first), trees.column(label, second)) for label in same]
        matches += self._in_order(trees.column(time, first), trees.column(time, second), events)
        order = [(trees.column(label, first), label == time) for label in (time, *self.keys)]
        ranked = columns_of(first, self.keys) | columns_of(second, columns)
        ranked[place := self.names.take("place")] = over(exp.RowNumber(), [trees.column(identity, second)], order)
        statement.define_as(name, select(ranked, clause(first), [join(clause(second), matches)]))
        is_latest = arithmetic(exp.EQ, trees.column(place, name), 1)
        return select(columns_of(name, self.keys) | values, clause(name), where=[is_latest], group_by=len(self.keys))

    def _in_order(self, earlier: Tree, later: Tree, events: Events) -> list[Tree]:
        """As exactly as the less exact of the two times tells."""
        dates, grains = self.dates, {time.grain for time in (self.scan.rows.time, events.rows.time) if time}
        if len(grains) > 1:
            earlier, later = (dates.start_of(each, coarsest(filter(None, grains))) for each in (earlier, later))
        matches = [arithmetic(exp.LTE, earlier.copy(), later.copy())]
        if events.window:
            matches.append(arithmetic(exp.GT, earlier, dates.comparable(dates.moved(later, -events.window))))
        return matches

    def _without_gaps(self, query: exp.Query, *, by_step: bool = False) -> exp.Query:
        """`by_step` says that the query is grouped by each step as well."""
        if (conditions := self.scan.gaps) is None:
            return query
        statement, everything = self.statement, query.named_selects
        found, times = (
            statement.define("with_data", query),
            {label: key for label, key in self.keys.items() if key.own_time},
        )
        if by_step and self.scan.rows.time:
            times[self.time] = Dimension((), self.scan.rows.time, own_time=True, grain=self.scan.step)
        reading = self._reading_of(calendar := self.calendars.of(self.scan.step))
        reading.time = trees.column(TIME, calendar)
        every = reading.select({label: reading.dimension(key) for label, key in times.items()}, self._in_time(reading))
        with_data = select(columns_of(found, times), clause(found))
        gaps = statement.define("gaps", exp.Except(this=every, expression=with_data, distinct=True))
        empty = {label: trees.column(label, gaps) if label in times else exp.Null() for label in everything}
        whole = stacked([select(columns_of(found, everything), clause(found)), select(empty, clause(gaps))])
        if not (remaining := [each for each in conditions if not each.only_time]):
            return whole
        reading = self._reading_of(name := statement.define("every_period", whole))
        reading.given = {key: trees.column(label, name) for label, key in self.keys.items()}
        return reading.select(columns_of(name, everything), reading.conditions(remaining))


def _met(reading: Reading, rows: Rows) -> list[Tree]:
    return [*map(reading.rule, rows.rules), *reading.conditions(rows.conditions)]
