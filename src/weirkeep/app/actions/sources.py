"""The connectors that a step may call: the project's, or only those that its agent was granted."""

from collections.abc import Collection

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.privacy import Confines, goes_anywhere, is_private_endpoint
from weirkeep.app.connectors.library import open_connector, open_library
from weirkeep.connectors.library import Loaded

SAMPLE_RECORDS = 50


def sample_size(step: StepContext) -> int | None:
    """The test of a draft takes no more than this from a source."""
    return SAMPLE_RECORDS if step.agent and step.agent.agent.kept == "draft" else None


def connector_for(step: StepContext, name: str, endpoint: str) -> Loaded:
    """For a call, whose answer then counts towards the step's exposure."""
    if step.agent:
        from weirkeep.app.agents.sources import bound_connector

        loaded = bound_connector(step.project, step.agent, name, endpoint)
    else:
        loaded = open_connector(step.project, name)
    called, is_own = loaded.connector.endpoint(endpoint), step.agent or name in step.connectors
    if step.exposure is Exposure.CONFINED and (goes_anywhere(called) or not is_own):
        raise confines_of(step).refusal(f"{name}.{endpoint}")
    if is_private_endpoint(loaded.connector, called):
        step.exposure = max(step.exposure, Exposure.PRIVATE)
    return loaded


def endpoints_for(step: StepContext) -> list[tuple[Loaded, str]]:
    if step.agent is None:
        return [(each, name) for each in open_library(step.project).usable for name in each.connector.endpoints]
    from weirkeep.app.agents.sources import bound_connectors, granted_endpoints

    bound = bound_connectors(step.project, step.agent)
    return [(each, name) for each in bound for name in granted_endpoints(step.agent, each)]


def confines_of(step: StepContext, also: Collection[str] = ()) -> Confines:
    """Its agent's connectors. Without one, those that its playbook names, and `also`."""
    named = {*step.connectors, *also}
    return Confines(
        lambda: [
            (each.connector, each.connector.endpoints[name])
            for each, name in endpoints_for(step)
            if step.agent or each.id in named
        ]
    )
