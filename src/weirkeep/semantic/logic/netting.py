"""Whether an expression already takes one amount off another."""

from collections import Counter
from collections.abc import Iterator, Sequence

from weirkeep.semantic.logic.implication import Prover
from weirkeep.semantic.logic.sums import Addend, Opener, addends
from weirkeep.semantic.logic.terms import ZERO, Term, all_of, any_of, call, unless

ADDING_UP = ("sum", "avg")
# Other names for them, which sqlglot has no class for.
ADDING_UP_AS = {
    **dict.fromkeys(("total", "fsum", "sumkahan", "kahan_sum", "sum_no_overflow"), "sum"),
    **dict.fromkeys(("mean", "favg"), "avg"),
}
_RESHAPING = ("abs", "greatest", "least", "floor", "ceil", "trunc")


def reshaped(term: Term, opened: Opener) -> list[Addend] | None:
    """The addends of an amount that is only capped, cut or stripped of its sign, and so is still that amount."""
    amounts = [each for each in term.args if not each.is_constant] if term.op in _RESHAPING else []
    return addends(amounts[0], opened) if len(amounts) == 1 else None


def is_offset(
    gross: Addend,
    column: Term,
    amount: Sequence[Addend],
    among: Sequence[Addend],
    facts: Sequence[Term],
    prover: Prover,
) -> bool:
    """Wherever `gross` counts and the facts hold, `among` has its like with minus `amount` in place of `column`."""
    others = list(gross.factors)
    others.remove(column)
    for part in amount:
        wanted = Addend(-gross.coefficient, tuple(others)).times(part)
        factors = Counter(wanted.factors)
        matching = [
            all_of(each.conditions)
            for each in among
            if each.coefficient == wanted.coefficient and Counter(each.factors) == factors
        ]
        # Where there is nothing to take off, nothing need be.
        is_due = [call("lt", ZERO, factor) for factor in part.factors]
        if not prover.implies([*facts, *is_due, *gross.conditions, *part.conditions], any_of(matching)):
            return False
    return True


def cases(
    conditions: Sequence[Term], facts: Sequence[Term], prover: Prover, held: frozenset[Term] = frozenset()
) -> Iterator[frozenset[Term]]:
    """Each set of the conditions that some row, of which the facts are true, can meet while it fails the others."""
    if not prover.can_hold(facts):
        return
    if not conditions:
        yield held
        return
    first, *others = conditions
    yield from cases(others, [*facts, first], prover, held | {first})
    yield from cases(others, [*facts, unless(first)], prover, held)
