"""Finds the aggregates that a statement's result rests on, and the rows that count in each."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from weirkeep.semantic.logic.sums import Addend, addends
from weirkeep.semantic.logic.terms import (
    FALSE,
    NULL,
    UNITED,
    ZERO,
    Term,
    TooComplexError,
    all_of,
    call,
    constant,
    unless,
    unpadded,
)
from weirkeep.semantic.validation.dependencies import Closure
from weirkeep.semantic.validation.differences import taken_out
from weirkeep.semantic.validation.relations import UNPIVOTED, Aggregate, Member, Relation, Slot, slots_in
from weirkeep.semantic.validation.scope import Session

_MOST_VISITS = 100_000
# Marks what is true of the rows that a subtraction leaves.
_LEFT = "left"
_NULL_IF_ANY_IS = ("add", "sub", "mul", "div", "number", "round", "abs", "cast", "date")


class Share(NamedTuple):
    """Part of what an aggregate takes in: these values, in the rows where these conditions hold."""

    slots: list[Slot]
    conditions: tuple[Term, ...]

    @property
    def counts_rows(self) -> bool:
        return not any(slot.row and slot.row.variable and slot.row.variable.name != UNPIVOTED for slot in self.slots)


@dataclass(frozen=True)
class Aggregation:
    aggregate: Aggregate
    # True of each row that matters to the result, by the aggregate's own query or by those around it.
    facts: tuple[Term, ...]
    # The groups within which a repeated row does harm.
    keys: tuple[Term, ...]

    def shares(self) -> list[Share]:
        aggregate = self.aggregate
        if aggregate.kind == "sum" and not aggregate.is_distinct:
            parts = _uncancelled(addends(aggregate.arguments[0]))
        else:
            others = aggregate.arguments[1:]
            parts = [each.times(Addend(factors=others)) for each in _results(aggregate.arguments[0], aggregate.kind)]
        return [Share(slots_in(*part.factors), part.conditions) for part in parts]

    def counted(self, share: Share) -> list[Member]:
        """The tables whose rows a share is taken from."""
        rows = self.aggregate.rows
        if not share.counts_rows:
            return [member for member in rows.members if any(slot.use is member.use for slot in share.slots)]
        near = [member for member in rows.members if member.distance < 2]
        whole = [each for each in near if Closure([each.use.row], rows.dependencies).decides(*rows.grain)]
        nearest = min((member.distance for member in whole or near), default=0)
        counted = [member for member in whole or near if member.distance == nearest]
        return [*counted, *(member for member in self.joined() if member not in counted)]

    def joined(self) -> list[Member]:
        """The tables that every row has a part of. One that is only looked up by an outer join is not among them."""
        return [member for member in self.aggregate.rows.members if not member.distance and not member.present]


def _results(term: Term, kind: str) -> Iterator[Addend]:
    if term.op == "case":
        for conditions, result in term.branches():
            yield from (each.times(Addend(conditions=conditions)) for each in _results(result, kind))
    elif term != NULL and not (term == ZERO and kind in ("max", "logicalor")):
        yield Addend(factors=(term,))


def _uncancelled(parts: list[Addend]) -> list[Addend]:
    """`x - CASE WHEN … THEN x END` takes in only the rows where the condition fails."""
    for whole, less in permutations(parts, 2):
        is_opposite = (whole.coefficient, whole.factors) == (-less.coefficient, less.factors)
        if is_opposite and less.conditions and not whole.conditions:
            left = whole._replace(conditions=(unless(all_of(less.conditions)),))
            return _uncancelled([left, *(each for each in parts if each is not whole and each is not less)])
    return parts


def _not_null(term: Term) -> Iterator[Term]:
    if term.op in _NULL_IF_ANY_IS:
        for argument in term.args:
            yield from _not_null(argument)
    elif term.variable or (term.op == "case" and term.value != UNITED):
        yield call("not", call("is_null", term))


def _signed(term: Term, *, is_added: bool) -> Iterator[tuple[Term, bool]]:
    if term.op in ("add", "sub"):
        yield from _signed(term.args[0], is_added=is_added)
        yield from _signed(term.args[1], is_added=is_added == (term.op == "add"))
    elif term.op == "mul" and term.args[0] == constant(-1):
        yield from _signed(term.args[1], is_added=not is_added)
    else:
        yield term, is_added


def aggregations_in(result: Relation, session: Session) -> list[Aggregation]:
    finder = _Finder(session)
    for term in (*(term for _, term in result.columns), *result.used):
        finder.visit(term, tuple(result.facts), None)
    return list(finder.found)


class _Finder:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.found: dict[Aggregation, None] = {}
        self._visits = 0

    def visit(self, term: Term, facts: tuple[Term, ...], added_by: tuple[Term, ...] | None) -> None:
        """`added_by` holds the keys of an outer sum that adds this term up."""
        self._visits += 1
        if self._visits > _MOST_VISITS:
            raise TooComplexError
        if isinstance(slot := term.variable, Slot):
            for each in slot.inputs:
                self.visit(each, (), None)
            if slot.aggregate:
                self._enter(slot.aggregate, facts, added_by)
        elif term.op == "case":
            for conditions, result in term.branches():
                self.visit(result, (*facts, *conditions), added_by)
            for condition in term.args[:-1:2] if term.value != "coalesce" else ():
                self.visit(condition, facts, None)
        elif term.op in ("lt", "le") and any(x.is_constant for x in term.args) and self._asks_for_a_recent_row(term):
            return
        elif term.op in ("add", "sub"):
            self._visit_difference(term, facts, added_by)
        else:
            for argument in term.args:
                self.visit(argument, facts, added_by if term.op in ("number", "round") else None)

    def _asks_for_a_recent_row(self, comparison: Term) -> bool:
        """`max(day) >= …` is how a rule's `within_days` is often written. Like an EXISTS, it adds nothing up."""
        latest = next((x.aggregate for each in comparison.args if isinstance(x := unpadded(each).variable, Slot)), None)
        time = unpadded(latest.arguments[0]).variable if latest and latest.kind == "max" and latest.keys else None
        if not (isinstance(time, Slot) and time.use):
            return False
        entries = {each.entry.name for each in time.use.table.entries if each.entry.time == time.name}
        rules = (rule.entry.has for rule in self._session.layer.rules.values())
        return any(has and has.within_days and has.table in entries for has in rules)

    def _visit_difference(self, term: Term, facts: tuple[Term, ...], added_by: tuple[Term, ...] | None) -> None:
        """Each thing that is subtracted may be a part of one that is added, but no row can be taken out twice."""
        signed = list(_signed(term, is_added=True))
        gone: dict[int, list[Term]] = {at: [] for at, (_, is_added) in enumerate(signed) if is_added}
        for less in (each for each, is_added in signed if not is_added):
            for at, earlier in gone.items():
                part = taken_out(self._session, signed[at][0], less, facts)
                if part and not any(self._overlap(part, other) for other in earlier):
                    earlier.append(part)
                    # None of its rows is left in the result.
                    self.visit(less, (*facts, FALSE), added_by)
                    break
            else:
                self.visit(less, facts, added_by)
        for at, parts in gone.items():
            self.visit(signed[at][0], (*facts, *(Term("and", (unless(part),), _LEFT) for part in parts)), added_by)

    def _overlap(self, one: Term, other: Term) -> bool:
        keyed = (call("not", call("is_null", slot.term)) for slot in slots_in(one, other))
        return self._session.prover.can_hold([one, other, *keyed])

    def _enter(self, aggregate: Aggregate, outer: tuple[Term, ...], added_by: tuple[Term, ...] | None) -> None:
        if aggregate.is_window:
            # A later filter takes no row out of a window, unless it takes the whole partition.
            partition = Closure(aggregate.keys, [])
            outer = tuple(x for fact in outer for x in fact.conjuncts() if fact.value == _LEFT or partition.decides(x))
        skips_nulls = aggregate.kind not in ("arrayagg", "other")
        known = _not_null(aggregate.arguments[0]) if skips_nulls else ()
        facts = tuple(dict.fromkeys((*outer, *aggregate.rows.facts, *aggregate.conditions, *known)))
        keys = aggregate.keys if added_by is None or aggregate.is_window else added_by
        if (aggregation := Aggregation(aggregate, facts, keys)) in self.found:
            return
        self.found[aggregation] = None
        for argument in aggregate.arguments:
            self.visit(argument, facts, keys if aggregate.kind == "sum" and not aggregate.is_window else None)
        for condition in aggregate.conditions:
            self.visit(condition, facts, None)
