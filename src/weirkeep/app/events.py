"""What has just happened, in whichever process. Every change is in the audit log, so that is what is followed."""

from collections.abc import Mapping
from typing import Any

from typing_extensions import TypedDict

from weirkeep.app.documents.parts import time_json
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.runtime.audit import Entry, entries_after, latest_position

_TOPICS = ("discovery", "incident", "proposal", "override", "connection", "connector", "table", "run", "execution")
_AT_A_TIME = 500


class EventJson(TypedDict):
    event: str
    position: int
    at: str
    actor: str
    subject: str
    message: str
    details: Mapping[str, Any]


class Follower:
    """Gives each event once: those after the position `after`, or else those from now on."""

    def __init__(self, project: Project, after: int | None = None) -> None:
        with project.store.read() as transaction:
            latest = latest_position(transaction)
        self.position = latest if after is None else min(after, latest)

    def poll(self, project: Project, actor: Actor) -> list[EventJson]:
        require(actor, Access.VIEWER, "follow events")
        with project.store.read() as transaction:
            new = entries_after(transaction, self.position, _AT_A_TIME)
        self.position = new[-1][0] if new else self.position
        return [_event(position, entry) for position, entry in new if entry.action.partition(".")[0] in _TOPICS]


def _event(position: int, entry: Entry) -> EventJson:
    return {
        "event": entry.action.replace("proposal.", "inbox.", 1),
        "position": position,
        "at": time_json(entry.at),
        "actor": entry.actor,
        "subject": str(entry.subject),
        "message": entry.message,
        "details": entry.details,
    }
