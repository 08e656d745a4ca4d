"""Keeps each layer's index, and the embedding model, for as long as the process lives."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TypeVar

from weirkeep.app.embedding import embedding_settings
from weirkeep.app.project import Project
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.semantic_settings import EmbeddingSettings
from weirkeep.llm.embeddings import Embedder, open_embedder
from weirkeep.semantic.layer import Layer
from weirkeep.semantic.links import LAYERS_REMEMBERED
from weirkeep.semantic.retrieval.index import Index
from weirkeep.semantic.retrieval.stored import StoredVectors

Result = TypeVar("Result")

# A model that failed is left alone this long, so that not every question waits for it.
_RETRY_SECONDS = 300
_BUILDING = Lock()


@dataclass(frozen=True)
class Searcher:
    index: Index
    embedder: Embedder | None = None
    # Why there is no embedder, unless that was chosen.
    note: str | None = None
    failed_at: float | None = None
    # How many texts had to be embedded for it.
    embedded: int = 0

    @property
    def method(self) -> str:
        return "embeddings and keywords" if self.embedder else "keywords"


@dataclass
class _Kept:
    searcher: Searcher | None = None


def open_searcher(project: Project, layer: Layer) -> Searcher:
    settings = embedding_settings(project)
    with _BUILDING:
        kept = _kept(layer, settings, project.root)
        failed_at = kept.searcher and kept.searcher.failed_at
        if kept.searcher is None or (failed_at and time.monotonic() - failed_at > _RETRY_SECONDS):
            kept.searcher = _built(project, layer, settings)
        return kept.searcher


def searched(project: Project, layer: Layer, search: Callable[[Searcher], Result]) -> Result:
    """If the embedding model fails, the search is made again on keywords."""
    searcher = open_searcher(project, layer)
    try:
        return search(searcher)
    except WeirkeepError as error:
        if searcher.embedder is None:
            raise
        searcher = _on_keywords(searcher.index, error)
    with _BUILDING:
        _kept(layer, embedding_settings(project), project.root).searcher = searcher
    return search(searcher)


@lru_cache(maxsize=LAYERS_REMEMBERED)
def _kept(layer: Layer, settings: EmbeddingSettings, root: Path) -> _Kept:
    return _Kept()


def _built(project: Project, layer: Layer, settings: EmbeddingSettings) -> Searcher:
    index = Index(layer)
    if not settings.enabled or not index.vocabulary.words:
        return Searcher(index)
    try:
        embedder = open_embedder(settings, project.root)
        vectors = StoredVectors(project.store, embedder)
        if missing := vectors.missing(index.texts):
            with project.reporter.progress("Indexing the entries", len(missing)) as advance:
                for done in vectors.add(missing):
                    advance(done)
        index.take_vectors(vectors.load(index.texts))
    except WeirkeepError as error:
        return _on_keywords(index, error)
    return Searcher(index, embedder, embedded=len(missing))


def _on_keywords(index: Index, error: WeirkeepError) -> Searcher:
    return Searcher(index, note=f"Searching by keywords alone. {error}", failed_at=time.monotonic())
