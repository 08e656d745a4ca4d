"""The Assembly Agent."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from weirkeep.app.agents.listing import AgentView, view_of
from weirkeep.app.assembly import accepting, assembling
from weirkeep.app.assembly.suggestions import Change, Suggestion, Turn
from weirkeep.app.chat.people import zone_or_utc
from weirkeep.app.rates import count_start
from weirkeep.core import limits
from weirkeep.web.api.callers import Editor
from weirkeep.web.api.routing import Body, api_router

router = api_router("Agents")
Of = Annotated[str | None, Query(description="The agent to change. A new one, if left out.")]


class AssemblyRequest(Body):
    request: str = Field(min_length=1, max_length=limits.ASSEMBLY_REQUEST_CHARACTERS, description="In plain words.")
    yaml: str | None = Field(None, description="The draft to change, in place of what is saved.")
    pending: Change | None = Field(None, description="An earlier answer's `change`, to refine before accepting it.")
    earlier: list[Turn] = Field([], max_length=100, description="The earlier answers, the oldest first.")
    template: str | None = Field(None, description="A recommendation to use: its kind, id and endpoint, with spaces.")
    use_model: bool = True
    timezone: str | None = Field(None, description="For a schedule, unless the caller has chosen one.")


@router.post("/agent-assembly")
def assemble_agent(caller: Editor, asked: AssemblyRequest, of: Of = None) -> Suggestion:
    """Recommends templates and drafts a change. Nothing is saved, and no connector is called."""
    zone = zone_or_utc(asked.timezone)
    given = asked.request, of, asked.yaml, asked.pending, asked.earlier, asked.template, asked.use_model, zone
    count_start(*caller)
    return assembling.suggest(*caller, assembling.Wish(*given))


@router.post("/agent-assembly/accept")
def accept_assembly(caller: Editor, change: Change, of: Of = None) -> AgentView:
    """Takes a `change` as it was given, checks it again, and saves its connectors and the agent."""
    return view_of(*caller, accepting.accept(*caller, change, of))
