"""SQL's three-valued conditions as two-valued formulas: one for "is true" and another for "is false"."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Any, NamedTuple

from weirkeep.semantic.logic.functions import FUNCTIONS
from weirkeep.semantic.logic.periods import OF_TIMES, period_of
from weirkeep.semantic.logic.terms import FALSE, NULL, PREDICATES, TRUE, Term, all_of, constant
from weirkeep.semantic.logic.times import as_time, midnight
from weirkeep.semantic.logic.trying import can_try
from weirkeep.warehouse.structure import NUMERIC, TEMPORAL, Family

TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "in": lambda value, others: value in others,
    "not_in": lambda value, others: value not in others,
    **{name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")},
}
MIRRORED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}
_OPPOSITE = {"lt": "ge", "le": "gt", "eq": "ne", "in": "not_in", "null": "known"}
_OPPOSITE |= {second: first for first, second in _OPPOSITE.items()}
_MOST_ALTERNATIVES = 64


class Atom(NamedTuple):
    """`other` is a value, a set of values or a term. Every test but `null` fails on NULL."""

    subject: Term
    test: str
    other: Any = None


class Junction(NamedTuple):
    needs_all: bool
    parts: tuple["Formula", ...]


Formula = bool | Atom | Junction


def joined(needs_all: bool, parts: Iterable[Formula]) -> Formula:
    kept: dict[Formula, None] = {}
    for part in parts:
        if part is (not needs_all):
            return part
        if isinstance(part, Junction) and part.needs_all == needs_all:
            kept |= dict.fromkeys(part.parts)
        elif part is not needs_all:
            kept[part] = None
    return Junction(needs_all, tuple(kept)) if len(kept) > 1 else next(iter(kept), needs_all)


def negated(formula: Formula) -> Formula:
    if isinstance(formula, bool):
        return not formula
    if isinstance(formula, Junction):
        return joined(not formula.needs_all, map(negated, formula.parts))
    opposite = formula._replace(test=_OPPOSITE[formula.test])
    if formula.test in ("null", "known"):
        return opposite
    sides = [side for side in (formula.subject, formula.other) if isinstance(side, Term)]
    return joined(False, [opposite, *(Atom(side, "null") for side in sides)])


def compared(subject: Term, test: str, value: Any) -> Formula:
    """With a value, or for `in` and `not_in` a set of them."""
    if (shift := _shift_of(subject)) is not None and isinstance(value, Decimal) and abs(value.adjusted()) < 12:
        return compared(subject.args[0], test, value - shift)
    if subject.source and (in_periods := _in_periods(subject, test, value)) is not None:
        return in_periods
    if test in ("eq", "ne"):
        test, value = "in" if test == "eq" else "not_in", frozenset([value])
    if isinstance(value, frozenset):
        kinds: dict[type, set[Any]] = {}
        for each in (_suited(subject, each) for each in value):
            kinds.setdefault(type(each), set()).add(each)
        return joined(test == "not_in", (Atom(subject, test, frozenset(values)) for values in kinds.values()))
    value = _suited(subject, value)
    if subject.op == "date" and isinstance(value, datetime) and value == midnight(value) and value.year < 9999:
        if test in ("ge", "lt"):
            return compared(subject.args[0], test, value)
        return compared(subject.args[0], "ge" if test == "gt" else "lt", value + timedelta(days=1))
    return Atom(subject, test, value)


def _in_periods(subject: Term, test: str, value: Any) -> Formula | None:
    parts = []
    for each in value if isinstance(value, frozenset) else [value]:
        if not (period := period_of(subject, each)):
            return None
        time, start, end = period
        before, after = compared(time, "lt", start), compared(time, "ge", end)
        begun, unfinished = compared(time, "ge", start), compared(time, "lt", end)
        within, outside = joined(True, [begun, unfinished]), joined(False, [before, after])
        cases = {"lt": before, "le": unfinished, "gt": after, "ge": begun, "eq": within, "in": within}
        parts.append(cases.get(test, outside))
    return joined(test == "not_in", parts)


def _shift_of(term: Term) -> Decimal | None:
    """The whole number that is added to a column of whole numbers."""
    if term.op not in ("add", "sub") or not (column := term.args[0].variable) or column.family is not Family.INTEGER:
        return None
    amount = term.args[1].value
    if not isinstance(amount, Decimal) or abs(amount.adjusted()) > 12 or amount % 1:
        return None
    return amount if term.op == "add" else -amount


def _suited(subject: Term, value: Any) -> Any:
    """Text is read as the kind of value that it is compared with."""
    family = subject.variable.family if subject.variable else Family.DATE if subject.op == "date" else None
    if not isinstance(value, str):
        return value
    if family is Family.BOOLEAN:
        return {"t": TRUE.value, "1": TRUE.value, "f": FALSE.value, "0": FALSE.value}.get(value[:1].lower(), value)
    try:
        number = Decimal(value) if family in NUMERIC else None
    except InvalidOperation:
        return value
    if number is not None and number.is_finite():
        return number
    # SQLite keeps its times in text.
    return (family in (*TEMPORAL, Family.TEXT, Family.UNTYPED) and as_time(value)) or value


class Translator:
    def __init__(self) -> None:
        self.holds = cache(self._holds)
        self._alternatives = cache(self._find_alternatives)

    def _holds(self, term: Term, truth: bool) -> Formula:
        """When the term is true, or when it is false. Neither holds when it is NULL."""
        if term.op in ("and", "or"):
            return joined((term.op == "and") == truth, (self.holds(part, truth) for part in term.args))
        if term.op == "not":
            return self.holds(term.args[0], not truth)
        if term.op in ("is_true", "is_null"):
            formula = self.holds(term.args[0], True) if term.op == "is_true" else self._is_null(term.args[0])
            return formula if truth else negated(formula)
        if term.op in ("eq", "lt", "le", "in"):
            other = constant(term.value) if term.op == "in" else term.args[1]
            return self._comparison(term.args[0], term.op if truth else _OPPOSITE[term.op], other)
        return self._comparison(term, "ne" if truth else "eq", FALSE)

    def _is_null(self, term: Term) -> Formula:
        return joined(
            False,
            (
                joined(True, [when, value == NULL if value.is_constant else Atom(value, "null")])
                for when, value in self._alternatives(term)
            ),
        )

    def _comparison(self, left: Term, test: str, right: Term) -> Formula:
        return joined(
            False,
            (
                joined(True, [first, second, _atom(one, test, other)])
                for first, one in self._alternatives(left)
                for second, other in self._alternatives(right)
            ),
        )

    def _find_alternatives(self, term: Term) -> list[tuple[Formula, Term]]:
        """The plain values that a term can stand for, each with the case in which it does."""
        if term.op in PREDICATES:
            true, false = self.holds(term, True), self.holds(term, False)
            return [(true, TRUE), (false, FALSE), (negated(joined(False, [true, false])), NULL)]
        if term.op == "case":
            found = [
                (joined(True, [self.holds(all_of(conditions), True), when]), value)
                for conditions, result in term.branches()
                for when, value in self._alternatives(result)
            ]
        elif term.op == "number" and term.args[0].op in PREDICATES:
            found = self._alternatives(term.args[0])
        elif term.op in FUNCTIONS and term.args:
            found = [(when, _applied(term, value)) for when, value in self._alternatives(term.args[0])]
        elif (can_try(term) or term.op in OF_TIMES) and len(
            varying := {each for each in term.args if each.variables()}
        ) == 1:
            found = [
                (when, replace(term, args=tuple(value if each in varying else each for each in term.args)))
                for when, value in self._alternatives(next(iter(varying)))
            ]
        else:
            return [(True, term)]
        return found if len(found) <= _MOST_ALTERNATIVES else [(True, term)]


def _applied(function: Term, value: Term) -> Term:
    if value == NULL or (function.op == "date" and value.variable and value.variable.family is Family.DATE):
        return value
    return Term(function.op, (value, *function.args[1:]), function.value, function.source)


def _atom(left: Term, test: str, right: Term) -> Formula:
    if NULL in (left, right):
        return False
    if left.is_constant and right.is_constant:
        others = right.value if isinstance(right.value, frozenset) else [right.value]
        if all(type(other) is type(left.value) for other in others):
            return TESTS[test](left.value, right.value)
        return compared(Term("unknown", (left,)), test, right.value)
    if left.is_constant:
        return compared(right, MIRRORED[test], left.value)
    if right.is_constant:
        return compared(left, test, right.value)
    if left == right:
        return test in ("eq", "le", "ge") and Atom(left, "known")
    return Atom(left, test, right) if hash(left) < hash(right) else Atom(right, MIRRORED[test], left)
