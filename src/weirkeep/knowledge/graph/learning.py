"""Learns a namespace's weights again each time that it has grown by half."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from weirkeep.knowledge.graph.entities import as_stored
from weirkeep.knowledge.graph.facts import Named
from weirkeep.knowledge.resolution import learn_weights
from weirkeep.store.database import Transaction
from weirkeep.store.tables.graph import mentions, namespaces

FEWEST_MENTIONS = 100
_MOST_MENTIONS = 50_000
_GROWTH = 1.5
_SIZES = sa.select(namespaces.c.mentions, namespaces.c.learned_from).filter_by(name=sa.bindparam("name"))


class Lesson(NamedTuple):
    sample: Sequence[Named]
    total: int

    def learned(self) -> dict[str, object]:
        """The values for the namespace's row. It takes seconds, so it is not for within a transaction."""
        weights = learn_weights([named.mention for named in self.sample])
        return {"weights": weights.model_dump_json(), "learned_from": self.total}


def due_lesson(transaction: Transaction, namespace: str, coming: Sequence[Named]) -> Lesson | None:
    """Those about to be loaded count too, so that a first large load is judged by its own weights."""
    stored, learned_from = transaction.execute(_SIZES, {"name": namespace}).first() or (0, 0)
    if not coming or (total := stored + len(coming)) < max(FEWEST_MENTIONS, _GROWTH * learned_from):
        return None
    # Whole entities, or the sample would hold too few matches.
    sampled = mentions.c.entity_id % (1 + stored // _MOST_MENTIONS) == 0
    query = sa.select(mentions.c.body).filter_by(namespace=namespace).where(sampled).order_by("id")
    return Lesson([*map(as_stored, transaction.scalars(query)), *coming[:_MOST_MENTIONS]], total)
