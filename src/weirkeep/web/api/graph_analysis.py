"""The graph's algorithms, and its leads."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from weirkeep.app.knowledge import algorithms, analysing, exploring, insights, leads, questions
from weirkeep.app.knowledge.insights import Answer
from weirkeep.web.api.callers import Editor, Viewer
from weirkeep.web.api.graph import InNamespace
from weirkeep.web.api.routing import Body, Paging, api_router

router = api_router("Graph analysis")


class Reviewed(Body):
    ids: list[str] = Field(min_length=1, max_length=1000, description="Such as ent_12 or cluster_12.")


@router.get("/graph/pagerank")
def pagerank(caller: Viewer, asked: Annotated[questions.Influence, Query()]) -> Answer[insights.Scored]:
    return algorithms.pagerank(*caller, asked)


@router.get("/graph/betweenness")
def betweenness(caller: Viewer, asked: Annotated[questions.Ranking, Query()]) -> Answer[insights.Scored]:
    return algorithms.betweenness(*caller, asked)


@router.get("/graph/communities")
def communities(caller: Viewer, asked: Annotated[questions.Communities, Query()]) -> Answer[insights.Group]:
    return algorithms.detect_communities(*caller, asked)


@router.get("/graph/components")
def components(caller: Viewer, asked: Annotated[questions.Grouping, Query()]) -> Answer[insights.Group]:
    return algorithms.connected_components(*caller, asked)


@router.get("/graph/paths")
def shortest_paths(caller: Viewer, asked: Annotated[questions.Between, Query()]) -> Answer[insights.Path]:
    """Whichever way the relationships point."""
    return algorithms.shortest_paths(*caller, asked)


@router.get("/graph/similar")
def similar_entities(caller: Viewer, asked: Annotated[questions.Alike, Query()]) -> Answer[insights.Similar]:
    return algorithms.similar_entities(*caller, asked)


@router.get("/graph/flows")
def money_flows(caller: Viewer, asked: Annotated[questions.Tracing, Query()]) -> Answer[insights.MoneyFlow]:
    """In the direction and order in which it was paid. Give a source, a target or both."""
    return algorithms.trace_money_flows(*caller, asked)


@router.get("/graph/pass-throughs")
def pass_throughs(caller: Viewer, asked: Annotated[questions.Listing, Query()]) -> Answer[insights.PassThroughLead]:
    """Leads, not verdicts, each with what was seen of the five signs."""
    return algorithms.detect_pass_throughs(*caller, asked)


@router.get("/graph/explore")
def explore(caller: Viewer, asked: Annotated[questions.Around, Query()]) -> insights.View:
    """The entities and links around one."""
    return exploring.explore(*caller, asked)


@router.get("/graph/simplify")
def simplify(caller: Viewer, asked: Annotated[questions.Simplifying, Query()]) -> insights.View:
    """With each family as one entity, and each chain of intermediaries as one link."""
    return exploring.simplify_network(*caller, asked)


@router.post("/graph/analyze")
def analyze_graph(caller: Editor, namespace: InNamespace = None) -> insights.Analysed:
    """Looks for new pass-throughs and clusters now, and alerts on them."""
    return analysing.analyse(*caller, namespace)


@router.get("/graph/leads")
def graph_leads(caller: Viewer, paging: Paging, namespace: InNamespace = None) -> list[insights.Lead]:
    return paging.of(leads.list_leads(*caller, namespace), lambda each: each)


@router.post("/graph/leads/reviewed")
def mark_reviewed(caller: Editor, reviewed: Reviewed) -> list[insights.Lead]:
    """Ends their findings. They are not raised again."""
    return leads.mark_reviewed(*caller, reviewed.ids)
