"""Learns a namespace's weights again each time that it has grown by half."""

from collections.abc import Sequence

import sqlalchemy as sa

from weirkeep.knowledge.graph.entities import as_stored
from weirkeep.knowledge.graph.facts import Named
from weirkeep.knowledge.resolution import learn_weights
from weirkeep.store.database import Store
from weirkeep.store.tables.graph import mentions, namespaces

FEWEST_MENTIONS = 100
_MOST_MENTIONS = 50_000
_GROWTH = 1.5


def due_weights(store: Store, namespace: str, coming: Sequence[Named]) -> dict[str, object] | None:
    """The values for the namespace's row. Those about to be loaded count too, so a first large load is judged well."""
    with store.read() as transaction:
        sizes = sa.select(namespaces.c.mentions, namespaces.c.learned_from).filter_by(name=namespace)
        stored, learned_from = transaction.execute(sizes).first() or (0, 0)
        if not coming or (total := stored + len(coming)) < max(FEWEST_MENTIONS, _GROWTH * learned_from):
            return None
        # Whole entities, or the sample would hold too few matches.
        sampled = mentions.c.entity_id % (1 + stored // _MOST_MENTIONS) == 0
        query = sa.select(mentions.c.body).filter_by(namespace=namespace).where(sampled).order_by("id")
        bodies = transaction.scalars(query).all()
    weights = learn_weights([named.mention for named in (*map(as_stored, bodies), *coming[:_MOST_MENTIONS])])
    return {"weights": weights.model_dump_json(), "learned_from": total}
