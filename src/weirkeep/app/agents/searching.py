"""Finds the tools or templates that are nearest to a request, as the semantic layer finds its entries."""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from weirkeep.app.embedding import embedding_settings
from weirkeep.app.project import Project
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.semantic_settings import EmbeddingSettings
from weirkeep.llm.embeddings import Embedder, open_embedder
from weirkeep.semantic.retrieval.documents import Document
from weirkeep.semantic.retrieval.ranking import WEIGHTS
from weirkeep.semantic.retrieval.shelf import Shelf
from weirkeep.semantic.retrieval.stored import StoredVectors
from weirkeep.semantic.retrieval.vocabulary import Vocabulary
from weirkeep.semantic.retrieval.words import words_of

# An embedding model that failed is left alone for up to this long.
_RETRY_SECONDS = 300
_LONGEST_TEXT = 1000


def nearest(project: Project, question: str, texts: Mapping[str, str], most: int, least: float = 0) -> list[str]:
    """The names of `texts`, the best first. By keywords alone where there is no embedding model.

    One that covers less than the share `least` of the question, or by embeddings is less like it, is left out.
    """
    documents = [
        Document(name, [name], [], [text], f"{' '.join(words_of(name))}: {text}"[:_LONGEST_TEXT])
        for name, text in texts.items()
    ]
    vocabulary, question = Vocabulary(names=texts, prose=texts.values()), question[:_LONGEST_TEXT]
    if not vocabulary.words:
        return list(texts)[:most]
    shelf, query = Shelf(documents, vocabulary), vocabulary.read(question, None)
    if embedder := _embedder(embedding_settings(project), project.root, int(time.monotonic() // _RETRY_SECONDS)):
        with suppress(WeirkeepError):
            vectors = StoredVectors(project.store, embedder).load([*vocabulary.words, *(d.sentence for d in documents)])
            vocabulary.take_vectors(vectors[: len(vocabulary.words)])
            shelf.vectors, query = vectors[len(vocabulary.words) :], vocabulary.read(question, embedder)
    evidence = shelf.evidence(query)
    scores = evidence.coverage + sum(WEIGHTS[name] * getattr(evidence, name) for name in ("bm25", "likeness", "title"))
    # With embeddings nearly any word finds a relative, so coverage alone would let everything through.
    is_near = (evidence.coverage >= least) & ((evidence.likeness >= least) | (not evidence.likeness.any()))
    return [shelf.names[at] for at in (-scores).argsort(kind="stable") if not least or is_near[at]][:most]


@lru_cache(maxsize=4)
def _embedder(settings: EmbeddingSettings, root: Path, period: int) -> Embedder | None:
    with suppress(WeirkeepError):
        return open_embedder(settings, root) if settings.enabled else None
    return None
