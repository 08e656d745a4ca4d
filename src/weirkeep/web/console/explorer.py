"""The graph explorer, and the rankings."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from fastapi import Query, Response

from weirkeep.app.knowledge import algorithms, exploring, questions
from weirkeep.app.knowledge.insights import View
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.web.console.admission import Viewer
from weirkeep.web.console.entities import Space
from weirkeep.web.console.entity_graph import draw_view
from weirkeep.web.console.visit import page_router
from weirkeep.web.errors import Refusal

router = page_router()
_MOST_DRAWN, _MOST_PATHS, _MOST_LISTED = 50, 8, 50
Hops = Annotated[int, Query(ge=1, le=12)]
Opened = Annotated[tuple[str, ...], Query(alias="open", max_length=100)]
Measure = Literal["influence", "funders", "betweenness"]


@router.get("/graph/explore")
def explore_page(visit: Viewer, entity: str = "", hops: Hops = 2, namespace: str = "") -> Response:
    space = Space.of(visit, namespace)
    asked = questions.Around(namespace=space.name, entity=entity, max_hops=hops, limit=_MOST_DRAWN)
    return _page(space, "explore", lambda: {"view": exploring.explore(*visit.caller, asked)}, entity=entity, hops=hops)


@router.get("/graph/simplified")
def simplified_page(
    visit: Viewer, entity: str = "", hops: Hops = 2, opened: Opened = (), namespace: str = ""
) -> Response:
    space = Space.of(visit, namespace)
    asked = questions.Simplifying(
        namespace=space.name, entity=entity, max_hops=hops, limit=_MOST_DRAWN, opened=list(opened)
    )
    shown = {"entity": entity, "hops": hops, "opened": list(opened)}
    return _page(space, "simplified", lambda: {"view": exploring.simplify_network(*visit.caller, asked)}, **shown)


@router.get("/graph/paths")
def paths_page(visit: Viewer, source: str = "", target: str = "", by: str = "", namespace: str = "") -> Response:
    space, source, target = Space.of(visit, namespace), source.strip(), target.strip()

    def find() -> dict[str, Any]:
        ends: dict[str, Any] = {"namespace": space.name, "source": source, "target": target, "limit": _MOST_PATHS}
        if not source and not target:
            return {}
        if by == "money":
            found: Any = algorithms.trace_money_flows(*visit.caller, questions.Tracing(**ends))
        elif source and target:
            found = algorithms.shortest_paths(*visit.caller, questions.Between(**ends))
        else:
            raise InvalidInputError("The shortest path needs both ends.", "Give the other, or follow the money.")
        return {"found": found, "view": exploring.view_of_paths(*visit.caller, space.name, found.results)}

    return _page(space, "paths", find, source=source, target=target, by=by, found=None)


@router.get("/graph/communities")
def communities_page(visit: Viewer, number: Annotated[int, Query(ge=1)] = 1, namespace: str = "") -> Response:
    space = Space.of(visit, namespace)
    found = algorithms.detect_communities(
        *visit.caller, questions.Communities(namespace=space.name, limit=500, members=1)
    )

    def find() -> dict[str, View]:
        return (
            {"view": exploring.view_of_community(*visit.caller, space.name, number, _MOST_DRAWN)} if found.count else {}
        )

    return _page(space, "communities", find, found=found, number=number)


@router.get("/graph/ranking")
def ranking_page(visit: Viewer, by: Measure = "influence", namespace: str = "") -> Response:
    space, funders = Space.of(visit, namespace), by == "funders"
    asked = questions.Influence(namespace=space.name, limit=_MOST_LISTED, funders=funders, by_amount=funders)
    found = (algorithms.betweenness if by == "betweenness" else algorithms.pagerank)(*visit.caller, asked)
    return space.render("ranking", found=found, by=by)


def _page(space: Space, tab: str, find: Callable[[], Mapping[str, Any]], /, **values: Any) -> Response:
    """A name that finds nothing is shown again in its field, with the reason."""
    try:
        values |= find()
    except (InvalidInputError, NotFoundError) as error:
        space.visit.refusal = Refusal.of(error)
    view = values.pop("view", None)
    return space.render(tab, **values, view=view, drawing=draw_view(view) if view and view.entities else None)
