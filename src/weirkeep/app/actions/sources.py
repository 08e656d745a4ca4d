"""The connectors that a step may call: the project's, or only those that its agent was granted."""

from weirkeep.app.actions.context import StepContext
from weirkeep.app.connectors.library import open_connector, open_library
from weirkeep.connectors.library import Loaded


def connector_for(step: StepContext, name: str, endpoint: str) -> Loaded:
    if step.agent is None:
        return open_connector(step.project, name)
    from weirkeep.app.agents.sources import bound_connector

    return bound_connector(step.project, step.agent, name, endpoint)


def endpoints_for(step: StepContext) -> list[tuple[Loaded, str]]:
    if step.agent is None:
        return [(each, name) for each in open_library(step.project).usable for name in each.connector.endpoints]
    from weirkeep.app.agents.sources import bound_connectors, granted_endpoints

    bound = bound_connectors(step.project, step.agent)
    return [(each, name) for each in bound for name in granted_endpoints(step.agent, each)]
