"""The entities' embeddings, where the model is available."""

import time
from collections.abc import Collection

from weirkeep.app.embedding import embedding_settings
from weirkeep.app.knowledge.browsing import namespace_to_read, reading, type_names
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.errors import InvalidInputError, WeirkeepError
from weirkeep.core.paging import Page, Window
from weirkeep.core.semantic_settings import EmbeddingSettings
from weirkeep.knowledge.graph.facts import storable
from weirkeep.knowledge.graph.records import Found
from weirkeep.knowledge.graph.vectors import EntityVectors
from weirkeep.llm.embeddings import open_embedder

_MOST_FOUND = 200
# A model that failed is left alone this long, so that not every load waits for it.
_RETRY_SECONDS = 300
_left_alone_until: dict[EmbeddingSettings, float] = {}


def embed_entities(project: Project, namespace: str) -> None:
    settings = embedding_settings(project)
    if settings.enabled and time.monotonic() >= _left_alone_until.get(settings, 0):
        try:
            _up_to_date(project, namespace, settings)
        except WeirkeepError:
            _left_alone_until[settings] = time.monotonic() + _RETRY_SECONDS
            raise


def search_by_meaning(
    project: Project,
    actor: Actor,
    text: str,
    window: Window,
    namespace: str | None = None,
    *,
    types: Collection[str] = (),
) -> Page[Found]:
    """Entities whose names and attributes are about the same as the text."""
    namespace, settings = namespace_to_read(project, actor, namespace), embedding_settings(project)
    if not settings.enabled:
        fix = "Set semantic.embeddings.enabled to true and unset WEIRKEEP_EMBEDDINGS, or search by name."
        raise InvalidInputError("Search by meaning needs embeddings, which are switched off.", fix)
    scores = _up_to_date(project, namespace, settings).nearest(storable(text), type_names(types), _MOST_FOUND)
    with reading(project) as reader:
        return window.of(
            [Found(**dict(e), score=scores[int(e.id.removeprefix("ent_"))]) for e in reader.entities(scores)]
        )


def _up_to_date(project: Project, namespace: str, settings: EmbeddingSettings) -> EntityVectors:
    found = EntityVectors(project.store, namespace, open_embedder(settings, project.root))
    with project.reporter.progress("Embedding the entities") as advance:
        for done in found.catch_up():
            advance(done)
    return found
