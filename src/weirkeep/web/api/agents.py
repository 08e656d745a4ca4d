"""Agents, their revisions and credentials, and the skills and tools that they can be given."""

from typing import Annotated, Any

from fastapi import Path, Query
from pydantic import ConfigDict, Field

from weirkeep.agents.profiles.profile import Profile
from weirkeep.agents.profiles.text import text_of
from weirkeep.app.agents import credentials, editing, listing, own_skills, saving
from weirkeep.app.agents.listing import AgentSummary, AgentView, view_of
from weirkeep.core.errors import InvalidInputError, about_field
from weirkeep.web.api.callers import Editor, Id, Viewer
from weirkeep.web.api.connectors import Credential, Definition
from weirkeep.web.api.routing import Body, Paging, api_router

router = api_router("Agents")
Handle = Annotated[str, Path(description="A handle, OWNER:HANDLE, TEAM:HANDLE, or an agent's id.")]
Number = Annotated[int, Path(ge=1, lt=2**31)]
# So that what was read can be sent back.
_READ_ONLY = AgentView.model_fields.keys() - Profile.model_fields.keys()


class NewAgent(Body):
    """Either `yaml`, or the keys of a profile, which `/agent-schema` describes."""

    model_config = ConfigDict(extra="allow")

    yaml: str | None = None
    handle: str | None = None
    name: str | None = None
    description: str | None = None
    playbook: str | dict[str, Any] | None = Field(None, description="A playbook's id, or the playbook itself.")

    def text(self) -> str:
        keys = {key: value for key, value in self.given.items() if key not in {*_READ_ONLY, "yaml", "based_on"}}
        if self.yaml is not None and keys:
            raise InvalidInputError("An agent comes as `yaml` or as keys.", "Leave one out.", field="yaml")
        return text_of({k: v for k, v in keys.items() if v is not None}) if self.yaml is None else self.yaml


class ChangedAgent(NewAgent):
    based_on: int = Field(ge=0, description="The `revision` that was edited. A later one is a conflict.")


class Copying(Body):
    handle: str | None = Field(None, description="The copy's. HANDLE-copy, if left out.")


@router.get("/agents")
def list_agents(
    caller: Viewer,
    paging: Paging,
    every: Annotated[bool, Query(alias="all", description="Also those that you can only manage.")] = False,
) -> list[AgentSummary]:
    """Those that the caller may use."""
    return paging.of(listing.list_agents(*caller, every=every), lambda each: each)


@router.post("/agents", status_code=201)
def create_agent(caller: Editor, agent: NewAgent) -> AgentView:
    """It is the caller's, and can be called at once."""
    with about_field("yaml" if agent.yaml is not None else "body"):
        return view_of(*caller, saving.create_agent(*caller, agent.text()))


@router.post("/agent-checks")
def check_agent(caller: Editor, agent: NewAgent, of: str | None = None) -> listing.Verdict:
    """Finds all that is wrong with a new agent, or with a change to the agent `of`. Nothing is saved."""
    return listing.check_text(*caller, agent.text(), of)


@router.get("/agent-schema")
def agent_schema(caller: Viewer) -> dict[str, Any]:
    """The JSON Schema of a profile."""
    return listing.agent_schema(*caller)


@router.get("/tool-packs")
def list_tool_packs(caller: Viewer, paging: Paging) -> list[listing.ToolPack]:
    return paging.of(listing.list_packs(*caller), lambda each: each)


@router.get("/agents/{handle}")
def show_agent(caller: Viewer, handle: Handle) -> AgentView:
    return listing.show_agent(*caller, handle)


@router.put("/agents/{handle}")
def save_agent(caller: Editor, handle: Handle, agent: ChangedAgent) -> AgentView:
    """Replaces the whole profile, as a new revision that is live at once."""
    with about_field("yaml" if agent.yaml is not None else "body"):
        return view_of(*caller, saving.save_agent(*caller, handle, agent.text(), based_on=agent.based_on))


@router.get("/agents/{handle}/yaml")
def export_agent(
    caller: Viewer, handle: Handle, revision: Annotated[int | None, Query(ge=1, lt=2**31)] = None
) -> editing.AgentYaml:
    """As it was written. It holds no secret."""
    return editing.export_agent(*caller, handle, revision)


@router.post("/agents/{handle}/duplicate", status_code=201)
def duplicate_agent(caller: Editor, handle: Handle, wish: Copying | None = None) -> AgentView:
    """The copy is the caller's, with no credentials and no sharing."""
    with about_field("handle"):
        return view_of(*caller, editing.duplicate_agent(*caller, handle, wish.handle if wish else None))


@router.post("/agents/{handle}/archive")
def archive_agent(caller: Editor, handle: Handle) -> AgentView:
    return view_of(*caller, editing.set_archived(*caller, handle, archived=True))


@router.post("/agents/{handle}/unarchive")
def unarchive_agent(caller: Editor, handle: Handle) -> AgentView:
    return view_of(*caller, editing.set_archived(*caller, handle, archived=False))


@router.get("/agents/{handle}/revisions")
def list_agent_revisions(caller: Viewer, handle: Handle, paging: Paging) -> list[editing.AgentRevision]:
    return paging.of(editing.list_revisions(*caller, handle), lambda each: each)


@router.post("/agents/{handle}/revisions/{revision}/restore")
def restore_agent_revision(caller: Editor, handle: Handle, revision: Number) -> AgentView:
    """Saves it as a new revision. How the agent is shared stays as it is."""
    with about_field("revision"):
        return view_of(*caller, editing.restore_revision(*caller, handle, revision))


@router.put("/agents/{handle}/credentials/{connector}")
def set_agent_credential(caller: Editor, handle: Handle, connector: str, given: Credential) -> AgentView:
    """Stored encrypted, for this agent and the source's present hosts. Nothing gives it back."""
    with about_field("secret", InvalidInputError):
        return view_of(*caller, credentials.set_credential(*caller, handle, connector, given.secret))


@router.delete("/agents/{handle}/credentials/{connector}")
def remove_agent_credential(caller: Editor, handle: Handle, connector: str) -> AgentView:
    return view_of(*caller, credentials.remove_credential(*caller, handle, connector))


@router.get("/skills")
def list_skills(caller: Viewer, paging: Paging) -> list[own_skills.OfferedSkill]:
    """The playbooks that the caller's agents can name: their own, the project's, and those that are built in."""
    return paging.of(own_skills.list_skills(*caller), lambda each: each)


@router.post("/skills")
def save_skill(caller: Editor, definition: Definition) -> own_skills.SkillYaml:
    """Stores a playbook of the caller's own."""
    with about_field("yaml"):
        return own_skills.save_skill(*caller, definition.yaml, definition.based_on)


@router.get("/skills/{id}/yaml")
def export_skill(caller: Viewer, name: Id) -> own_skills.SkillYaml:
    return own_skills.export_skill(*caller, name)


@router.delete("/skills/{id}")
def remove_skill(caller: Editor, name: Id) -> own_skills.SkillYaml:
    return own_skills.remove_skill(*caller, name)
