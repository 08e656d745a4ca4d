"""Which business rules govern a table, and their conditions as SQL."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from sqlglot import exp

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.refs import TableName
from weirkeep.semantic.compiler.fragments import operand
from weirkeep.semantic.entries.rules import Related, Weekday
from weirkeep.semantic.layer import Layer, Rule
from weirkeep.semantic.links import LAYERS_REMEMBERED, Link, links_of
from weirkeep.semantic.own_columns import bound, value_of
from weirkeep.warehouse import trees
from weirkeep.warehouse.trees import Tree


def rules_on(layer: Layer, table: str) -> tuple[Rule, ...]:
    """Of every form, in the order written. One that `defines` a filter applies only where it is asked for."""
    return _by_table(layer).get(table, ())


@lru_cache(maxsize=LAYERS_REMEMBERED)
def _by_table(layer: Layer) -> Mapping[str | None, tuple[Rule, ...]]:
    found = defaultdict(list)
    for rule in layer.rules.values():
        found[rule.entry.table].append(rule)
    return {table: tuple(rules) for table, rules in found.items()}


def rules_over(layer: Layer, table: str) -> tuple[Rule, ...]:
    """Also those of other entries for the same table of the warehouse, since its rows are the same."""
    own = layer.tables[table]
    return _by_stored_table(layer).get((own.connection, own.structure.name), ())


@lru_cache(maxsize=LAYERS_REMEMBERED)
def _by_stored_table(layer: Layer) -> Mapping[tuple[str, TableName], tuple[Rule, ...]]:
    found = defaultdict(list)
    for rule in layer.rules.values():
        if rule.table:
            found[rule.connection, rule.table.structure.name].append(rule)
    return {table: tuple(rules) for table, rules in found.items()}


def week_rule(layer: Layer, connection: str) -> Rule | None:
    return next(
        (rule for rule in layer.rules.values() if rule.entry.week_start and rule.connection == connection), None
    )


def week_start(layer: Layer, connection: str) -> Weekday:
    rule = week_rule(layer, connection)
    return (rule and rule.entry.week_start) or "monday"


def condition_of(layer: Layer, rule: Rule, alias: str) -> Tree | None:
    """A new tree for a `require` or a `has` rule, on the row that `alias` names. None for the other forms."""
    entry, dialect = rule.entry, layer.sources[rule.connection].dialect
    if entry.table and entry.require:
        return bound(layer.tables[entry.table], entry.require, dialect, alias)
    if not (entry.table and entry.has):
        return None
    inner = f"{alias}_has"
    other = layer.tables[entry.has.table].structure.name
    source = exp.Table(this=trees.name(other.table), db=trees.name(other.schema)).as_(inner, quoted=True, table=True)
    where = related_condition(layer, entry.table, entry.has, alias, inner)
    return exp.Exists(this=trees.select(trees.number(1), source=source, where=where))


def related_condition(layer: Layer, table: str, has: Related, alias: str, other_alias: str) -> Tree:
    """What makes a row of the other table count for a `has` rule."""
    own, other = layer.tables[table], layer.tables[has.table]
    dialect, link = layer.sources[own.connection].dialect, _link_to(layer, table, has)
    key = bound if link.entity else value_of
    parts: list[Tree] = [
        exp.EQ(
            this=operand(key(other, theirs, dialect, other_alias)), expression=operand(key(own, ours, dialect, alias))
        )
        for ours, theirs in link.keys
    ]
    if has.within_days:
        if not other.entry.time:
            raise InvalidInputError(f"{has.table} has no time to count days by.", f"Give {has.table} a 'time'.")
        time = operand(value_of(other, other.entry.time, dialect, other_alias))
        parts.append(exp.GTE(this=time, expression=_days_ago(has.within_days, dialect)))
    return exp.and_(*parts, *([bound(other, has.where, dialect, other_alias)] if has.where else []), copy=False)


def _link_to(layer: Layer, table: str, has: Related) -> Link:
    links = {link.keys: link for link in links_of(layer)[table] if link.end == has.table}
    if len(links) > 1 and has.by:
        links = {keys: link for keys, link in links.items() if has.by in (theirs for _, theirs in keys)}
    if not links:
        raise InvalidInputError(f"No join leads from {table} to {has.table}.", "Add one to the 'joins' of either.")
    if len(links) > 1:
        fix = f"Choose with 'by', the column of {has.table}: {', '.join(keys[0][1] for keys in links)}."
        raise InvalidInputError(f"{len(links)} joins lead from {table} to {has.table}.", fix)
    return next(iter(links.values()))


def _days_ago(days: int, dialect: str) -> Tree:
    if dialect == "sqlite":
        return trees.call("DATE", trees.text("now"), trees.text(f"-{days} days"))
    return exp.DateAdd(this=exp.CurrentDate(), expression=trees.number(-days), unit=exp.Var(this="DAY"))
