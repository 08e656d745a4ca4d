"""A measure may waive a rule. SQL has the same waiver where it computes that measure, under that measure's name."""

from collections.abc import Iterator

from weirkeep.semantic.layer import Layer, Measure, Rule
from weirkeep.semantic.logic.terms import ONE, Term
from weirkeep.semantic.measures import inputs_of
from weirkeep.semantic.own_columns import bound
from weirkeep.semantic.validation.differences import added_by
from weirkeep.semantic.validation.entry_terms import term_of
from weirkeep.semantic.validation.relations import Aggregate, Output, slots_in
from weirkeep.semantic.validation.scope import Session


def is_waived(session: Session, rule: Rule, aggregate: Aggregate) -> bool:
    """Also notes in the verdict which of the two happened to the rule."""
    name = rule.entry.name
    waived = name in session.waived or name in aggregate.waives
    (session.verdict.rules_waived if waived else session.verdict.rules_checked)[name] = None
    return waived


def note_waivers(session: Session, columns: list[Output]) -> None:
    measures = session.layer.measures
    for name, term in columns:
        if measure := measures.get(name) or measures.get(name.lower()):
            for leaf, waives in _waiving(session.layer, measure, frozenset(), set()):
                for aggregate in (each for each in _aggregates(term) if _computes(session, each, leaf)):
                    aggregate.waives |= waives
                    aggregate.named_as = leaf if leaf is measure else aggregate.named_as


def _waiving(
    layer: Layer, measure: Measure, waives: frozenset[str], seen: set[str]
) -> Iterator[tuple[Measure, frozenset[str]]]:
    seen.add(measure.entry.name)
    if (waives := waives.union(measure.entry.waives)) and measure.entry.sql:
        yield measure, waives
    for name in inputs_of(measure.entry):
        if name not in seen:
            yield from _waiving(layer, layer.measures[name], waives, seen)


def _aggregates(term: Term) -> Iterator[Aggregate]:
    for slot in slots_in(term):
        if slot.aggregate:
            yield slot.aggregate
            yield from (each for argument in slot.aggregate.arguments for each in _aggregates(argument))


def _computes(session: Session, aggregate: Aggregate, measure: Measure) -> bool:
    """It is one of the measure's functions, on the same columns of the same table and on no other rows."""
    table = session.layer.tables[measure.entry.table or ""]
    tree = bound(table, measure.entry.sql or "", session.dialect, "own", within=("",))
    uses = (member.use for member in aggregate.rows.members if member.use.table.name == table.structure.name)
    return any(
        _is_like(session, aggregate, each) for use in uses for each in _aggregates(term_of(session, tree, own=use))
    )


def _is_like(session: Session, aggregate: Aggregate, model: Aggregate) -> bool:
    (value, condition), (wanted, required) = added_by(aggregate), added_by(model)
    kinds = {
        "count" if each.kind == "sum" and x == ONE else each.kind for each, x in ((aggregate, value), (model, wanted))
    }
    facts = [*aggregate.rows.facts, condition]
    return len(kinds) == 1 and set(slots_in(wanted)) <= set(slots_in(value)) and session.prover.implies(facts, required)
