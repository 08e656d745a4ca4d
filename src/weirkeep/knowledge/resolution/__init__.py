"""Decides which mentions are the same person or organisation. Nothing here reads a file or the store.

To resolve incrementally, keep for each entity its mentions, their `blocking_keys`, and counts of their `terms`:

1. The candidates for a new mention are the entities that share a key with it. Skip keys that very many share, and
   keep the few dozen entities that share the most.
2. `decide` returns a `Decision` for each, likeliest first, of which at most one is a merge. It asks `Frequencies` once.
3. `Weights()` is sound for a handful of records. Call `learn_weights` now and then as they grow; it takes seconds.

A mention whose name `normalise`s to nothing matches only by an external id.
"""

from collections.abc import Iterable, Sequence

from weirkeep.core.entity_settings import EntitySettings
from weirkeep.knowledge.resolution.cleaning import is_placeholder, normalise_id
from weirkeep.knowledge.resolution.keys import blocking_keys
from weirkeep.knowledge.resolution.mention import ORG, PERSON, Candidate, Decision, Evidence, Frequencies, Mention
from weirkeep.knowledge.resolution.records import normalise, terms
from weirkeep.knowledge.resolution.weights import Weights

__all__ = [
    "ORG",
    "PERSON",
    "Candidate",
    "Decision",
    "Evidence",
    "Frequencies",
    "Mention",
    "Weights",
    "blocking_keys",
    "decide",
    "is_placeholder",
    "learn_weights",
    "normalise",
    "normalise_id",
    "terms",
]


def decide(
    mention: Mention,
    candidates: Sequence[Candidate],
    weights: Weights,
    frequencies: Frequencies,
    settings: EntitySettings,
) -> list[Decision]:
    """`frequencies` counts the stored entities, without the new mention."""
    # Imported late, since numpy is slow to load and most users of this package only need keys.
    from weirkeep.knowledge.resolution import deciding

    return deciding.decide(mention, candidates, weights, frequencies, settings)


def learn_weights(mentions: Iterable[Mention]) -> Weights:
    """Learns without labels, from mentions of any kinds. Pass all of an entity's mentions or none."""
    from weirkeep.knowledge.resolution import deciding

    return deciding.learn_weights(mentions)
