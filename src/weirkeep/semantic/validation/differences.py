"""A total less a part of it, such as all tickets less the voided ones, takes in only the rows that are left."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from weirkeep.core.walking import reachable
from weirkeep.semantic.logic.building import coalesce
from weirkeep.semantic.logic.terms import NULL, ONE, PADDED, ZERO, Term, all_of, call, unless, unpadded
from weirkeep.semantic.validation.dependencies import Closure, dependencies_of, equalities
from weirkeep.semantic.validation.relations import Aggregate, Slot, Use, slots_in
from weirkeep.semantic.validation.scope import Session
from weirkeep.semantic.validation.subqueries import moved


class _Sum(NamedTuple):
    aggregate: Aggregate
    # The flags of the outer joins that bring it here.
    flags: tuple[Term, ...] = ()
    # What partitions and orders its window.
    window: tuple[Term, ...] = ()


def taken_out(session: Session, whole: Term, less: Term, facts: Sequence[Term]) -> Term | None:
    """What tells the total's rows that the part takes out again. None unless both add up the same values."""
    total, part = _sum_behind(whole), _sum_behind(less)
    if not (total and part) or (total.aggregate.is_window, total.window) != (part.aggregate.is_window, part.window):
        return None
    (value, counted), (same, condition) = added_by(total.aggregate), added_by(part.aggregate)
    if total.aggregate.rows is not part.aggregate.rows:
        found = None if total.aggregate.is_window else _across_queries(session, total, part, facts)
        if found and part.aggregate.keys and not (part.flags and less.value == "coalesce"):
            _note_missing_groups(session, total.aggregate, part.aggregate)
        return found
    if total.aggregate.keys != part.aggregate.keys or not session.prover.implies([condition], counted):
        return None
    if value == same:
        return condition
    inner = [*facts, *total.aggregate.rows.facts]
    return (
        taken_out(session, value, coalesce([same, ZERO]), inner)
        if session.prover.implies([counted], condition)
        else None
    )


def _across_queries(session: Session, total: _Sum, part: _Sum, facts: Sequence[Term]) -> Term | None:
    """The part must be of the total's very group, and is found only where the join's conditions hold."""
    first, second = total.aggregate, part.aggregate
    pairs = _same_tables(first, second)
    if not (pairs and first.rows.is_whole and second.rows.is_whole):
        return None

    def ours(term: Term) -> Term:
        for own, other in pairs:
            term = moved(term, other, own)
        return term

    theirs = {other for _, other in pairs}
    about_part = [x for x in all_of(facts).conjuncts() if any(slot.use in theirs for slot in slots_in(x))]
    links = [each for flag in part.flags for each in session.matches.get(flag, [flag])] or about_part
    found = all_of([*second.rows.facts, *links])
    known = all_of([*facts, *(each for flag in total.flags for each in session.matches.get(flag, ())), found])
    if not _are_one_group(first, second, known, ours):
        return None
    (value, counted), (same, condition) = added_by(first), added_by(second)
    condition = ours(all_of([found, condition]))
    keyed = [call("not", call("is_null", key)) for key in first.keys]
    # A filter on a key holds of the whole group, whichever side has it.
    of_group = [x for x in all_of(first.rows.facts).conjuncts() if Closure(first.keys, []).decides(x)]
    if value != ours(same) or not session.prover.implies([condition, *of_group], all_of([*first.rows.facts, counted])):
        return None
    unmatched = [x for x in keyed if session.prover.can_hold([x.args[0], *first.rows.facts])]
    if unmatched := [x for x in unmatched if not session.prover.can_hold([x.args[0], condition])]:
        names = " or ".join(dict.fromkeys(slot.name for slot in slots_in(*unmatched) if slot.use))
        session.verdict.note(f"If {names} is ever NULL, {second.text} is not taken off that group: NULLs do not join.")
    return call("or", condition, *map(unless, unmatched))


def _note_missing_groups(session: Session, total: Aggregate, part: Aggregate) -> None:
    filters = [len(list(all_of(each.rows.facts).conjuncts())) for each in (total, part)]
    if filters[1] > filters[0]:
        session.verdict.note(
            f"A group with nothing to take off {total.text} is lost or NULL here. "
            "Use a LEFT JOIN, and put what is subtracted in coalesce(…, 0)."
        )


def _same_tables(total: Aggregate, part: Aggregate) -> list[tuple[Use, Use]]:
    own, other = (
        sorted((member.use for member in each.rows.members if member.distance < 2), key=lambda use: str(use.table.name))
        for each in (total, part)
    )
    return list(zip(own, other, strict=True)) if [x.table.name for x in own] == [x.table.name for x in other] else []


def _are_one_group(total: Aggregate, part: Aggregate, known: Term, ours: Callable[[Term], Term]) -> bool:
    pairs = [pair for one, other in equalities(known) for pair in ((one, other), (other, one))]
    for key in map(unpadded, total.keys):
        equal = reachable([key], lambda term: (other for one, other in pairs if one == term))
        if not any(each != key and ours(each) == key for each in equal):
            return False
    return Closure(total.keys, [*part.rows.dependencies, *dependencies_of(known)]).decides(*part.keys)


def _sum_behind(term: Term) -> _Sum | None:
    if term.op == "number" or (term.value == "coalesce" and term.args[2:] == (ZERO,)):
        return _sum_behind(term.args[term.op == "case"])
    if term.op == "case" and term.value == PADDED:
        inner = _sum_behind(term.args[1])
        return inner and inner._replace(flags=(term.args[0], *inner.flags))
    if not (isinstance(slot := term.variable, Slot) and (found := slot.aggregate)):
        return None
    is_additive = found.kind in ("sum", "count") and (not found.is_distinct or _counts_keys(found))
    return _Sum(found, window=slot.inputs) if is_additive else None


def _counts_keys(aggregate: Aggregate) -> bool:
    """DISTINCT changes nothing, since no two rows share the value."""
    rows = aggregate.rows
    return aggregate.kind == "count" and Closure([_chosen(aggregate)[0]], rows.dependencies).decides(*rows.grain)


def _chosen(aggregate: Aggregate) -> tuple[Term, list[Term]]:
    value, conditions = aggregate.arguments[0], list(aggregate.conditions)
    if value.op == "case" and not value.value:
        nothing = (NULL, ZERO) if aggregate.kind == "sum" else (NULL,)
        if len(branches := [each for each in value.branches() if each[1] not in nothing]) == 1:
            conditions += branches[0][0]
            value = branches[0][1]
    return value, conditions


def added_by(aggregate: Aggregate) -> tuple[Term, Term]:
    """What each row adds, and which rows do."""
    value, conditions = _chosen(aggregate)
    if aggregate.kind == "count":
        value, conditions = ONE, [*conditions, call("not", call("is_null", value))]
    elif value.op == "number" and value.args[0].op == "eq":
        value, conditions = ONE, [*conditions, value.args[0]]
    return value, all_of(conditions)
