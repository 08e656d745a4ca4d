"""The knowledge graph: its entities, what people decide about them, and what was discovered."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from weirkeep.app.knowledge import browsing, meaning, merging
from weirkeep.core.errors import InvalidInputError
from weirkeep.knowledge.graph.records import Decision, Discovery, EntityDetails, Found, Namespace, Review
from weirkeep.web.api.callers import Editor, Id, Viewer
from weirkeep.web.api.routing import Body, Paging, api_router
from weirkeep.web.graph_files import GraphFile, graph_download

router = api_router("Knowledge graph")
InNamespace = Annotated[str | None, Query(description="project, or user:NAME. Your own if left out.")]


class Pair(Body):
    one: str = Field(description="An entity's id, such as ent_12.")
    other: str


class Undoing(Body):
    not_same: bool = Field(False, description="Also remember that what the merge had joined is two.")


@router.get("/graph/namespaces")
def graph_namespaces(caller: Viewer) -> list[Namespace]:
    """Those that you may read and that hold anything."""
    return browsing.list_namespaces(*caller)


@router.get("/graph/entities")
def search_entities(
    caller: Viewer,
    paging: Paging,
    q: Annotated[str, Query(description="A name, a part of one, an alias or an external id.")] = "",
    types: Annotated[tuple[str, ...], Query(alias="type", max_length=20)] = (),
    stale: Annotated[bool, Query(description="Only those that no source has given lately.")] = False,
    by_meaning: Annotated[bool, Query(alias="meaning", description="Search the embeddings, not the names.")] = False,
    namespace: InNamespace = None,
) -> list[Found]:
    """The best matches first. Without `q`, all of them, the newest first."""
    if by_meaning and (stale or not q.strip()):
        raise InvalidInputError("A search by meaning needs `q`, and does not go with `stale`.", field="meaning")
    if by_meaning:
        found = meaning.search_by_meaning(*caller, q, paging.window, namespace, types=types)
    else:
        found = browsing.search_entities(*caller, q, paging.window, namespace, types=types, stale_only=stale)
    return paging.of(found, lambda each: each)


@router.get("/graph/entities/{id}")
def show_entity(caller: Viewer, given: Id, limit: Annotated[int, Query(ge=1, le=10_000)] = 200) -> EntityDetails:
    """With its aliases, ids, relationships, sources and merges. `limit` bounds each list."""
    return browsing.show_entity(*caller, given, limit)


@router.get("/graph/reviews")
def graph_reviews(caller: Viewer, paging: Paging, namespace: InNamespace = None) -> list[Review]:
    """The doubtful matches. Answer one by approving or rejecting its proposal."""
    return paging.of(merging.list_reviews(*caller, paging.window, namespace), lambda each: each)


@router.get("/graph/decisions")
def graph_decisions(caller: Viewer, paging: Paging, namespace: InNamespace = None) -> list[Decision]:
    """Merges and separations, the newest first, each with the weight of its evidence."""
    return paging.of(merging.list_decisions(*caller, paging.window, namespace), lambda each: each)


@router.post("/graph/merge")
def merge_entities(caller: Editor, pair: Pair) -> Decision:
    return merging.merge_entities(*caller, pair.one, pair.other)


@router.post("/graph/separate")
def separate_entities(caller: Editor, pair: Pair) -> Decision:
    """Remembers that two entities are not the same."""
    return merging.separate_entities(*caller, pair.one, pair.other)


@router.post("/graph/decisions/{id}/undo")
def undo_decision(caller: Editor, given: Id, options: Undoing | None = None) -> Decision:
    return merging.undo_decision(*caller, given, not_same=bool(options and options.not_same))


@router.get("/graph/discoveries")
def graph_discoveries(caller: Viewer, paging: Paging, namespace: InNamespace = None) -> list[Discovery]:
    """What each load added, the newest first."""
    return paging.of(browsing.list_discoveries(*caller, paging.window, namespace), lambda each: each)


@router.get(
    "/graph/export", response_class=Response, responses={200: {"content": {"text/csv": {}, "application/xml": {}}}}
)
def export_graph(caller: Viewer, file: GraphFile = "graph.graphml", namespace: InNamespace = None) -> Response:
    """The whole namespace as GraphML, or its entities or relationships as CSV."""
    return graph_download(*caller, file, namespace)
