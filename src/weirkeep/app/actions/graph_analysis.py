"""One action for each of the graph's algorithms. All of them only read."""

from importlib import import_module
from typing import Any

from pydantic import BaseModel

from weirkeep.app.actions.context import StepContext
from weirkeep.app.knowledge import insights, questions
from weirkeep.app.knowledge.insights import Answer
from weirkeep.runtime.tools import Effect, Tool


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    def tool(
        name: str, description: str, takes: type[BaseModel], returns: type[BaseModel], module: str = "algorithms"
    ) -> Tool[Any, Any]:
        """The use case has the action's name. Its module loads networkx, so it is imported at the call."""

        def run(asked: BaseModel) -> BaseModel:
            use_case = getattr(import_module(f"weirkeep.app.knowledge.{module}"), name)
            if step.agent and not getattr(asked, "namespace", None):
                asked = asked.model_copy(update={"namespace": step.namespaces[0]})
            return returns.model_validate(dict(use_case(step.project, step.graph_reader, asked)))

        return Tool(name, description, Effect.READ, takes, returns, run)

    return [
        tool(
            "pagerank",
            "Rank the graph's entities by influence, or find its root funders.",
            questions.Influence,
            Answer[insights.Scored],
        ),
        tool(
            "detect_communities",
            "Group the graph's entities into communities, by Louvain's method.",
            questions.Communities,
            Answer[insights.Group],
        ),
        tool(
            "betweenness",
            "Rank the graph's entities by how many shortest paths cross them.",
            questions.Ranking,
            Answer[insights.Scored],
        ),
        tool(
            "shortest_paths",
            "Find how two entities are connected, whichever way the relationships point.",
            questions.Between,
            Answer[insights.Path],
        ),
        tool(
            "connected_components",
            "List the parts of the graph that have no relationship with each other.",
            questions.Grouping,
            Answer[insights.Group],
        ),
        tool(
            "similar_entities",
            "Find the entities that share the most neighbours with one.",
            questions.Alike,
            Answer[insights.Similar],
        ),
        tool(
            "trace_money_flows",
            "Follow money from a source, to a target or both, in the direction and order in which it was paid.",
            questions.Tracing,
            Answer[insights.MoneyFlow],
        ),
        tool(
            "detect_pass_throughs",
            "Find organisations that may exist mainly to pass money on. These are leads, not verdicts.",
            questions.Listing,
            Answer[insights.PassThroughLead],
        ),
        tool(
            "simplify_network",
            "Show the graph with each family as one entity and each chain of intermediaries as one link.",
            questions.Simplifying,
            insights.View,
            "exploring",
        ),
    ]
