"""Shows and resets the watermarks of polls."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from weirkeep.agents.executions.records import polls_lease
from weirkeep.agents.executions.stored import find_executions, give_up
from weirkeep.agents.executions.watermarks import Watermark, list_watermarks, remove_watermark
from weirkeep.app.owners import owner_to_change, readable_owners
from weirkeep.app.playbooks.engine import holding
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError, NotFoundError
from weirkeep.core.owners import person_of
from weirkeep.core.refs import Ref, RefKind


class WatermarkReport(BaseModel):
    playbook: str
    step: str
    owner: str
    inputs: dict[str, Any] = Field(description="Those that decide what the detector watches.")
    watermark: Any
    moved_at: datetime


def show_watermarks(project: Project, actor: Actor, playbook: str | None = None) -> list[WatermarkReport]:
    require(actor, Access.VIEWER, "see watermarks")
    with project.store.read() as transaction:
        only = {"playbook": playbook} if playbook else {}
        return [_report(mark) for mark in list_watermarks(transaction, readable_owners(project, actor), **only)]


def reset_watermarks(project: Project, actor: Actor, playbook: str, step: str | None = None) -> list[WatermarkReport]:
    """The actor's own. The next poll then takes everything. Gives them as they were."""
    owner = owner_to_change(project, actor, "reset a watermark")
    with project.store.read() as transaction:
        marks = list_watermarks(
            transaction, {owner, person_of(actor)}, playbook=playbook, **({"step": step} if step else {})
        )
    if not marks:
        cause = f"{playbook[:64]} has no watermark{f' at {step[:64]}' if step else ''}."
        raise NotFoundError(cause, "`weirkeep watermark list` shows those that there are.")
    for mark in marks:
        with holding(project, polls_lease(playbook, mark.owner, mark.watching)) as lease, lease.write() as transaction:
            same = {"playbook": playbook, "owner": mark.owner, "watching": mark.watching, "dry_run": False}
            for poll in find_executions(transaction, limit=1, **same):
                # Either would put the watermark back when it succeeds.
                if not poll.is_over:
                    raise ConflictError(f"{poll.id} has not ended.", f"Wait, or `weirkeep execution cancel {poll.id}`.")
                if poll.is_undone_poll:
                    give_up(transaction, poll)
            remove_watermark(transaction, mark)
            subject = Ref(RefKind.PLAYBOOK, (playbook,))
            project.audit(transaction, actor, "watermark.reset", subject, f"Reset the watermark of {mark.step}.")
    return [_report(mark) for mark in marks]


def _report(mark: Watermark) -> WatermarkReport:
    return WatermarkReport(**vars(mark), watermark=mark.shown)
