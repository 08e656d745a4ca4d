"""An embedding of each entity, for search by meaning. It plays no part in merges."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import sqlalchemy as sa

from weirkeep.core.batching import batched
from weirkeep.llm.embeddings import Embedder
from weirkeep.store.database import Store
from weirkeep.store.statements import upsert
from weirkeep.store.tables.graph import entities, vectors

_STORED_AS = np.dtype("<f2")
_AT_ONCE = 500
_LEAST_LIKENESS = 0.3


class EntityVectors:
    def __init__(self, store: Store, namespace: str, embedder: Embedder) -> None:
        self._store, self._embedder = store, embedder
        self._within = (entities.c.namespace == namespace) & ~entities.c.merged
        # An endpoint may put another model behind the same name. Its width, at least, can be seen.
        self._model = f"{embedder.name} {embedder.embed(['name']).shape[1]}"
        self._current = sa.and_(
            vectors.c.entity_id == entities.c.id,
            vectors.c.model == self._model,
            vectors.c.version == entities.c.version,
        )

    def catch_up(self) -> Iterator[int]:
        """Yields the size of each part as it is stored."""
        with self._store.read() as transaction:
            missing = transaction.execute(
                entities.select().where(self._within, ~sa.exists().where(self._current))
            ).all()
        for part in batched(missing, _AT_ONCE):
            made = self._embedder.embed([_text(row) for row in part]).astype(_STORED_AS)
            rows = [
                {"entity_id": row.id, "model": self._model, "version": row.version, "vector": vector.tobytes()}
                for row, vector in zip(part, made, strict=True)
            ]
            with self._store.write() as transaction:
                upsert(transaction, vectors, rows)
            yield len(part)

    def nearest(self, text: str, types: Collection[str], most: int) -> dict[int, float]:
        """The likest first."""
        query = sa.select(entities.c.id, vectors.c.vector).join(vectors, self._current).where(self._within)
        with self._store.read() as transaction:
            rows = transaction.execute(query.where(entities.c.type.in_(types)) if types else query).all()
        if not rows:
            return {}
        held = np.frombuffer(b"".join(row.vector for row in rows), _STORED_AS).reshape(len(rows), -1)
        scores = held.astype(np.float32) @ self._embedder.embed([text])[0]
        best = np.argsort(-scores, kind="stable")[:most]
        return {rows[at].id: round(float(scores[at]), 3) for at in best if scores[at] >= _LEAST_LIKENESS}


def _text(row: sa.Row[Any]) -> str:
    return ", ".join([row.name, *row.aliases[:2], *list(row.attributes.values())[:8]])
