"""Duplicates, archives, restores, imports and exports agents. A text holds no secret, so none of these moves one."""

from datetime import datetime
from itertools import count

from pydantic import BaseModel

from weirkeep.agents.profiles.stored import KIND, Agent
from weirkeep.agents.profiles.text import read_profile, with_keys
from weirkeep.app.agents.checking import check_draft
from weirkeep.app.agents.directory import Visible, find_agent, find_to_edit, visible_agents
from weirkeep.app.agents.listing import may_read_text
from weirkeep.app.agents.saving import create_agent, save_agent, store_text
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ForbiddenError, NotFoundError
from weirkeep.files.document import refusal
from weirkeep.runtime.definitions import StoredDefinition, revisions_of


class AgentYaml(BaseModel):
    id: str
    handle: str
    revision: int
    yaml: str


class AgentRevision(BaseModel):
    revision: int
    author: str
    saved_at: datetime
    is_current: bool


def export_agent(project: Project, actor: Actor, mention: str, revision: int | None = None) -> AgentYaml:
    """As it was written."""
    agent = _readable(project, actor, mention)
    text = agent.text if revision is None else _text_at(project, agent, revision)
    return AgentYaml(id=agent.id, handle=agent.handle, revision=revision or agent.revision, yaml=text)


def import_agent(project: Project, actor: Actor, text: str, source: str = "The agent", *, replace: bool) -> Visible:
    """With `replace`, it becomes a new revision of their own agent with its handle, if they have one."""
    handle = read_profile(text, source).profile.handle
    same = [each for each in visible_agents(project, actor) if each.is_own and each.agent.handle == handle]
    if same and replace:
        return save_agent(project, actor, same[0].agent.id, text, based_on=None, source=source)
    return create_agent(project, actor, text, source)


def duplicate_agent(project: Project, actor: Actor, mention: str, handle: str | None = None) -> Visible:
    """The copy is theirs, is shared with nobody, and has no credentials, journal or watermarks."""
    require(actor, Access.EDITOR, "define agents")
    agent = _readable(project, actor, mention)
    taken = {each.agent.handle for each in visible_agents(project, actor) if each.is_own}
    names = (f"{agent.handle[:38].rstrip('-')}-copy{f'-{number}' * (number > 1)}" for number in count(1))
    changes = {"handle": handle or next(name for name in names if name not in taken), "team_config": None}
    return create_agent(project, actor, with_keys(agent.text, {**changes, "is_active": None}))


def set_archived(project: Project, actor: Actor, mention: str, archived: bool) -> Visible:
    """An archived agent keeps its handle, revisions and journal, and runs for nobody."""
    found = find_to_edit(project, actor, mention)
    if (agent := found.agent).profile.is_active != archived:
        return found
    if not isinstance(agent.reading.document.data, dict) or not agent.reading.document.data:
        raise refusal(list(agent.reading.problems))
    text = with_keys(agent.text, {"is_active": False if archived else None})
    return store_text(project, actor, agent, text, agent.revision, "archived" if archived else "unarchived")


def list_revisions(project: Project, actor: Actor, mention: str) -> list[AgentRevision]:
    """The newest first."""
    agent = _readable(project, actor, mention)
    return [
        AgentRevision(
            revision=e.revision, author=e.author, saved_at=e.saved_at, is_current=e.revision == agent.revision
        )
        for e in reversed(_revisions(project, agent))
    ]


def restore_revision(project: Project, actor: Actor, mention: str, revision: int) -> Visible:
    """As a new one. Its sharing and archiving stay as they are now, so going back lets nobody back in."""
    agent = find_to_edit(project, actor, mention).agent
    text = _text_at(project, agent, revision)
    then, now = read_profile(text, "The agent", agent.handle).profile, agent.reading.document.data
    differing = [key for key in ("team_config", "is_active") if getattr(then, key) != getattr(agent.profile, key)]
    text = with_keys(text, {key: now.get(key) for key in differing})
    check_draft(project, actor, text, agent.id, f"Revision {revision}").require_sound()
    return store_text(project, actor, agent, text, agent.revision, "restored")


def _readable(project: Project, actor: Actor, mention: str) -> Agent:
    if not may_read_text(project, actor, found := find_agent(project, actor, mention, to_use=False)):
        raise ForbiddenError(f"@{found.mention} is shared with {actor.name} to use, and not to read.", "Ask its owner.")
    return found.agent


def _revisions(project: Project, agent: Agent) -> list[StoredDefinition]:
    with project.store.read() as transaction:
        return revisions_of(transaction, KIND, agent.id)


def _text_at(project: Project, agent: Agent, revision: int) -> str:
    if text := next((each.text for each in _revisions(project, agent) if each.revision == revision), None):
        return text
    fix = f"`weirkeep agent revisions {agent.handle}` lists them."
    raise NotFoundError(f"@{agent.handle} has no revision {revision}.", fix, field="revision")
