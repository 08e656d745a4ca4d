"""Which parts go together among different entities: a postcode with its town, an address with a surname.

Of the pairs that agree on one part, those with different names are different entities, less the few that are one
entity under two names. What else they agree on is no evidence of a match.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from weirkeep.knowledge.resolution.person_field import PersonField
from weirkeep.knowledge.resolution.scales import MISSING, Array
from weirkeep.knowledge.resolution.scoring import USUALLY_FOLLOWS, Scorer
from weirkeep.knowledge.resolution.spelling import distinct, pair_codes, pair_ends, starts_of_runs
from weirkeep.knowledge.resolution.weights import KindWeights

_SAMPLE = 4_000
_PAIRS_FOR_THE_DEFAULT = 2
_GIVEN, _SURNAME = 0, 1


class _Sharing(NamedTuple):
    """For each part: how often different entities agree on it, and how many such pairs there are for each match."""

    rates: list[float]
    per_match: list[float]


def with_dependence(
    scorer: Scorer, levels_of: Callable[[Array, Array], Array], random: np.random.Generator
) -> KindWeights:
    keys = [part.key for part in scorer.parts]
    follows: dict[str, dict[str, float]] = {}
    relatives = 0.0
    for leader, field in enumerate(scorer.fields[1:], scorer.name_parts):
        found = _sharing(scorer, levels_of(*_pairs_sharing(field.holders, field.codes, random)), anchor=_GIVEN)
        follows[keys[leader]] = {keys[part]: found.rates[part] for part in range(1, len(keys)) if part != leader}
        relatives = max(relatives, found.per_match[_SURNAME])
    if not isinstance(names := scorer.fields[0], PersonField):
        return scorer.weights.model_copy(update={"follows": follows})
    # A given name brings a sex with it, and a surname an address.
    for leader, anchor in ((_GIVEN, _SURNAME), (_SURNAME, _GIVEN)):
        words = (names.first, names.last)[leader][names.codes]
        rates = _sharing(scorer, levels_of(*_pairs_sharing(names.holders, words, random)), anchor).rates
        follows[keys[leader]] = {keys[part]: rates[part] for part in range(scorer.name_parts, len(keys))}
    # Whichever of the two weighs more, a household's surname adds little to its address.
    for key in keys[scorer.name_parts :]:
        if (rate := follows[key][keys[_SURNAME]]) > 0.1:
            follows[keys[_SURNAME]][key] = max(follows[keys[_SURNAME]][key], rate)
    return scorer.weights.model_copy(update={"follows": follows, "relatives": relatives})


def _pairs_sharing(holders: Array, codes: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Each of some records with another that has its value, so that the commonest values do not drown the rest."""
    order = np.argsort(codes, kind="stable")
    starts = starts_of_runs(codes[order])
    sizes = np.diff(starts, append=len(codes))
    start, size = np.repeat(starts, sizes), np.repeat(sizes, sizes)
    at = random.permutation(np.flatnonzero(size > 1))[:_SAMPLE]
    other = start[at] + (at - start[at] + random.integers(1, size[at])) % size[at]
    return pair_ends(distinct(pair_codes(holders[order[at]], holders[order[other]])))


def _sharing(scorer: Scorer, levels: Array, anchor: int) -> _Sharing:
    """`anchor` is the part of the name that tells the different entities among these pairs."""
    present = levels != MISSING
    agree = present & (levels < np.array([[part.scale.agreeing] for part in scorer.parts]))
    apart, together = levels[anchor] >= scorer.parts[anchor].scale.differing, agree[anchor]
    agree_apart, agree_together = agree[:, apart].sum(axis=1), agree[:, together].sum(axis=1)
    # Matches agree on everything at their usual rate, so the part that these pairs share least bounds their number.
    telling = agree_together >= 10
    telling[: scorer.name_parts] = False
    most, slack = (0.5, 1.2) if scorer.weights.given_names_vary else (0.25, 1)
    renamed = slack * (agree_apart[telling] / agree_together[telling]).min(initial=most)
    matches = present[:, together].sum(axis=1)
    shared = np.maximum(agree_apart - renamed * agree_together, 0)
    strangers = np.maximum(present[:, apart].sum(axis=1) - renamed * matches, shared)
    usual = np.where(np.arange(len(levels)) >= scorer.name_parts, USUALLY_FOLLOWS, 0) * (anchor == _GIVEN)
    # Many matches and no such strangers show that there is nothing to allow for.
    rates = (shared + _PAIRS_FOR_THE_DEFAULT * usual) / (strangers + _PAIRS_FOR_THE_DEFAULT + 0.1 * matches)
    return _Sharing(rates.round(6).tolist(), (shared / (agree_together + 10)).tolist())
