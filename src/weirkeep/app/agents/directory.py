"""Who may use and change which agent, and which one a mention means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from weirkeep.agents.profiles.stored import BUILT_IN, Agent, all_agents
from weirkeep.app.owners import may_read
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError, ForbiddenError, NotFoundError, did_you_mean
from weirkeep.core.owners import PROJECT, person_of
from weirkeep.core.wording import listed, one_line
from weirkeep.runtime.access.users import find_user
from weirkeep.store.database import Transaction


@dataclass(frozen=True)
class Visible:
    """An agent as one actor has it."""

    agent: Agent
    # What they type after the @: its handle, or OWNER:HANDLE or TEAM:HANDLE where that alone would not mean it.
    mention: str
    # Their teams with which it is shared.
    teams: tuple[str, ...]
    is_own: bool
    may_use: bool
    may_edit: bool

    @property
    def team(self) -> str | None:
        """The one through which they reach it. None for their own."""
        return None if self.is_own else next(iter(self.teams), None)

    @property
    def qualifiers(self) -> tuple[str, ...]:
        return self.agent.owner.removeprefix("user:"), *self.teams


def sharing_teams(transaction: Transaction, agent: Agent) -> list[str]:
    """A share lapses when its owner leaves the team."""
    named = list(agent.profile.team_config.shared_with_teams)
    if not named or agent.owner == PROJECT:
        return named
    owner = find_user(transaction, agent.owner.removeprefix("user:"))
    return [team for team in named if owner and team in owner.teams]


def as_seen_by(project: Project, transaction: Transaction, actor: Actor, agent: Agent) -> Visible | None:
    """The one place that decides. None if they may not know that it exists."""
    is_own, is_active = agent.owner == person_of(actor), agent.profile.is_active
    may_share = not actor.teams.isdisjoint(agent.profile.team_config.shared_with_teams)
    teams = tuple(team for team in sharing_teams(transaction, agent) if team in actor.teams) if may_share else ()
    is_common = agent.owner == BUILT_IN or (agent.owner == PROJECT and may_read(project, actor, PROJECT))
    may_use = is_active and (is_own or is_common or bool(teams))
    is_keeper = agent.owner != BUILT_IN and (is_own or actor.access >= Access.ADMINISTRATOR)
    if not (may_use or is_keeper):
        return None
    return Visible(agent, agent.id, teams, is_own, may_use, is_keeper and actor.access >= Access.EDITOR)


def visible_agents(project: Project, actor: Actor) -> list[Visible]:
    """Also their archived ones and, for an administrator, everyone's. Their own first, and the built-in last."""
    require(actor, Access.VIEWER, "see agents")
    with project.store.read() as transaction:
        seen = [as_seen_by(project, transaction, actor, each) for each in all_agents(transaction, project.root)]
    found = sorted(filter(None, seen), key=lambda e: (not e.is_own, e.agent.owner == BUILT_IN, e.agent.handle))
    namesakes: dict[str, list[Visible]] = {}
    for each in found:
        namesakes.setdefault(each.agent.handle, []).append(each)
    return [replace(each, mention=_mention(each, namesakes[each.agent.handle])) for each in found]


def usable_agents(project: Project, actor: Actor) -> list[Visible]:
    return [each for each in visible_agents(project, actor) if each.may_use]


def find_agent(project: Project, actor: Actor, mention: str, *, to_use: bool = True) -> Visible:
    """By HANDLE, OWNER:HANDLE, TEAM:HANDLE or id. Without `to_use`, also one that they may only look at or manage."""
    visible, given = visible_agents(project, actor), mention.strip().removeprefix("@").lower()
    among = [each for each in visible if each.may_use or each.is_own or not to_use]
    found = _meant(given, among)
    if len(found) > 1:
        fix = f"Say {listed([f'@{each.mention}' for each in found], 10)}."
        raise ConflictError(f"Several agents have the handle @{found[0].agent.handle}.", fix, field="handle")
    if not found:
        known = [f"@{each.mention}" for each in among if each.may_use or not to_use]
        fix = did_you_mean(f"@{given[:64]}", known, f"You have {listed(known, 8)}.")
        cause = f"There is no agent @{one_line(given, 64)}."
        raise NotFoundError(cause, fix, field="handle")
    if to_use and not found[0].may_use:
        cause = f"@{found[0].mention} is archived."
        fix = f"Bring it back on its page, or with `weirkeep agent unarchive {found[0].mention}`."
        raise ConflictError(cause, fix, field="handle")
    return found[0]


def find_to_edit(project: Project, actor: Actor, mention: str) -> Visible:
    require(actor, Access.EDITOR, "change agents")
    if not (found := find_agent(project, actor, mention, to_use=False)).may_edit:
        why = "is built in" if found.agent.owner == BUILT_IN else f"belongs to {found.qualifiers[0]}"
        fix = "Duplicate it, and change the copy." if found.agent.owner == BUILT_IN else "Ask its owner."
        raise ForbiddenError(f"@{found.mention} {why}, so {actor.name} cannot change it.", fix)
    return found


def _meant(given: str, among: Sequence[Visible]) -> list[Visible]:
    """One that is shared never wins unasked, or anyone could catch a team's mentions of a common agent."""
    qualifier, _, handle = given.replace("/", ":").rpartition(":")
    found = [each for each in among if each.agent.handle == handle]
    if qualifier:
        names = qualifier.removeprefix("user:").removeprefix("team:")
        return [each for each in found if names in (name.lower() for name in each.qualifiers)]
    if own := [each for each in found if each.is_own and (each.may_use or len(found) == 1)]:
        return own
    found = [each for each in found if each.may_use] or found
    if {each.agent.owner for each in found} == {PROJECT, BUILT_IN}:
        return [each for each in found if each.agent.owner == PROJECT]
    return found or [each for each in among if each.agent.id == given]


def _mention(visible: Visible, namesakes: Sequence[Visible]) -> str:
    handle = visible.agent.handle
    forms = (handle, *(f"{name}:{handle}".lower() for name in visible.qualifiers))
    return next((form for form in forms if _meant(form, namesakes) == [visible]), visible.agent.id)
