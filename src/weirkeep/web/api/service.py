"""Whether the server is up and the project fit to run, who is asking, and which tools they have."""

from typing import Literal

from typing_extensions import TypedDict

from weirkeep.app.doctor.examining import examine
from weirkeep.app.doctor.results import Checkup
from weirkeep.app.tools import ListedTool, list_tools
from weirkeep.core.actors import RoleName
from weirkeep.runtime.tools import Effect
from weirkeep.web.api.callers import Administrator, Viewer
from weirkeep.web.api.routing import Paging, api_router

router = api_router("Service")


class HealthJson(TypedDict):
    status: Literal["ok"]


class CallerJson(TypedDict):
    name: str
    role: RoleName
    grants: list[str]


@router.head("/health", include_in_schema=False)
@router.get("/health")
async def health() -> HealthJson:
    """Needs no token. It says that the server answers, and nothing of the data."""
    return {"status": "ok"}


@router.post("/doctor")
def doctor(caller: Administrator) -> Checkup:
    """Checks the settings, the store, each connection, the model and the daemon. It answers 200 whatever it finds."""
    return examine(*caller)


@router.get("/me")
def who_am_i(caller: Viewer) -> CallerJson:
    """The token's user."""
    return {"name": caller.actor.name, "role": caller.actor.access.role, "grants": sorted(caller.actor.grants)}


@router.get("/tools")
def tools(caller: Viewer, paging: Paging, effect: Effect | None = None) -> list[ListedTool]:
    """The caller's typed tools, each with the schemas of what it takes and returns."""
    return paging.of([tool for tool in list_tools(*caller) if effect in (None, tool.effect)], lambda tool: tool)
