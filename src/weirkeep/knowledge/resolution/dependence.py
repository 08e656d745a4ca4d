"""Which parts go together among different entities: a postcode with its town, an address with a surname.

Of the pairs that agree on one part, those with different names are different entities, less the few that are one
entity under two names. What else they agree on is no evidence of a match.
"""

from collections.abc import Callable

import numpy as np

from weirkeep.knowledge.resolution.fields import Field
from weirkeep.knowledge.resolution.scales import MISSING, Array
from weirkeep.knowledge.resolution.scoring import USUALLY_FOLLOWS, Scorer
from weirkeep.knowledge.resolution.spelling import distinct, pair_codes, pair_ends, starts_of_runs

_SAMPLE = 4_000
# For each pair of one entity's records that agrees on the name, at most this many do not.
_MOST_RENAMED = 0.25
_PAIRS_FOR_THE_DEFAULT = 2


def learn_dependence(
    scorer: Scorer, levels_of: Callable[[Array, Array], Array], random: np.random.Generator
) -> dict[str, dict[str, float]]:
    parts = scorer.parts
    follows: dict[str, dict[str, float]] = {}
    for leader, field in enumerate(scorer.fields[1:], scorer.name_parts):
        levels = levels_of(*_pairs_sharing(field.holders, field.codes, random))
        rates = _rates(scorer, levels, anchor=0)
        follows[parts[leader].key] = {parts[part].key: rates[part] for part in range(1, len(parts)) if part != leader}
    if parts[1].scale.learned:
        _add_name_leaders(follows, scorer, levels_of, random)
    return follows


def _add_name_leaders(
    follows: dict[str, dict[str, float]],
    scorer: Scorer,
    levels_of: Callable[[Array, Array], Array],
    random: np.random.Generator,
) -> None:
    """A given name brings a sex with it, and a surname an address."""
    names: Field = scorer.fields[0]
    for leader, end in enumerate((0, -1)):
        known: dict[str, int] = {}
        ends = np.array([known.setdefault(name.words[end], len(known)) for name in names.values], np.int32)
        rates = _rates(scorer, levels_of(*_pairs_sharing(names.holders, ends[names.codes], random)), 1 - leader)
        values = range(scorer.name_parts, len(scorer.parts))
        follows[scorer.parts[leader].key] = {scorer.parts[part].key: rates[part] for part in values}
    # Whichever of the two weighs more, a household's surname adds little to its address.
    for key, rates_after in follows.items():
        if (rate := rates_after.get("surname", 0)) > 0.1:
            follows["surname"][key] = max(follows["surname"][key], rate)


def _pairs_sharing(holders: Array, codes: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Each of some records with another that has its value, so that the commonest values do not drown the rest."""
    order = np.argsort(codes, kind="stable")
    starts = starts_of_runs(codes[order])
    sizes = np.diff(starts, append=len(codes))
    start, size = np.repeat(starts, sizes), np.repeat(sizes, sizes)
    at = random.permutation(np.flatnonzero(size > 1))[:_SAMPLE]
    other = start[at] + (at - start[at] + random.integers(1, size[at])) % size[at]
    return pair_ends(distinct(pair_codes(holders[order[at]], holders[order[other]])))


def _rates(scorer: Scorer, levels: Array, anchor: int) -> list[float]:
    present = levels != MISSING
    agree = present & (levels < np.array([[part.scale.agreeing] for part in scorer.parts]))
    apart, together = levels[anchor] >= scorer.parts[anchor].scale.differing, agree[anchor]
    agree_apart, agree_together = agree[:, apart].sum(axis=1), agree[:, together].sum(axis=1)
    # Matches agree on everything at their usual rate, so the part that these pairs share least bounds their number.
    telling = agree_together >= 20
    telling[: scorer.name_parts] = False
    renamed = (agree_apart[telling] / agree_together[telling]).min(initial=_MOST_RENAMED if telling.any() else 0)
    matches = present[:, together].sum(axis=1)
    shared = np.maximum(agree_apart - renamed * agree_together, 0)
    strangers = np.maximum(present[:, apart].sum(axis=1) - renamed * matches, shared)
    # Many matches and no such strangers show that there is nothing to allow for.
    usual = np.where(np.arange(len(levels)) >= scorer.name_parts, USUALLY_FOLLOWS, 0) * (anchor == 0)
    rates = (shared + _PAIRS_FOR_THE_DEFAULT * usual) / (strangers + _PAIRS_FOR_THE_DEFAULT + 0.1 * matches)
    return [round(float(rate), 6) for rate in rates]
