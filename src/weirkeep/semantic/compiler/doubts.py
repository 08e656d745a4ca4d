"""Where a number may not be the one that was meant, though the entries allow it. Each doubt becomes a warning."""

from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp

from weirkeep.semantic.compiler.fragments import columns_in, expression
from weirkeep.semantic.compiler.plan import Aggregate, Condition, Lookup, Scan
from weirkeep.semantic.compiler.resolving import Dimension
from weirkeep.semantic.layer import Layer, Rule
from weirkeep.semantic.links import Link, links_of
from weirkeep.semantic.logic.implication import Prover
from weirkeep.semantic.logic.reading import Reader
from weirkeep.semantic.logic.terms import ZERO, Term, TooComplexError, Variable
from weirkeep.semantic.logic.weeks import first_days_in
from weirkeep.semantic.rules import condition_of, rules_over, week_rule


def doubts_of(layer: Layer, aggregate: Aggregate, waived: set[str]) -> Iterator[str]:
    table = layer.tables[aggregate.scan.rows.table]
    dialect = layer.sources[table.connection].dialect
    yield from _contradicted_rules(layer, aggregate)
    yield from _rules_of_other_tables(layer, aggregate.scan, waived) if layer.rules else ()
    yield from _other_weeks(layer, aggregate, dialect)
    yield from _missing_values(aggregate.scan)


def doubts_of_join(layer: Layer, link: Link) -> Iterator[str]:
    if link.confidence < 1:
        yield (
            f"The join from {link.start} to {link.end} was inferred from {link.source}, with a confidence of "
            f"{link.confidence:.0%}. `weirkeep semantic check` tests it."
        )
    entry, structure = layer.tables[link.end].entry, layer.tables[link.end].structure
    keys = [entry.primary_key, structure.primary_key, *structure.unique_keys]
    keys += [(name,) for each in entry.entities if each.type != "foreign" for name in (each.name, each.sql) if name]
    columns = [theirs for _, theirs in link.keys]
    joined = {name.casefold() for name in (*columns, *(each.name for each in entry.columns if each.partition))}
    is_key = [{name.casefold() for name in key} <= joined for key in keys if key]
    if link.kind == "many_to_one" and not link.entity and is_key and not any(is_key):
        yield (
            f"{link.start} joins {link.end} on {', '.join(columns)}, which is not a key of {link.end}. If its values "
            f"repeat, so do the rows of {link.start}. `weirkeep semantic check` tests it."
        )


def _contradicted_rules(layer: Layer, aggregate: Aggregate) -> Iterator[str]:
    rows = aggregate.scan.rows
    for rule in (layer.rules[name] for name in rows.rules):
        for condition in rows.conditions if rule.entry.require else ():
            if _tests_what_it_does(layer, rule, condition) and _contradicts(layer, rule, condition):
                yield (
                    f"{aggregate.name} has no rows: the rule {rule.entry.name} leaves out all that meet "
                    f"`{condition.text[:120]}`. Only a measure that waives the rule counts them."
                )


def _tests_what_it_does(layer: Layer, rule: Rule, condition: Condition) -> bool:
    """The filter names a column that the rule does."""
    stored = rule.table and rule.table.structure
    elements = [each.element for each in condition.dimensions if each.element.column]
    names = {each.column.name for each in elements if each.column and layer.tables[each.table].structure is stored}
    tree = condition_of(layer, rule, "own") if names else None
    return bool(tree and any(column.name in names for column in columns_in(tree)))


def _contradicts(layer: Layer, rule: Rule, condition: Condition) -> bool:
    variables: dict[object, Variable] = {}

    def variable(key: object) -> Term:
        return variables.setdefault(key, Variable()).term

    def of_rule(node: exp.Expr) -> Term | None:
        return variable(node.name) if isinstance(node, exp.Column) else None

    def of_filter(node: exp.Expr) -> Term | None:
        if not isinstance(node, exp.Column):
            return None
        term = condition.terms[int(node.name)]
        column = term.element.column if isinstance(term, Dimension) and not (term.path or term.needs) else None
        return variable(column.name if column else term)

    required = condition_of(layer, rule, "own") or exp.true()
    with suppress(TooComplexError):
        return not Prover().can_hold([Reader(of_rule).read(required), Reader(of_filter).read(condition.tree)])
    return False


def _rules_of_other_tables(layer: Layer, scan: Scan, waived: set[str]) -> Iterator[str]:
    """The dishes of a voided ticket count, unless a rule or a filter of their own says otherwise."""
    own, conditions = scan.rows.table, scan.rows.conditions
    dimensions = [*scan.keys, *(each for condition in conditions for each in condition.dimensions)]
    links = [link for link in links_of(layer)[own] if not link.fans_out]
    links += [link for each in dimensions for link in each.path]
    heeded = {has.table for rule in rules_over(layer, own) if (has := rule.entry.has) and not rule.entry.defines}
    for other in dict.fromkeys(link.end for link in links if link.end not in heeded):
        for rule in rules_over(layer, other):
            entry = rule.entry
            if not (entry.require or entry.has) or entry.defines or entry.name in (*waived, *scan.rows.rules):
                continue
            if not any(_tests_what_it_does(layer, rule, each) for each in conditions):
                yield (
                    f"The rule {entry.name} governs {other}, and is not applied to measures of {own}. "
                    f"Give {own} a 'has' rule if it should be, or waive it if not."
                )


def _other_weeks(layer: Layer, aggregate: Aggregate, dialect: str) -> Iterator[str]:
    scan = aggregate.scan
    if not (rule := week_rule(layer, layer.tables[scan.rows.table].connection)):
        return
    dimensions = [*scan.keys, *(each for condition in scan.rows.conditions for each in condition.dimensions)]
    written = {aggregate.name: expression(aggregate.sql, dialect)}
    written |= {each.element.name: expression(each.element.sql, dialect) for each in dimensions if each.element.sql}
    written |= {f"`{condition.text[:120]}`": condition.tree for condition in scan.rows.conditions}
    for name, tree in written.items():
        for _, first in first_days_in(tree, dialect):
            if first != rule.entry.week_start:
                yield (
                    f"The weeks of {name} start on {first.title()}, and by the rule {rule.entry.name} on "
                    f"{str(rule.entry.week_start).title()}. A time's name followed by __week keeps the rule."
                )


def _missing_values(scan: Scan) -> Iterator[str]:
    """Whoever asks for fewer than five orders means none as well."""
    for condition in scan.rows.conditions:
        for column in condition.tree.find_all(exp.Column):
            term = condition.terms[int(column.name)]
            if isinstance(term, Lookup) and term.node.fill is None and _holds_for_zero(column):
                yield (
                    f"{term.measure} is NULL, not 0, where it has no rows, so `{condition.text[:120]}` leaves those "
                    "out. Put it in coalesce(…, 0) to keep them."
                )


def _holds_for_zero(column: exp.Column) -> bool:
    if not isinstance(test := column.parent, exp.Predicate) or len(columns_in(test)) > 1:
        return False
    at_zero = Reader(lambda node: ZERO if node is column else None)
    with suppress(TooComplexError):
        return Prover().implies([], at_zero.read(test))
    return False
