"""What has just happened, in whichever process. Every change is in the audit log, so that is what is followed."""

from collections.abc import Mapping
from typing import Any

from typing_extensions import TypedDict

from weirkeep.app.documents.monitoring import time_json
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.runtime.audit import Entry, entries_at, latest_position, positions_after

_TOPICS = ("discovery", "incident", "proposal", "override", "connection", "connector", "table", "run", "execution")
# In PostgreSQL an entry can be committed after one with a higher number.
_LOOK_BACK = 2000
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
            self._look_back = _LOOK_BACK if transaction.dialect.name == "postgresql" else 0
            self._seen = set(positions_after(transaction, self.position - self._look_back, self._look_back))
        self._seen = {position for position in self._seen if position <= self.position}

    def poll(self, project: Project, actor: Actor) -> list[EventJson]:
        require(actor, Access.VIEWER, "follow events")
        floor = self.position - self._look_back
        with project.store.read() as transaction:
            present = set(positions_after(transaction, floor, self._look_back + _AT_A_TIME))
            new = entries_at(transaction, present - self._seen)
        self._seen, self.position = present, max([self.position, *present])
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
