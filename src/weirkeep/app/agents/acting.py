"""Running as an agent: with its owner's role and grants as they are now, narrowed to what its profile grants."""

from copy import copy
from dataclasses import dataclass, replace

from weirkeep.agents.executions.records import Execution
from weirkeep.agents.profiles.profile import Profile
from weirkeep.agents.profiles.stored import BUILT_IN, Agent, agent_with_id
from weirkeep.agents.profiles.text import read_profile
from weirkeep.app.agents.directory import as_seen_by
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.owners import PROJECT, person_of
from weirkeep.runtime.access.users import find_user
from weirkeep.store.database import Transaction

# The owner of a proposal that no editor sees.
ADMINISTRATORS = "administrators"


@dataclass(frozen=True)
class Acting:
    agent: Agent
    # Whose role, grants, credentials and workspace it has: its owner's, or for a built-in one its invoker's.
    actor: Actor
    invoker: Actor
    # The team through which the invoker reached it.
    team: str | None = None

    @property
    def profile(self) -> Profile:
        return self.agent.profile

    @property
    def owner(self) -> str:
        """Of its executions."""
        return person_of(self.invoker) if self.agent.owner == BUILT_IN else self.agent.owner

    @property
    def decider(self) -> str:
        """In whose inbox its gates are."""
        found = person_of(self.invoker) if self.invoker.access >= Access.EDITOR else self.owner
        found = self.owner if found == PROJECT else found
        return ADMINISTRATORS if found == PROJECT else found

    def in_project(self, project: Project) -> Project:
        """With its own model, where the project has one at all."""
        model, preferred = project.settings.model, self.profile.model_preference
        if not (model.name and preferred):
            return project
        own = copy(project)
        own.settings = project.settings.model_copy(update={"model": model.model_copy(update={"name": preferred})})
        return own

    @property
    def columns(self) -> dict[str, str | None]:
        """What its executions record."""
        draft = self.agent.text if self.agent.kept == "draft" else None
        return {"agent": self.agent.id, "invoker": person_of(self.invoker), "team": self.team, "draft": draft}


def acting_as(transaction: Transaction, agent: Agent, invoker: Actor, team: str | None = None) -> Acting:
    """It does not ask whether the invoker may use it."""
    if agent.owner == BUILT_IN:
        return Acting(agent, invoker, invoker)
    actor = _actor_of(transaction, agent.owner, invoker.name)
    if actor is None or actor.access < Access.EDITOR:
        raise ForbiddenError(f"The owner of @{agent.handle} may no longer run agents.", "Ask an administrator.")
    return Acting(agent, actor, invoker, team)


def acting_in(project: Project, execution: Execution) -> Acting | None:
    """Read afresh. Raises a `ForbiddenError` once the execution may not go on."""
    if execution.agent is None:
        return None
    with project.store.read() as transaction:
        invoker = _actor_of(transaction, execution.invoker or PROJECT, execution.started_by)
        if invoker is None:
            raise ForbiddenError(f"{execution.started_by}, who started it, is no longer a user.")
        if execution.draft is not None:
            reading = read_profile(execution.draft, "The draft")
            return acting_as(
                transaction, Agent(execution.agent, execution.owner, "draft", execution.draft, reading), invoker
            )
        if (agent := agent_with_id(transaction, project.root, execution.agent)) is None:
            raise ForbiddenError("Its agent no longer exists.")
        if not agent.profile.is_active:
            raise ForbiddenError(f"@{agent.handle} has been archived.")
        seen = as_seen_by(project, transaction, invoker, agent)
        is_for_its_owner = execution.invoker == agent.owner
        if not is_for_its_owner and not (seen and seen.may_use and execution.team in (None, *seen.teams)):
            raise ForbiddenError(f"{invoker.name} may no longer use @{agent.handle}.")
        return acting_as(transaction, agent, invoker, execution.team)


def owner_as_invoker(transaction: Transaction, agent: Agent, name: str) -> Acting:
    """For what starts by itself."""
    found = acting_as(transaction, agent, replace(COMMAND_LINE, name=name))
    return replace(found, invoker=found.actor)


def _actor_of(transaction: Transaction, person: str, started_by: str) -> Actor | None:
    if person == PROJECT:
        named = replace(COMMAND_LINE, name=started_by)
        return named if person_of(named) == PROJECT else COMMAND_LINE
    user = find_user(transaction, person.removeprefix("user:"))
    return user.actor if user else None
