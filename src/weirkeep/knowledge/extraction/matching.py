"""Finds the names of one list in another. A match is a lead: it merges nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from rapidfuzz import fuzz

from weirkeep.knowledge.graph.entities import conflict
from weirkeep.knowledge.graph.facts import PERSON, Named
from weirkeep.knowledge.resolution import blocking_keys, normalise_id
from weirkeep.knowledge.resolution.person_names import formal_names

Strategy = Literal["fuzzy_name", "exact_name", "external_id"]
_MOST_SHARING = 500
_SAME_BUT_FOR_FORM = 0.95


def matching_names(
    ones: Sequence[Named], others: Sequence[Named], strategy: Strategy, threshold: float
) -> Iterator[tuple[int, int, float]]:
    """Positions in each, and how alike they are."""
    blocks = defaultdict(list)
    for at, other in enumerate(others):
        for key in _keys(other, strategy):
            blocks[key].append(at)
    for position, one in enumerate(ones):
        exact = _keys(one, "exact_name") | _keys(one, "external_id")
        usable = (blocks[key] for key in _keys(one, strategy) if key in exact or len(blocks[key]) <= _MOST_SHARING)
        for at in sorted({at for block in usable for at in block}):
            if (score := _likeness(one, others[at])) >= threshold and not conflict([one], [others[at]]):
                yield position, at, round(score, 3)


def _keys(named: Named, strategy: Strategy) -> set[str]:
    ids = {f"id {scheme} {normalise_id(value)}" for scheme, value in named.external_ids.items()}
    name = {f"name {named.plain_name}"} if named.plain_name else set()
    if strategy == "fuzzy_name":
        return ids | name | blocking_keys(Named(name=named.name, type=named.type).mention)
    return ids if strategy == "external_id" else name


def _likeness(one: Named, other: Named) -> float:
    if one.plain_name == other.plain_name != "" or _keys(one, "external_id") & _keys(other, "external_id"):
        return 1.0
    left, right = one.plain_name.split(), other.plain_name.split()
    if one.type == PERSON and len(left) > 1 and len(right) > 1:
        if left[1:-1] and right[1:-1] and left[1][0] != right[1][0]:
            return 0.0
        given = [{name, *formal_names(name)} for name in (left[0], right[0])]
        if left[-1] == right[-1] and (left[0] in given[1] or right[0] in given[0]):
            return _SAME_BUT_FOR_FORM
    return fuzz.token_sort_ratio(one.plain_name, other.plain_name) / 100 if left and right else 0.0
