"""Playbooks, their actions and their watermarks."""

from typing import Any

from pydantic import Field

from weirkeep.app.playbooks import adding, listing, watermarks
from weirkeep.app.playbooks.listing import PlaybookReport
from weirkeep.app.playbooks.watermarks import WatermarkReport
from weirkeep.app.tools import ListedTool
from weirkeep.core.errors import InvalidInputError, about_field
from weirkeep.web.api.callers import Administrator, Editor, Id, Viewer
from weirkeep.web.api.routing import Body, Paging, api_router

router = api_router("Playbooks")


class PlaybookText(Body):
    yaml: str = Field(description="What its file would hold.")


class NewPlaybook(Body):
    id: str | None = Field(None, description="In place of its own. Needed with `yaml`.")
    template: str | None = Field(None, description="One of `/playbook-templates`.")
    yaml: str | None = Field(None, description="What its file is to hold, in place of `template`.")


@router.get("/playbooks")
def list_playbooks(caller: Viewer, paging: Paging, valid: bool | None = None) -> list[PlaybookReport]:
    """Each is checked, and has its `problems` by line."""
    found = [each for each in listing.list_playbooks(*caller) if valid in (None, each.valid)]
    return paging.of(found, lambda each: each)


@router.post("/playbooks", status_code=201)
def add_playbook(caller: Administrator, new: NewPlaybook) -> adding.AddedPlaybook:
    """Writes a new file in `playbooks/`, and adds the connectors' templates that it calls. No file is replaced."""
    if new.template is not None and new.yaml is None:
        with about_field("template"):
            return adding.add_template(*caller, new.template, new.id)
    if new.template is not None or new.yaml is None or new.id is None:
        raise InvalidInputError(
            "A playbook is a template or a text.", "Give `template`, or `yaml` and `id`.", field="yaml"
        )
    with about_field("yaml"):
        return adding.add_written(*caller, new.yaml, "The playbook", new.id)


@router.get("/playbook-templates")
def list_playbook_templates(caller: Viewer) -> list[adding.PlaybookTemplate]:
    return adding.list_templates(*caller)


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
