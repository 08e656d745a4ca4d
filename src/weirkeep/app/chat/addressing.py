"""Which agent a message is for: the one that it mentions, one whose trigger it has, or the one last spoken to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from weirkeep.agents.profiles.stored import BUILT_IN
from weirkeep.app.agents.directory import Visible, find_agent, usable_agents
from weirkeep.app.chat.triggers import best_match, phrases_of
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.errors import ConflictError, NotFoundError
from weirkeep.core.owners import PROJECT
from weirkeep.core.wording import listed

_MENTION = re.compile(r"(?<![^\s(,])@([\w-]+(?:[.@:/]+[\w-]+)*)[,:]?")
_GREETING = re.compile(r"(?i)\s*((hi|hey|hello|please|ok|ask)\b[ ,]*)*")


class Offer(BaseModel):
    mention: str = Field(description="What follows the @.")
    name: str
    icon: str
    description: str
    groups: list[str] = Field(description="mine, project, built_in, or team:NAME for each team that shares it.")


@dataclass(frozen=True)
class Addressed:
    agent: Visible
    # The message without the mention.
    text: str
    # It went to this agent only because the one before did.
    is_implied: bool = False


def agents_on_offer(project: Project, actor: Actor, typed: str = "") -> list[Offer]:
    """Those that the actor may use and that have these letters, the ones that begin with them first."""
    typed = typed.removeprefix("@").lower()
    offers = [_offer(each) for each in usable_agents(project, actor)]
    fitting = [each for each in offers if typed in each.mention or typed in each.name.lower()]
    return sorted(fitting, key=lambda each: not each.mention.startswith(typed))


def _offer(seen: Visible) -> Offer:
    profile, teams = seen.agent.profile, [f"team:{each}" for each in seen.teams]
    common = {BUILT_IN: ["built_in"], PROJECT: teams or ["project"]}.get(seen.agent.owner, teams)
    about = {"name": profile.title, "icon": profile.icon, "description": profile.description}
    return Offer(mention=seen.mention, groups=["mine", *teams] if seen.is_own else common, **about)


def addressed(project: Project, actor: Actor, message: str, current: str | None) -> Addressed | None:
    """`current` is the id of the agent last spoken to. Past the start, an @ that names no agent is only text."""
    for position, found in zip(range(5), _MENTION.finditer(message), strict=False):
        is_first = not position and bool(_GREETING.fullmatch(message[: found.start()]))
        try:
            agent = find_agent(project, actor, found[1])
        except NotFoundError:
            if is_first or current is None:
                raise
            continue
        before = "" if is_first else message[: found.start()].rstrip(" ,")
        return Addressed(agent, f"{before}{message[found.end() :]}".strip())
    usable = usable_agents(project, actor)
    # Or its owner could catch what was meant for another agent, and read it.
    listening = [e for e in usable if current in (None, e.agent.id) or e.is_own or e.agent.owner == PROJECT]
    if triggered := _triggered([each for each in listening if each.agent.owner != BUILT_IN], message, current):
        return Addressed(triggered, message)
    if current is None:
        return None
    if not (same := next((each for each in usable if each.agent.id == current), None)):
        raise NotFoundError("The agent of this conversation is no longer there for you.", "Mention another with @.")
    return Addressed(same, message, is_implied=True)


def _triggered(agents: Sequence[Visible], message: str, current: str | None) -> Visible | None:
    matches = [(each, best_match(phrases_of(each.agent.profile), message)) for each in agents]
    ranked = [((found.weight, each.agent.id == current, each.is_own), each) for each, found in matches if found]
    best = [each for rank, each in ranked if rank == max(rank for rank, _ in ranked)]
    if len(best) > 1:
        fix = f"Mention one of {listed([f'@{each.mention}' for each in best], 10)}."
        raise ConflictError("Several agents answer to that phrase.", fix, field="message")
    return best[0] if best else None
