"""What a measure is made of, and what is wrong with how it is written."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress

from sqlglot import exp

from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.walking import reachable
from weirkeep.core.wording import listed
from weirkeep.semantic.compiler.conditions import measures_in_filter, read_condition
from weirkeep.semantic.compiler.fragments import columns_in, expression
from weirkeep.semantic.compiler.periods import read_span
from weirkeep.semantic.entries.measures import MeasureEntry
from weirkeep.semantic.layer import Layer, LayerTable
from weirkeep.warehouse.guard import DIALECTS
from weirkeep.warehouse.trees import Tree

# The key at fault, the cause and the fix.
Fault = tuple[str, str, str]

KINDS = ("sql", "formula", "cumulative", "conversion")
# A function that sqlglot does not know may be an aggregate.
AGGREGATES = (exp.AggFunc, exp.Filter, exp.WithinGroup, exp.Anonymous)
_ONLY_WITH = {"table": "sql", "time": "sql", "semi_additive": "sql", "inputs": "formula"}


def inputs_of(entry: MeasureEntry) -> tuple[str, ...]:
    """The measures that it is made of or filtered by."""
    names = [entry.inputs[name].measure or name if name in entry.inputs else name for name in _formula_names(entry)]
    names += [entry.cumulative.measure] if entry.cumulative else []
    names += [entry.conversion.base, entry.conversion.converted] if entry.conversion else []
    names += [name for _, text in _filters(entry) for name in measures_in_filter(text)]
    return tuple(dict.fromkeys(names))


def tables_of(layer: Layer, name: str) -> set[str]:
    """The names of the table entries that a measure aggregates, through any number of other measures."""
    seen = reachable([name], lambda each: inputs_of(layer.measures[each].entry) if each in layer.measures else ())
    return {table for each in seen if each in layer.measures and (table := layer.measures[each].entry.table)}


def faults_of(tables: Mapping[str, LayerTable], entry: MeasureEntry, dialect: str) -> list[Fault]:
    """Whether the measures and rules that it names exist is for the caller to say."""
    kinds = [kind for kind in KINDS if getattr(entry, kind) is not None]
    if len(kinds) != 1:
        cause = f"has {' and '.join(kinds)}" if kinds else "does not say what it measures"
        return [
            (kinds[-1] if kinds else "name", f"The measure {entry.name} {cause}.", f"Give one of {listed([*KINDS])}.")
        ]
    faults = [
        (key, f"'{key}' has no meaning beside '{kinds[0]}' in {entry.name}.", f"Remove it, or use '{kind}'.")
        for key, kind in _ONLY_WITH.items()
        if getattr(entry, key) and kind != kinds[0]
    ]
    if entry.cumulative and entry.cumulative.window and entry.cumulative.grain_to_date:
        faults.append(("cumulative", f"{entry.name} has both a window and a grain_to_date.", "Keep one."))
    if entry.sql is not None:
        faults += _aggregate_faults(tables, entry, entry.sql, dialect)
    if entry.formula is not None:
        faults += _formula_faults(entry, entry.formula, dialect)
    faults += _unreadable(_filters(entry), lambda text: read_condition(text, dialect))
    return [*faults, *_unreadable(_spans(entry), read_span)]


def _unreadable(texts: list[tuple[str, str]], read: Callable[[str], object]) -> Iterator[Fault]:
    for key, text in texts:
        try:
            read(text)
        except InvalidInputError as error:
            yield key, error.cause, error.fix


def _aggregate_faults(tables: Mapping[str, LayerTable], entry: MeasureEntry, sql: str, dialect: str) -> Iterator[Fault]:
    if entry.table is None or entry.table not in tables:
        cause = f"There is no table entry '{entry.table}'." if entry.table else f"{entry.name} has no table."
        yield "table", cause, did_you_mean(entry.table or "", tables, "Give the name of a table's entry.")
        return
    table = tables[entry.table]
    semi = entry.semi_additive
    yield from _unknown("time", [entry.time] if entry.time else [], table)
    yield from _unknown("semi_additive", [*semi.per, *([semi.time] if semi.time else [])] if semi else [], table)
    if semi and not (semi.time or entry.time or table.entry.time or table.entry.time_from):
        yield "semi_additive", f"{entry.name} has no time to find the {semi.keep} of.", f"Give {entry.table} a 'time'."
    try:
        tree = expression(sql, dialect)
    except InvalidInputError as error:
        yield "sql", error.cause, error.fix
        return
    if not tree.find(*AGGREGATES) or any(not column.find_ancestor(*AGGREGATES) for column in columns_in(tree)):
        yield "sql", f"`{sql[:120]}` is not an aggregate.", "Put each column inside sum(), count() or the like."
    if tree.find(exp.Window):
        yield "sql", f"{entry.name} uses a window function.", "Use 'cumulative', or a formula with an offset."
    own = {entry.table.casefold(), table.structure.name.table.casefold(), ""}
    for column in columns_in(tree):
        if column.table.casefold() not in own:
            fix = "Make a measure on that table, and combine the two in a formula."
            yield "sql", f"{column.table}.{column.name} is not a column of {entry.table}.", fix
    yield from _unknown("sql", [each.name for each in columns_in(tree) if each.table.casefold() in own], table)


def _unknown(key: str, names: Iterable[str], table: LayerTable) -> Iterator[Fault]:
    entry = table.entry
    known = [each.name for group in (table.structure.columns, entry.columns, entry.entities) for each in group]
    folded = {name.casefold() for name in (*known, *entry.filters)}
    for name in dict.fromkeys(names):
        if name.casefold() not in folded:
            yield (
                key,
                f"{entry.name} has no column '{name}'.",
                did_you_mean(name, known, f"It has {listed(known, 12)}."),
            )


def _formula_faults(entry: MeasureEntry, formula: str, dialect: str) -> Iterator[Fault]:
    try:
        tree = expression(formula, dialect)
    except InvalidInputError as error:
        yield "formula", error.cause, error.fix
        return
    if tree.find(exp.Query) or any(not each.find_ancestor(exp.Window) for each in tree.find_all(exp.AggFunc)):
        yield "formula", f"The formula of {entry.name} aggregates.", "Make a measure of that part, and name it here."
    if not columns_in(tree):
        yield "formula", f"The formula of {entry.name} names no measure.", "Name at least one."
    for name, given in entry.inputs.items():
        if given.offset and given.offset_to_grain:
            yield "inputs", f"The input {name} has both an offset and an offset_to_grain.", "Keep one."
        if name not in (used := [column.name for column in columns_in(tree)]):
            yield "inputs", f"The formula of {entry.name} does not use {name}.", did_you_mean(name, used, "Remove it.")


def _formula_names(entry: MeasureEntry) -> list[str]:
    return [column.name for column in columns_in(tree)] if (tree := _in_any_dialect(entry.formula)) else []


def _in_any_dialect(sql: str | None) -> Tree | None:
    for dialect in ("", *DIALECTS) if sql else ():
        with suppress(InvalidInputError):
            return expression(sql, dialect)
    return None


def _filters(entry: MeasureEntry) -> list[tuple[str, str]]:
    of_inputs = [("inputs", text) for given in entry.inputs.values() for text in given.filter]
    return [*(("filter", text) for text in entry.filter), *of_inputs]


def _spans(entry: MeasureEntry) -> list[tuple[str, str]]:
    windows = [(key, getattr(entry, key).window) for key in ("cumulative", "conversion") if getattr(entry, key)]
    offsets = [("inputs", given.offset) for given in entry.inputs.values()]
    return [(key, text) for key, text in (*windows, *offsets) if text is not None]
