"""Whether one condition follows from others. It looks for a row that shows otherwise.

A column needs trying only with NULL, with each value that it is compared to, and with one value between each two.
Any other function of a column is tried on the values that the column is compared to.
What is not understood may be anything, so "it follows" is never said wrongly.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import chain, islice, pairwise
from typing import Any

from weirkeep.semantic.logic.formulas import (
    MIRRORED,
    TESTS,
    Atom,
    Formula,
    Junction,
    Translator,
    compared,
    joined,
    negated,
)
from weirkeep.semantic.logic.functions import evaluated, root_of
from weirkeep.semantic.logic.terms import FALSE, Term, TooComplexError, all_of
from weirkeep.semantic.logic.times import midnight
from weirkeep.semantic.logic.trying import UnknownValueError, tried
from weirkeep.warehouse.structure import Family

MOST_STEPS = 300_000
_STEPS_IN_A_TRY = 100
_MOST_VALUES_TRIED = 200
_ZERO = Decimal(0)


class Prover:
    """Its work is limited over its whole life, so take a new one for each statement."""

    def __init__(self, dialect: str = "") -> None:
        self._dialect = dialect
        self._tries: dict[tuple[Term, Any], Formula] = {}
        self._translator = Translator()
        self._impossible: set[Formula] = set()
        self._steps = 0

    def implies(self, facts: Iterable[Term], goal: Term) -> bool:
        """The goal is true in every row in which the facts are."""
        holds = self._translator.holds
        doubt = joined(True, [negated(holds(goal, True)), holds(all_of(facts), True)])
        if not self._is_possible(doubt):
            return True
        results = list(self._results_in(doubt))
        return bool(results) and not self._is_possible(joined(True, [doubt, *results]))

    def can_hold(self, facts: Iterable[Term]) -> bool:
        return not self.implies(facts, FALSE)

    def _results_in(self, formula: Formula) -> Iterator[Formula]:
        """What each function that is not understood gives, for NULL and for the values that its column is held to."""
        atoms = list(self._atoms(formula))
        sides = (side for atom in atoms for side in (atom.subject, atom.other) if isinstance(side, Term))
        for term in dict.fromkeys(each for side in sides for each in (root_of(side), side) if each.args):
            if len(variables := term.variables()) < 2:
                column = variables[0].term if variables else None
                # The shortest lists first, since a rule names few values and a query may name thousands.
                lists = sorted((list(_values(atom.other)) for atom in atoms if atom.subject == column), key=len)
                for value in islice(dict.fromkeys(chain([None], *lists)), _MOST_VALUES_TRIED):
                    yield self._result(term, column, value)

    def _result(self, term: Term, column: Term | None, value: Any) -> Formula:
        if (term, value) not in self._tries:
            self._tries[term, value] = True
            self._steps += _STEPS_IN_A_TRY
            with suppress(UnknownValueError):
                if isinstance(result := tried(term, value, self._dialect), str | Decimal | datetime | None):
                    unless = negated(_is(column, value)) if column else False
                    self._tries[term, value] = joined(False, [unless, _is(term, result)])
        return self._tries[term, value]

    def _is_possible(self, formula: Formula) -> bool:
        if isinstance(formula, bool):
            return formula
        if isinstance(formula, Junction) and not formula.needs_all:
            return any(map(self._is_possible, formula.parts))
        if formula in self._impossible:
            return False
        if all(map(self._has_solution, self._independent(formula))):
            return True
        self._impossible.add(formula)
        return False

    def _has_solution(self, formula: Formula) -> bool:
        parts = formula.parts if isinstance(formula, Junction) and formula.needs_all else (formula,)
        # A part that stands alone leaves the fewest values to try.
        alone = sorted((part for part in parts if isinstance(part, Atom)), key=lambda atom: atom.test != "in")
        first = alone[0] if alone else next(self._atoms(formula))
        root = root_of(first.subject)
        known = [atom.other for atom in self._atoms(formula) if atom.subject == root and atom.other is not None]
        return any(self._is_possible(self._given(formula, root, *each)) for each in _candidates(root, known))

    def _independent(self, formula: Formula) -> list[Formula]:
        """Groups of parts that share no column."""
        if not isinstance(formula, Junction):
            return [formula]
        groups: list[tuple[set[Term], list[Formula]]] = []
        for part in formula.parts:
            sides = (side for atom in self._atoms(part) for side in (atom.subject, atom.other))
            roots, members = {root_of(side) for side in sides if isinstance(side, Term)}, list[Formula]()
            for group in [group for group in groups if not roots.isdisjoint(group[0])]:
                groups.remove(group)
                roots, members = roots | group[0], members + group[1]
            groups.append((roots, [*members, part]))
        return [joined(True, members) for _, members in groups]

    def _atoms(self, formula: Formula) -> Iterator[Atom]:
        waiting = [formula]
        while waiting:
            self._count()
            if isinstance(part := waiting.pop(), Junction):
                waiting += reversed(part.parts)
            elif isinstance(part, Atom):
                yield part

    def _given(self, formula: Formula, root: Term, value: Any, exact: bool) -> Formula:
        """What is left to decide once the root has the value or, unless `exact`, some value like it."""
        self._count()
        if isinstance(formula, Junction):
            return joined(formula.needs_all, (self._given(part, root, value, exact) for part in formula.parts))
        if isinstance(formula, bool):
            return formula
        if isinstance(formula.other, Term):
            return _pair_given(formula, root, value, exact)
        if root_of(formula.subject) != root:
            return formula
        if value is None or formula.other is None:
            return (value is None) == (formula.test == "null")
        result = evaluated(formula.subject, root, value) if exact or formula.subject == root else None
        if type(result) is type(next(iter(_values(formula.other)))):
            return TESTS[formula.test](result, formula.other)
        return formula._replace(subject=Term("known", (formula.subject,)))

    def _count(self) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise TooComplexError


def _is(term: Term, value: Any) -> Formula:
    return Atom(term, "null") if value is None else Atom(term, "in", frozenset([value]))


def _pair_given(atom: Atom, root: Term, value: Any, exact: bool) -> Formula:
    own, test, other = atom if root_of(atom.subject) == root else (atom.other, MIRRORED[atom.test], atom.subject)
    if root_of(own) != root:
        return atom
    if value is None:
        return False
    order = Atom(Term("known", (atom.subject, atom.other)), atom.test, _ZERO)
    if root_of(other) == root:
        return order
    result = evaluated(own, root, value) if exact else None
    return joined(True, [order, Atom(other, "known")]) if result is None else compared(other, MIRRORED[test], result)


def _values(other: Any) -> Iterable[Any]:
    return other if isinstance(other, frozenset) else () if isinstance(other, Term) else (other,)


def _candidates(root: Term, compared_with: list[Any]) -> Iterator[tuple[Any, bool]]:
    """Each value, and whether it is the very value rather than one of a stretch."""
    variable = root.variable
    family = variable.family if variable else None
    if variable.nullable if variable else root.op != "known":
        yield None, True
    if family is Family.BOOLEAN:
        yield from ((Decimal(number), True) for number in (0, 1))
        return
    values = [value for other in compared_with for value in _values(other)]
    values = sorted({value for value in values if type(value) is type(values[0])})
    yield from ((value, False) for value in _between(values, family))
    yield from ((value, True) for value in values if family is not Family.INTEGER or _is_whole(value))


def _is_whole(value: Any) -> bool:
    return not isinstance(value, Decimal) or value == value.to_integral_value()


def _between(values: list[Any], family: Family | None) -> Iterator[Any]:
    """One value from below them all, from between each two, and from above."""
    if not values:
        yield object()
    elif isinstance(values[0], str):
        yield from ([""] if values[0] else []) + [value + "\0" for value in values]
    elif isinstance(values[0], Decimal):
        if any(abs(value.adjusted()) > 25 or len(value.as_tuple().digits) > 25 for value in values):
            # Arithmetic would round these, so nothing is assumed of the values between them.
            yield object()
            return
        yield from (values[0] - 1, values[-1] + 1)
        for low, high in pairwise(values):
            if (middle := Decimal(math.floor(low) + 1) if family is Family.INTEGER else (low + high) / 2) < high:
                yield middle
    elif isinstance(values[0], datetime):
        yield from (datetime.min, datetime.max)
        for low, high in pairwise(values):
            if family is not Family.DATE or high - midnight(low) > timedelta(days=1):
                yield low + (high - low) / 2
    else:
        yield object()
