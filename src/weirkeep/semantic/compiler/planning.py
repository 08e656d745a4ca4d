"""Breaks measures down into aggregates, each over the rows of one table, with the rules and filters that reach it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.semantic.compiler.conditions import Mention, read_condition
from weirkeep.semantic.compiler.doubts import doubts_of
from weirkeep.semantic.compiler.elements import Elements
from weirkeep.semantic.compiler.fragments import columns_in, expression
from weirkeep.semantic.compiler.governing import first_weekday, governed
from weirkeep.semantic.compiler.periods import coarsest, read_span
from weirkeep.semantic.compiler.plan import (
    Aggregate,
    Condition,
    Events,
    Formula,
    Lookup,
    Node,
    Period,
    Rows,
    Scan,
    Shift,
    Snapshot,
    Window,
    aggregates_in,
)
from weirkeep.semantic.compiler.question import Basis, Question
from weirkeep.semantic.compiler.resolving import METRIC_TIME, Dimension, Viewpoint
from weirkeep.semantic.compiler.timing import timed
from weirkeep.semantic.entries.measures import Conversion, Cumulative, Input, MeasureEntry
from weirkeep.semantic.layer import Layer, Measure


@dataclass(frozen=True)
class _Asked:
    """What a measure inherits from the question, and from the measures that use it."""

    question: Question
    # The group-bys, with every time's grain.
    names: tuple[str, ...]
    # What `metric_time` means in a filter.
    grain: str
    filters: tuple[str, ...]
    shifts: tuple[Shift, ...] = ()
    window: Window | None = None
    gapless: bool = False
    # Pairs of a measure and the rule that it waives.
    waivers: tuple[tuple[str, str], ...] = ()


def measure_named(layer: Layer, name: str) -> Measure:
    """By its name, or else by its name or a synonym in any case, if only one measure has that."""
    if name in layer.blocked:
        raise InvalidInputError(f"{name} cannot be answered: {layer.blocked[name]}", "Run `weirkeep semantic check`.")
    if name in layer.measures:
        return layer.measures[name]
    spellings = {
        each: {text.casefold() for text in (each, *found.entry.synonyms)} for each, found in layer.measures.items()
    }
    alike = [each for each, texts in spellings.items() if name.casefold() in texts]
    if len(alike) == 1:
        return measure_named(layer, alike[0])
    known = f"The measures are {listed(sorted(layer.measures), 12)}." if layer.measures else ""
    fix = did_you_mean(name, [*layer.measures, *layer.blocked], known or "Start with `weirkeep semantic draft NAME`.")
    if layer.problems and not (layer.measures or layer.blocked):
        fix = f"No measure could be read. {layer.problems[0]}"
    elif layer.problems:
        fix += " Some entries have errors, which `weirkeep semantic check` lists."
    raise NotFoundError(f"There is no measure '{name[:100]}'.", f"Choose one of {listed(alike)}." if alike else fix)


class Planner:
    """For one question on one connection."""

    def __init__(self, elements: Elements, connection: str, basis: Basis) -> None:
        self.elements, self.layer, self.connection, self.basis = elements, elements.layer, connection, basis
        self.dialect = self.layer.sources[connection].dialect
        self._planned = 0

    def plan(self, question: Question) -> tuple[tuple[str, ...], list[Node]]:
        """The names of the group-bys, and a node for each measure."""
        entries = [self._entry(name) for name in question.metrics]
        viewpoints = self.viewpoints(question.metrics)
        wanted = [entry.grain or "day" for entry in entries]
        dated = [*viewpoints, *self.viewpoints([each.conversion.converted for each in entries if each.conversion])]
        grain = coarsest([*wanted, *(each.time.grain for each in dated if each.time and each.time.grain)])
        names = tuple(with_grain(name, viewpoints, grain) for name in question.group_by)
        asked = _Asked(question, names, grain, question.where)
        return names, [self._node(entry, asked) for entry in entries]

    def viewpoints(self, measures: Sequence[str]) -> list[Viewpoint]:
        """One for each aggregate that has to be grouped."""
        return [each for name in measures for each in self._viewpoints(self._entry(name))]

    def conditions(self, viewpoint: Viewpoint, texts: Sequence[str], grain: str) -> tuple[Condition, ...]:
        written = {text: read_condition(text, self.dialect) for text in texts}
        return tuple(
            Condition(text, tuple(self._term(viewpoint, mention, grain) for mention in each.mentions), each.tree)
            for text, each in written.items()
        )

    def _entry(self, name: str) -> MeasureEntry:
        measure = measure_named(self.layer, name)
        if measure.connection != self.connection:
            raise InvalidInputError(
                f"{name} is on {measure.connection}, and the rest of the query on {self.connection}.",
                "Ask for each connection's measures apart.",
            )
        self._planned += 1
        if self._planned > limits.QUERY_MEASURES:
            raise InvalidInputError(
                f"The query is made of over {limits.QUERY_MEASURES} measures.", "Ask for fewer at once."
            )
        return measure.entry

    def _viewpoints(self, entry: MeasureEntry) -> Iterator[Viewpoint]:
        if entry.table:
            element = self.elements.get(entry.table, entry.time) if entry.time else self.elements.time_of(entry.table)
            yield Viewpoint(self.elements, entry.table, element, entry.name, self.basis.notes)
        names = [given.measure or name for name, given in self._inputs(entry).items()]
        names += [entry.cumulative.measure] if entry.cumulative else [entry.conversion.base] if entry.conversion else []
        yield from self.viewpoints(names)

    def _inputs(self, entry: MeasureEntry) -> dict[str, Input]:
        columns = columns_in(expression(entry.formula, self.dialect)) if entry.formula else []
        return {column.name: entry.inputs.get(column.name) or Input() for column in columns}

    def _node(self, entry: MeasureEntry, asked: _Asked) -> Node:
        waivers = (*asked.waivers, *((entry.name, rule) for rule in entry.waives))
        asked = replace(asked, waivers=waivers, gapless=asked.gapless or entry.join_to_timespine)
        if entry.sql:
            return self._aggregate(entry, asked)
        asked = replace(asked, filters=(*asked.filters, *entry.filter))
        if entry.cumulative:
            return self._cumulative(entry, entry.cumulative, asked)
        if entry.conversion:
            return self._conversion(entry, entry.conversion, asked)
        inputs = {name: self._input(name, given, asked) for name, given in self._inputs(entry).items()}
        return Formula(entry.name, expression(str(entry.formula), self.dialect), inputs, entry.fill_nulls_with)

    def _input(self, name: str, given: Input, asked: _Asked) -> Node:
        shift = read_span(given.offset) if given.offset else given.offset_to_grain
        shifts = (*asked.shifts, shift) if shift else asked.shifts
        asked = replace(asked, filters=(*asked.filters, *given.filter), shifts=shifts)
        return replace(self._node(self._entry(given.measure or name), asked), name=name)

    def _aggregate(self, entry: MeasureEntry, asked: _Asked) -> Aggregate:
        [viewpoint] = self._viewpoints(entry)
        table, time = viewpoint.table, viewpoint.time
        inherited = self.conditions(viewpoint, asked.filters, asked.grain)
        conditions = dict.fromkeys((*inherited, *self.conditions(viewpoint, entry.filter, asked.grain)))
        rules, sql = governed(self.layer, entry, asked.waivers, self.basis)
        keys = tuple(map(viewpoint.dimension, asked.names))
        snapshot = None
        if semi := entry.semi_additive:
            dated_by = self.elements.get(table, semi.time) if semi.time else viewpoint.own_time()
            snapshot = Snapshot(
                dated_by, semi.keep == "last", tuple(self.elements.get(table, each) for each in semi.per)
            )
        gaps = tuple(each for each in inherited if set(each.terms) <= set(keys)) if asked.gapless else None
        rows = Rows(table, time, tuple(conditions), rules)
        scan = Scan(rows, asked.names, keys, Period(), "day", asked.shifts, asked.window, snapshot, None, gaps)
        scan = timed(scan, viewpoint, asked.question, first_weekday(self.layer, self.connection))
        aggregate = Aggregate(entry.name, scan, sql, entry.fill_nulls_with)
        self.basis.notes += doubts_of(self.layer, aggregate, {rule for _, rule in asked.waivers})
        return aggregate

    def _plain(self, name: str, user: MeasureEntry, asked: _Asked) -> Aggregate:
        entry = self._entry(name)
        node = self._node(entry, asked) if entry.sql and not entry.semi_additive else None
        if not isinstance(node, Aggregate):
            raise InvalidInputError(
                f"{user.name} is built on {name}, which is not a plain aggregate.",
                "Build it on measures that have 'sql' and are not semi-additive, and combine the results in a formula.",
            )
        return node

    def _cumulative(self, entry: MeasureEntry, cumulative: Cumulative, asked: _Asked) -> Node:
        span = read_span(cumulative.window) if cumulative.window else None
        fill = entry.fill_nulls_with
        fill = self._entry(cumulative.measure).fill_nulls_with if fill is None else fill
        window = Window(span, cumulative.grain_to_date, cumulative.period_agg, fill)
        node = self._plain(cumulative.measure, entry, replace(asked, window=window))
        return replace(node, name=entry.name, fill=fill)

    def _conversion(self, entry: MeasureEntry, conversion: Conversion, asked: _Asked) -> Node:
        base = self._plain(conversion.base, entry, asked)
        after = self._plain(conversion.converted, entry, _Asked(Question(), (), "day", (), waivers=asked.waivers))
        first, second = base.scan.rows, after.scan.rows
        if not (first.time and second.time) or base.scan.needs_calendar:
            raise InvalidInputError(
                f"{entry.name} cannot be worked out: its events need times, and an offset of a fixed length at most.",
                f"Give {first.table} and {second.table} a 'time', and write an offset in days or weeks.",
            )
        pairs = [(conversion.entity, conversion.entity), *conversion.same.items()]
        same = tuple((self.elements.get(first.table, a), self.elements.get(second.table, b)) for a, b in pairs)
        events = Events(second, same, read_span(conversion.window) if conversion.window else None)
        inputs = {"base": base, "converted": replace(after, scan=replace(base.scan, events=events, gaps=None))}
        tree = (
            expression("converted / base", self.dialect)
            if conversion.calculation == "rate"
            else exp.column("converted")
        )
        return Formula(entry.name, tree, inputs, entry.fill_nulls_with)

    def _term(self, viewpoint: Viewpoint, mention: Mention, grain: str) -> Dimension | Lookup:
        if not mention.by:
            found = viewpoint.dimension(mention.name)
            if found.needs or not (found.own_time or found.element.grain):
                return found
            # A time is as exact as it is declared to be, but `metric_time` is what it would be in a group-by.
            return replace(found, grain=grain if mention.name.casefold() == METRIC_TIME else found.element.grain)
        names, [node] = self.plan(Question((mention.name,), mention.by))
        inner = next(aggregates_in(node)).scan.keys
        # However the measure reaches an entity, the rows that are filtered have their own way to it.
        outer = [
            key.element.name if key.element.kind == "entity" else name for name, key in zip(names, inner, strict=True)
        ]
        return Lookup(mention.name, names, tuple(map(viewpoint.dimension, outer)), node)


def with_grain(name: str, viewpoints: Sequence[Viewpoint], grain: str) -> str:
    """A group-by's name, with the grain that a time has by default. `grain` is that of `metric_time`."""
    found = [viewpoint.dimension(name) for viewpoint in viewpoints]
    if found[0].needs or not any(each.is_time for each in found):
        return name
    own = grain if name.casefold() == METRIC_TIME else coarsest(each.element.grain or "day" for each in found)
    return f"{name}__{own}"
