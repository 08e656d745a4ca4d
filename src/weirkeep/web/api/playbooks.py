"""Playbooks, their actions and their watermarks."""

from typing import Any

from pydantic import Field

from weirkeep.app.playbooks import listing, watermarks
from weirkeep.app.playbooks.listing import PlaybookReport
from weirkeep.app.playbooks.watermarks import WatermarkReport
from weirkeep.app.tools import ListedTool
from weirkeep.core.errors import about_field
from weirkeep.web.api.callers import Editor, Id, Viewer
from weirkeep.web.api.routing import Body, Paging, api_router

router = api_router("Playbooks")


class PlaybookText(Body):
    yaml: str = Field(description="What its file would hold.")


@router.get("/playbooks")
def list_playbooks(caller: Viewer, paging: Paging, valid: bool | None = None) -> list[PlaybookReport]:
    """Each is checked, and has its `problems` by line."""
    found = [each for each in listing.list_playbooks(*caller) if valid in (None, each.valid)]
    return paging.of(found, lambda each: each)


@router.get("/playbooks/{id}")
def show_playbook(caller: Viewer, name: Id) -> PlaybookReport:
    with about_field("id"):
        return listing.show_playbook(*caller, name)


@router.post("/playbook-checks")
def check_playbook(caller: Editor, request: PlaybookText) -> PlaybookReport:
    """Finds all that is wrong with one that has no file yet. Nothing is saved or run."""
    return listing.check_text(*caller, request.yaml)


@router.get("/playbook-actions")
def list_playbook_actions(caller: Viewer, paging: Paging) -> list[ListedTool]:
    """What a step can do. Each of `/tools` is an action too."""
    return paging.of(listing.list_actions(*caller), lambda each: each)


@router.get("/playbook-actions/{id}")
def show_playbook_action(caller: Viewer, name: Id) -> ListedTool:
    with about_field("id"):
        return listing.show_action(*caller, name)


@router.get("/playbook-schema")
def playbook_schema(caller: Viewer) -> dict[str, Any]:
    """The JSON Schema of a playbook, for an editor."""
    return listing.playbook_schema(*caller)


@router.get("/watermarks")
def list_watermarks(caller: Viewer, paging: Paging, playbook: str | None = None) -> list[WatermarkReport]:
    """How far each detector has got."""
    return paging.of(watermarks.show_watermarks(*caller, playbook), lambda each: each)


@router.delete("/playbooks/{id}/watermarks")
def reset_watermarks(caller: Editor, name: Id, step: str | None = None) -> list[WatermarkReport]:
    """Forgets the caller's own, so that the next poll takes everything. Gives them as they were."""
    with about_field("id"):
        return watermarks.reset_watermarks(*caller, name, step)
