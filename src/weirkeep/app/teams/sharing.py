"""Shares an agent with a team, by changing its `team_config`."""

from typing import Any

from pydantic import BaseModel, Field

from weirkeep.agents.profiles.stored import Agent, all_agents
from weirkeep.agents.profiles.text import with_keys
from weirkeep.app.agents.directory import Visible, find_agent, find_to_edit, sharing_teams, visible_agents
from weirkeep.app.agents.saving import store_text
from weirkeep.app.project import Project
from weirkeep.app.teams.finding import find_team, team_name, teams_of
from weirkeep.app.teams.levels import GRANTS, Level, terms_for
from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import ForbiddenError, NotFoundError
from weirkeep.core.owners import PROJECT
from weirkeep.core.wording import one_line

_WEIRKEEP = Actor("weirkeep", Access.ADMINISTRATOR)


class Share(BaseModel):
    agent: str = Field(description="What the caller types after the @.")
    name: str
    owner: str
    team: str
    level: Level
    full_journal: bool = Field(description="Whether members also see the entries of each other's requests.")


def shares_of(project: Project, actor: Actor, mention: str) -> list[Share]:
    """Those who only use it learn of no team but their own."""
    found = find_agent(project, actor, mention, to_use=False)
    with project.store.read() as transaction:
        teams = sharing_teams(transaction, found.agent) if found.may_edit else found.teams
    return [_share(found, team) for team in dict.fromkeys(teams)]


def shared_with(project: Project, actor: Actor, team: str) -> list[Share]:
    visible = [each for each in visible_agents(project, actor) if each.agent.profile.is_active]
    with project.store.read() as transaction:
        return [_share(each, team) for each in visible if team in sharing_teams(transaction, each.agent)]


def may_share(found: Visible) -> bool:
    return found.may_edit and (found.is_own or found.agent.owner == PROJECT)


def teams_on_offer(project: Project, actor: Actor, found: Visible) -> list[str]:
    return [team.name for team in teams_of(project, actor) if found.agent.owner == PROJECT or team.name in actor.teams]


def share_agent(
    project: Project, actor: Actor, mention: str, team: str, level: Level = "invoke", *, full_journal: bool = False
) -> list[Share]:
    """Or changes the level. Gives all its shares."""
    found, name = _own(project, actor, mention), find_team(project, actor, team).name
    if name not in teams_on_offer(project, actor, found):
        raise ForbiddenError("An agent is shared only with its owner's teams.", f"Join {name} first.", field="team")
    config = found.agent.profile.team_config
    if name not in config.shared_with_teams or terms_for(config, name) != (level, full_journal):
        files, posts = GRANTS[level]
        terms = {"team_file_access": files, "team_post_access": posts, "full_journal_visibility": full_journal}
        _store(project, actor, found.agent, name, terms)
    return shares_of(project, actor, found.agent.id)


def unshare_agent(project: Project, actor: Actor, mention: str, team: str) -> list[Share]:
    """Gives the shares that remain."""
    found, name = _own(project, actor, mention), team_name(team)
    if name not in found.agent.profile.team_config.shared_with_teams:
        raise NotFoundError(f"@{found.mention} is not shared with '{one_line(name, 64)}'.", field="team")
    _store(project, actor, found.agent, name, None)
    return shares_of(project, actor, found.agent.id)


def withdraw_shares(project: Project, team: str, owner: str | None = None) -> None:
    """They have lapsed already. This keeps them from coming back when someone adds the owner to the team again."""
    with project.store.read() as transaction:
        stored = [each for each in all_agents(transaction, project.root) if each.kept == "stored"]
    for agent in stored:
        if owner in (None, agent.owner) and team in agent.profile.team_config.shared_with_teams:
            _store(project, _WEIRKEEP, agent, team, None)


def _own(project: Project, actor: Actor, mention: str) -> Visible:
    if not may_share(found := find_to_edit(project, actor, mention)):
        raise ForbiddenError("Only its owner may change how an agent is shared.", f"Ask {found.qualifiers[0]}.")
    return found


def _store(project: Project, actor: Actor, agent: Agent, team: str, terms: dict[str, bool] | None) -> None:
    config: dict[str, Any] = agent.profile.team_config.model_dump(mode="json", exclude_defaults=True)
    teams = [each for each in dict.fromkeys([*config.pop("shared_with_teams", ()), team]) if terms or each != team]
    exceptions = {name: each for name, each in config.pop("team_permissions", {}).items() if name != team}
    if differing := {key: value for key, value in (terms or {}).items() if value != config.get(key, False)}:
        exceptions[team] = differing
    config = {"shared_with_teams": teams, **config, "team_permissions": exceptions}
    text = with_keys(agent.text, {"team_config": {key: value for key, value in config.items() if value} or None})
    store_text(project, actor, agent, text, agent.revision, "shared" if terms else "unshared")


def _share(found: Visible, team: str) -> Share:
    agent = found.agent
    level, is_open = terms_for(agent.profile.team_config, team)
    about = {"agent": found.mention, "name": agent.profile.title, "owner": agent.owner}
    return Share(**about, team=team, level=level, full_journal=is_open)
