"""An execution: one run of a playbook, and how far it has got."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from weirkeep.agents.playbooks.plan import Plan
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.refs import Ref, RefKind


class Status(StrEnum):
    # There is work to do, and nobody has taken it up yet.
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    SUPPRESSED = "suppressed"
    REJECTED = "rejected"
    EXPIRED = "expired"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (Status.QUEUED, Status.RUNNING, Status.WAITING)


@dataclass(frozen=True)
class Execution:
    number: int
    token: str
    playbook: str
    definition: Mapping[str, Any]
    inputs: Mapping[str, Any]
    owner: str
    started_by: str
    # interactive, background, scheduled, monitor or incident.
    context: str
    dry_run: bool
    # Set for a poll: what tells its watermark from the playbook's others.
    watching: str | None
    trigger_key: str | None
    parent_id: int | None
    status: Status
    message: str | None
    cancel_asked: bool
    version: int
    published_version: int
    dagster_run_id: str | None
    created_at: datetime
    ended_at: datetime | None
    # The id of the agent that it runs as, who asked for that (as an owner is written), and through which team.
    agent: str | None = None
    invoker: str | None = None
    team: str | None = None
    # The unsaved text of the agent, in a test of it.
    draft: str | None = None
    # The `Exposure` of its inputs.
    exposure: int = 0
    # Of a poll that has stopped short: each write that was begun, with the token from which its keys are made.
    write_tokens: Mapping[str, str] | None = None

    @property
    def id(self) -> str:
        return f"exec_{self.number}"

    @property
    def ref(self) -> Ref:
        return Ref(RefKind.EXECUTION, (self.id,))

    @property
    def label(self) -> str:
        """For the audit log, which is open to all. An agent's playbook may be private, down to its name."""
        return self.agent or self.playbook

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate(self.definition)

    @property
    def is_over(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def moves_watermarks(self) -> bool:
        return self.watching is not None and not self.dry_run

    @property
    def is_undone_poll(self) -> bool:
        """It has ended short of its work, and nobody has given that up."""
        if self.status is Status.CANCELLED:
            return bool(self.write_tokens)
        return self.moves_watermarks and self.status in (Status.FAILED, Status.REJECTED, Status.EXPIRED)

    @property
    def lease_name(self) -> str:
        return polls_lease(self.playbook, self.owner, self.watching) if self.moves_watermarks else self.id

    def key_of(self, step: str, item: int = -1) -> str:
        return hash_of_text(f"{(self.write_tokens or {}).get(step, self.token)} {step} {item}", 32)


def polls_lease(playbook: str, owner: str, watching: str | None) -> str:
    """All polls that share a watermark share a lease, so they never overlap."""
    return f"the polls of {playbook} ({owner}, {watching})"
