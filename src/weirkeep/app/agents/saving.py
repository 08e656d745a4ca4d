"""Stores an agent's text as a new revision. Whatever runs next reads that."""

from contextlib import suppress

import sqlalchemy as sa

from weirkeep.agents.executions.records import Status
from weirkeep.agents.executions.stored import find_executions
from weirkeep.agents.profiles.stored import KIND, Agent, all_agents
from weirkeep.agents.profiles.text import read_profile
from weirkeep.app.agents.acting import acting_in
from weirkeep.app.agents.checking import check_draft
from weirkeep.app.agents.directory import Visible, find_agent, find_to_edit
from weirkeep.app.playbooks.engine import advance
from weirkeep.app.playbooks.steering import carry_on
from weirkeep.app.project import Project
from weirkeep.app.teams.levels import log_sharing
from weirkeep.connectors.secrets import forget_own_secrets
from weirkeep.core.actors import Actor
from weirkeep.core.errors import ConflictError, ForbiddenError, WeirkeepError
from weirkeep.core.owners import person_of
from weirkeep.core.records import new_id
from weirkeep.core.refs import Ref, RefKind
from weirkeep.runtime.definitions import save_definition
from weirkeep.store.tables.agents import agents
from weirkeep.store.tables.executions import executions


def create_agent(project: Project, actor: Actor, text: str, source: str = "The agent") -> Visible:
    """Raises a `RefusedDocumentError` with every problem, or a `ConflictError` for a handle that they have used."""
    check_draft(project, actor, text, source=source).require_sound()
    return store_text(project, actor, None, text, 0, "created")


def save_agent(
    project: Project, actor: Actor, mention: str, text: str, *, based_on: int | None, source: str = "The agent"
) -> Visible:
    """`based_on` is the revision that was edited: a change made since is a conflict. None replaces any."""
    agent = find_to_edit(project, actor, mention).agent
    _require_current(agent, based_on)
    check_draft(project, actor, text, agent.id, source).require_sound()
    return store_text(project, actor, agent, text, agent.revision, "saved")


def store_text(project: Project, actor: Actor, agent: Agent | None, text: str, based_on: int, verb: str) -> Visible:
    """Unchecked: for a change, such as archiving or unsharing, that must work whatever else is wrong with it."""
    own_id, owner = (agent.id, agent.owner) if agent else (new_id("agent"), person_of(actor))
    profile, now = read_profile(text, "The agent", agent and agent.handle).profile, project.clock()
    taken = ConflictError(f"There is already an agent @{profile.handle}.", "Choose another handle.", field="handle")
    with project.store.write() as transaction:
        for other in all_agents(transaction, project.root):
            if other.id == own_id:
                _require_current(other, based_on)
            elif (other.owner, other.handle) == (owner, profile.handle):
                taken.fix = taken.fix if other.profile.is_active else "It is archived: bring it back, or rename it."
                raise taken
        saved = save_definition(transaction, actor, now, KIND, own_id, text, based_on)
        first = agents.insert().values(id=own_id, owner=owner, created_at=now)
        change = agents.update().filter_by(id=own_id) if based_on else first
        try:
            transaction.execute(change.values(handle=profile.handle, revision=saved.revision))
        except sa.exc.IntegrityError:
            raise taken from None
        forget_own_secrets(transaction, own_id, [each.connector_id for each in profile.data_sources])
        log_sharing(project, transaction, actor, agent.profile if agent else None, profile)
        # The audit log is open to all, so it does not get the handle.
        project.audit(transaction, actor, f"agent.{verb}", Ref(RefKind.AGENT, (own_id,)), f"Revision {saved.revision}.")
    if agent:
        end_lapsed(project)
    return find_agent(project, actor, own_id, to_use=False)


def end_lapsed(project: Project) -> None:
    """Cancels the paused executions whose invokers may no longer use their agents. Running ones stop by themselves."""
    with project.store.read() as transaction:
        paused = find_executions(transaction, executions.c.agent.is_not(None), status=Status.WAITING.value)
    for execution in reversed(paused):
        try:
            acting_in(project, execution)
        except ForbiddenError:
            with suppress(WeirkeepError):
                advance(project, execution, wait_seconds=2)
                carry_on(project, execution)


def _require_current(agent: Agent, based_on: int | None) -> None:
    if based_on not in (None, agent.revision):
        cause = f"@{agent.handle} has been saved meanwhile, and is now at revision {agent.revision}."
        raise ConflictError(cause, "Open it again, and redo the change.", field="based_on")
