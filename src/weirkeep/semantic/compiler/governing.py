"""Applies the business rules to an aggregate, and records which were applied and which waived."""

from collections.abc import Hashable, Sequence
from functools import lru_cache

from sqlglot import exp

from weirkeep.core.wall_time import WEEKDAYS
from weirkeep.semantic.compiler.fragments import columns_in, expression
from weirkeep.semantic.compiler.question import Basis
from weirkeep.semantic.entries.measures import MeasureEntry
from weirkeep.semantic.entries.rules import Netting
from weirkeep.semantic.layer import Layer, LayerTable, Rule
from weirkeep.semantic.links import LAYERS_REMEMBERED
from weirkeep.semantic.net_rules import with_netting
from weirkeep.semantic.own_columns import bound
from weirkeep.semantic.rules import rules_over, week_start
from weirkeep.warehouse.guard import render


def governed(
    layer: Layer, measure: MeasureEntry, waivers: Sequence[tuple[str, str]], basis: Basis
) -> tuple[tuple[str, ...], str]:
    """The rules that each row must meet, and the aggregate less whatever has to be netted off it."""
    kept, key = _kept(layer), (measure.name, tuple(waivers))
    if key not in kept:
        kept[key] = _governed(layer, measure, waivers, own := Basis()), own
    result, own = kept[key]
    basis.tables |= own.tables
    basis.applied |= own.applied
    basis.waived |= own.waived
    basis.notes += own.notes
    return result


@lru_cache(maxsize=LAYERS_REMEMBERED)
def _kept(layer: Layer) -> dict[Hashable, tuple[tuple[tuple[str, ...], str], Basis]]:
    """Netting takes a proof, which is the same for every question."""
    return {}


def _governed(
    layer: Layer, measure: MeasureEntry, waivers: Sequence[tuple[str, str]], basis: Basis
) -> tuple[tuple[str, ...], str]:
    table, sql, conditions = layer.tables[str(measure.table)], str(measure.sql), []
    dialect = layer.sources[table.connection].dialect
    _note_subqueries(layer, measure, dialect, basis)
    for rule in rules_over(layer, table.entry.name):
        entry = rule.entry
        if waiver := next((each for each in waivers if each[1] == entry.name), None):
            basis.waived[waiver] = None
        elif entry.net:
            tree = expression(sql, dialect)
            if is_changed := (netted := with_netting(rule, tree, dialect, table)) != tree:
                sql = render(netted, dialect)
            _note_netting(measure, table, rule, entry.net, dialect, basis, is_changed=is_changed)
        elif (entry.require or entry.has) and not entry.defines:
            conditions.append(entry.name)
            basis.applied[entry.name] = None
    return tuple(conditions), sql


def _note_netting(
    measure: MeasureEntry, table: LayerTable, rule: Rule, net: Netting, dialect: str, basis: Basis, *, is_changed: bool
) -> None:
    name, columns = rule.entry.name, columns_in(bound(table, str(measure.sql), dialect, "own", within=("",)))
    values = {each.name.casefold() for each in columns if not each.find_ancestor(exp.Predicate, exp.Count, exp.Where)}
    if not (is_changed or net.column.casefold() in values):
        return
    amounts = {each.name.casefold() for each in columns_in(bound(rule.table or table, net.subtract, dialect, "own"))}
    if is_changed or amounts <= {each.name.casefold() for each in columns}:
        basis.applied[name] = None
    else:
        basis.notes.append(
            f"{measure.name} takes {net.column} as it is stored: the rule {name} nets only its sums and averages. "
            f"Subtract {net.subtract} in the measure, or waive the rule."
        )
    if is_changed and amounts and amounts <= values:
        basis.notes.append(
            f"{measure.name} uses {net.subtract} in a way of its own, and the rule {name} takes it off {net.column} "
            "as well. Waive the rule if that is not meant."
        )


def _note_subqueries(layer: Layer, measure: MeasureEntry, dialect: str, basis: Basis) -> None:
    read = {each.name.casefold() for each in expression(str(measure.sql), dialect).find_all(exp.Table)}
    connection = layer.tables[str(measure.table)].connection
    for name, table in layer.tables.items() if read else ():
        if table.connection == connection and table.structure.name.table.casefold() in read:
            basis.tables[name] = None
            if rules_over(layer, name):
                basis.notes.append(
                    f"{measure.name} reads {table.structure.name} in a subquery, where no rule is applied. "
                    "Make a measure of that part, and combine the two in a formula."
                )


def first_weekday(layer: Layer, connection: str) -> int:
    """Counted from 0 for Monday."""
    return WEEKDAYS.index(week_start(layer, connection))
