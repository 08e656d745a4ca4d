"""Whether an amount comes off each row exactly once: not twice, and not off rows that were never added."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from weirkeep.semantic.logic.implication import Prover
from weirkeep.semantic.logic.netting import cases
from weirkeep.semantic.logic.sums import Addend
from weirkeep.semantic.logic.terms import ZERO, Term, all_of, call

Balance = Literal["even", "short", "twice", "elsewhere", "unknown"]
_MOST_CONDITIONS = 6


class Entry(NamedTuple):
    """An addend, with all mentions of its table taken as one."""

    addend: Addend
    # What chose the rows of its own query, and all that is known of them.
    chosen: tuple[Term, ...]
    facts: tuple[Term, ...]
    # Its rows are joined to those of another mention of the table, whose filters are therefore its own.
    is_joined: bool

    @property
    def counts(self) -> Term:
        return all_of([*self.chosen, *self.addend.conditions])


def balance_of(gross: Entry, column: Term, part: Addend, among: Sequence[Entry], when: Term, prover: Prover) -> Balance:
    """`part` is one addend of the amount that is due."""
    others = Counter(gross.addend.factors) - Counter([column])
    added = [each for each in among if Counter(each.addend.factors) == Counter(gross.addend.factors)]
    taken = [each for each in among if Counter(each.addend.factors) == others + Counter(part.factors)]
    due = [when, *part.conditions, *(call("lt", ZERO, factor) for factor in part.factors)]
    if _cancel_in_pairs(added, taken, part.coefficient, due, prover):
        return "even"
    conditions = list(dict.fromkeys(each.counts for each in (*added, *taken)))
    if len(conditions) > _MOST_CONDITIONS:
        return "unknown"
    # As with a required condition, a NULL breaks nothing unless the query asks for one.
    asked_for = {each.args[0] for each in all_of(conditions).walk() if each.op == "is_null"}
    columns = (each.term for each in all_of(conditions).variables())
    due += [call("not", call("is_null", each)) for each in columns if each not in asked_for]
    for held in cases(conditions, [*due, *gross.facts, gross.counts], prover):
        wanted, given = _total(added, held) * part.coefficient, -_total(taken, held)
        if wanted != given:
            return "twice" if given * wanted > 0 and abs(given) > abs(wanted) else "short"
    for each in (each for each in taken if not each.is_joined):
        for held in cases(conditions, [*due, *each.facts, each.counts], prover):
            if not any(one.counts in held for one in added) and _total(taken, held):
                return "elsewhere"
    return "even"


def _cancel_in_pairs(
    added: Sequence[Entry], taken: Sequence[Entry], rate: Decimal, due: Sequence[Term], prover: Prover
) -> bool:
    """The usual case, which needs no search: each amount is taken off under the very conditions that it is added."""
    given, left = set(all_of(due).conjuncts()), defaultdict[frozenset[Term], Decimal](Decimal)
    for entries, factor in ((added, rate), (taken, 1)):
        for each in entries:
            left[frozenset(each.counts.conjuncts()) - given] += factor * each.addend.coefficient
    return not any(rest and prover.can_hold([*due, *conditions]) for conditions, rest in left.items())


def _total(entries: Sequence[Entry], held: frozenset[Term]) -> Decimal:
    return sum((each.addend.coefficient for each in entries if each.counts in held), Decimal(0))
