"""Stores a change that a person has accepted. It has been in their hands, so it is checked again first."""

from weirkeep.agents.assembly.drafts import Draft
from weirkeep.app.agents.directory import Visible, find_to_edit
from weirkeep.app.agents.saving import create_agent, save_agent
from weirkeep.app.assembly.assembling import agent_to_change
from weirkeep.app.assembly.offers import Offers
from weirkeep.app.assembly.suggestions import Change
from weirkeep.app.assembly.vetting import Vetter
from weirkeep.app.connectors.editing import save_connector
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.errors import ConflictError, InvalidInputError

_AGAIN = "Ask for the change again."


def accept_connectors(project: Project, actor: Actor, change: Change, of: str | None) -> None:
    """For the composer, which keeps the agent as a draft. A test can call only a connector that is stored."""
    agent, offers = agent_to_change(project, actor, of), Offers(project, actor)
    draft = Draft(change.yaml, {each.id: each.yaml for each in change.connectors})
    vetted = Vetter(offers, change.before, agent.id if agent else None).vet(draft)
    if vetted.problems:
        raise InvalidInputError(f"The change is not valid. {' '.join(vetted.problems)}", _AGAIN)
    # One that is missing now is stored just so already.
    wanted = [each for each in change.connectors if each.id in vetted.connectors]
    stored = {name: each.stored.revision for name, each in offers.connectors.items() if each.stored}
    if len(wanted) < len(vetted.connectors) or any(stored.get(each.id, 0) != each.based_on for each in wanted):
        raise ConflictError("A connector of the change has been saved or taken meanwhile.", _AGAIN)
    for each in wanted:
        save_connector(project, actor, vetted.connectors[each.id].text, based_on=each.based_on)


def accept(project: Project, actor: Actor, change: Change, of: str | None) -> Visible:
    """Saves its connectors, and then the agent."""
    agent = agent_to_change(project, actor, of)
    if agent and agent.revision != change.based_on:
        raise ConflictError(f"@{agent.handle} has been saved meanwhile.", _AGAIN, field="based_on")
    accept_connectors(project, actor, change, of)
    if agent is None:
        return create_agent(project, actor, change.yaml)
    if agent.text == change.yaml:
        return find_to_edit(project, actor, agent.id)
    return save_agent(project, actor, agent.id, change.yaml, based_on=change.based_on)
