"""Agents, as the commands and routes describe them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.playbooks.written import RunContext
from weirkeep.agents.profiles.grants import PACKS
from weirkeep.agents.profiles.profile import Profile, WrittenProfile
from weirkeep.agents.profiles.stored import BUILT_IN
from weirkeep.app.agents.acting import Acting, acting_as
from weirkeep.app.agents.checking import Checked, Remark, check_agent, check_draft, remarks_of
from weirkeep.app.agents.directory import Visible, find_agent, visible_agents
from weirkeep.app.agents.skills import Layer, Skill
from weirkeep.app.agents.sources import bound_connectors
from weirkeep.app.connectors.library import may_use
from weirkeep.app.owners import may_read
from weirkeep.app.project import Project
from weirkeep.connectors.library import Loaded
from weirkeep.connectors.secrets import find_secret
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ForbiddenError, WeirkeepError
from weirkeep.core.owners import PROJECT

CredentialState = Literal["own", "connector", "missing", "not_needed"]


class AgentSummary(BaseModel):
    id: str
    handle: str
    mention: str = Field(description="What you type after the @: its handle, with its owner's name if need be.")
    name: str
    description: str
    icon: str
    is_active: bool
    owner: str
    kept: str = Field(description="stored, file or built_in.")
    team: str | None = Field(description="Your team through which you reach it.")
    may_use: bool
    may_edit: bool
    revision: int = Field(description="0 unless it is stored.")
    created_at: datetime | None
    updated_at: datetime | None


class SkillView(BaseModel):
    id: str
    layer: Layer = Field(description="Whose playbook that id means.")
    priority: int
    valid: bool
    name: str
    description: str = ""
    run_context: RunContext | None = None
    triggers: list[str] = []
    inputs: list[Input] = []
    next_runs: list[datetime] = []


class Verdict(BaseModel):
    valid: bool
    problems: list[Remark]
    warnings: list[Remark]
    runs: list[SkillView] = Field(description="Its skills by priority. A plain mention runs the first.")


class AgentView(AgentSummary, Verdict, Profile):
    """Those with whom it is only shared get the defaults in place of its settings."""

    credentials: dict[str, CredentialState] = Field(description="Whose each source signs in with. Never the secret.")


class ToolPack(BaseModel):
    name: str
    description: str
    tools: list[str]


def list_agents(project: Project, actor: Actor, *, every: bool = False) -> list[AgentSummary]:
    """Those that they may use. With `every`, also archived ones and, for an administrator, other people's."""
    return [summary_of(each) for each in visible_agents(project, actor) if every or each.may_use]


def summary_of(found: Visible) -> AgentSummary:
    agent = found.agent
    values: dict[str, Any] = agent.profile.model_dump(include={"handle", "description", "icon", "is_active"})
    values |= {name: getattr(agent, name) for name in ("id", "owner", "kept", "revision", "created_at", "updated_at")}
    values |= {name: getattr(found, name) for name in ("mention", "team", "may_use", "may_edit")}
    return AgentSummary(name=agent.profile.title, **values)


def may_read_text(project: Project, actor: Actor, found: Visible) -> bool:
    """Sharing lends an agent's work, and not its prompts and addresses."""
    return (
        found.is_own
        or found.agent.owner == BUILT_IN
        or (may_read(project, actor, found.agent.owner) and (found.may_edit or found.agent.owner == PROJECT))
    )


def show_agent(project: Project, actor: Actor, mention: str) -> AgentView:
    return view_of(project, actor, find_agent(project, actor, mention, to_use=False))


def view_of(project: Project, actor: Actor, found: Visible) -> AgentView:
    profile, is_open = found.agent.profile, may_read_text(project, actor, found)
    try:
        with project.store.read() as transaction:
            acting = acting_as(transaction, found.agent, actor)
        verdict = _verdict(project, check_agent(project, acting))
        credentials = credential_states(project, acting) if is_open else {}
    except ForbiddenError as error:
        problem = Remark(line=None, place=[], message=error.cause, fix=error.fix)
        verdict, credentials = Verdict(valid=False, problems=[problem], warnings=[], runs=[]), {}
    if not is_open:
        profile = Profile(handle=profile.handle, triggers=profile.triggers)
        verdict = verdict.model_copy(update={"problems": [], "warnings": []})
    return AgentView(**dict(profile) | dict(summary_of(found)) | dict(verdict), credentials=credentials)


def check_text(project: Project, actor: Actor, text: str, of: str | None = None) -> Verdict:
    return _verdict(project, check_draft(project, actor, text, of))


def credential_states(project: Project, acting: Acting) -> dict[str, CredentialState]:
    return {each.id: _state(project, acting, each) for each in bound_connectors(project, acting)}


def list_packs(project: Project, actor: Actor) -> list[ToolPack]:
    require(actor, Access.VIEWER, "see agents")
    return [ToolPack(name=name, description=pack.description, tools=list(pack.tools)) for name, pack in PACKS.items()]


def agent_schema(project: Project, actor: Actor) -> dict[str, Any]:
    require(actor, Access.VIEWER, "see agents")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **WrittenProfile.model_json_schema()}


def _verdict(project: Project, checked: Checked) -> Verdict:
    problems, warnings = remarks_of(checked.problems), remarks_of(checked.warnings)
    runs = [_skill_view(project, each) for each in checked.skills]
    return Verdict(valid=not problems, problems=problems, warnings=warnings, runs=runs)


def _skill_view(project: Project, skill: Skill) -> SkillView:
    view = SkillView(id=skill.id, layer=skill.layer, priority=skill.priority, valid=bool(skill.plan), name=skill.id)
    if (plan := skill.plan) is None:
        return view
    known = {"name": plan.name, "description": plan.description, "run_context": plan.context}
    times = plan.schedule.next_times(project.clock(), plan.zone, 3) if plan.schedule else []
    lists = {"triggers": list(plan.triggers), "inputs": list(plan.inputs), "next_runs": times}
    return view.model_copy(update={**known, **lists})


def _state(project: Project, acting: Acting, loaded: Loaded) -> CredentialState:
    if not loaded.connector.connection.needs_secret:
        return "not_needed"
    try:
        with project.store.read() as transaction:
            find_secret(transaction, project.vault, project.environ, loaded)
    except WeirkeepError:
        return "missing"
    return "own" if loaded.agent_with_credential else "connector" if may_use(acting.actor, loaded) else "missing"
