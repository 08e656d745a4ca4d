"""Embeddings in the state database, by content, so that each text is embedded once."""

from collections.abc import Iterator, Sequence

import numpy as np
import sqlalchemy as sa

from weirkeep.core.batching import batched
from weirkeep.core.hashing import hash_of
from weirkeep.llm.embeddings import Embedder, Vectors
from weirkeep.store.database import Store
from weirkeep.store.statements import dialect_insert
from weirkeep.store.tables.embeddings import embedded_texts

_TEXTS_AT_ONCE = 500
_STORED_AS = np.dtype("<f4")


class StoredVectors:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store, self._embedder = store, embedder
        # An endpoint may put another model behind the same name. Its width, at least, can be seen.
        self._model = f"{embedder.name} {embedder.embed(['table']).shape[1]}"

    def missing(self, texts: Sequence[str]) -> list[str]:
        with self._store.read() as transaction:
            stored = set(transaction.scalars(sa.select(embedded_texts.c.digest)))
        return sorted((text for text in set(texts) if self._digest(text) not in stored), key=len)

    def add(self, texts: Sequence[str]) -> Iterator[int]:
        """Yields the size of each part as it is stored, so an interruption loses little."""
        for part in batched(texts, _TEXTS_AT_ONCE):
            self._embed(part)
            yield len(part)

    def load(self, texts: Sequence[str]) -> Vectors:
        digests = {text: self._digest(text) for text in texts}
        query = sa.select(embedded_texts.c.digest, embedded_texts.c.vector)
        with self._store.read() as transaction:
            found = {
                digest: vector
                for part in batched(digests.values(), _TEXTS_AT_ONCE)
                for digest, vector in transaction.execute(query.where(embedded_texts.c.digest.in_(part)))
            }
        # Another process may have cleared some away meanwhile.
        for part in batched([text for text, digest in digests.items() if digest not in found], _TEXTS_AT_ONCE):
            found |= self._embed(part)
        joined = b"".join(found[digests[text]] for text in texts)
        return np.frombuffer(joined, _STORED_AS).reshape(len(texts), -1).astype(np.float32)

    def keep_only(self, texts: Sequence[str]) -> None:
        with self._store.write() as transaction:
            unused = set(transaction.scalars(sa.select(embedded_texts.c.digest))) - set(map(self._digest, texts))
            for part in batched(unused, _TEXTS_AT_ONCE):
                transaction.execute(embedded_texts.delete().where(embedded_texts.c.digest.in_(part)))

    def _embed(self, texts: Sequence[str]) -> dict[str, bytes]:
        vectors = self._embedder.embed(texts).astype(_STORED_AS)
        made = {self._digest(text): vector.tobytes() for text, vector in zip(texts, vectors, strict=True)}
        with self._store.write() as transaction:
            rows = [{"digest": digest, "vector": made[digest]} for digest in sorted(made)]
            transaction.execute(dialect_insert(transaction, embedded_texts).on_conflict_do_nothing(), rows)
        return made

    def _digest(self, text: str) -> str:
        return hash_of((self._model, text), 32)
