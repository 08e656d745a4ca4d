"""An execution, and how it is stored."""

import json
import secrets
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from weirkeep.agents.playbooks.plan import Plan
from weirkeep.core.errors import NotFoundError
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.numbering import number_in
from weirkeep.core.paging import Page, Window
from weirkeep.core.refs import Ref, RefKind
from weirkeep.store.database import Transaction, rows_within
from weirkeep.store.tables.executions import executions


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


_CHANGING = [column for column in executions.c if column.name not in ("id", "definition", "inputs")]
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


def definition_of(plan: Plan) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(plan.model_dump_json(exclude_defaults=True))
    return found


def add_execution(transaction: Transaction, plan: Plan, now: datetime, **values: object) -> Execution:
    fresh = {"token": secrets.token_hex(16), "status": Status.QUEUED.value, "cancel_asked": False, "created_at": now}
    row = {"playbook": plan.id, "definition": definition_of(plan), "version": 1, "published_version": 0, **fresh}
    return _execution(transaction.execute(executions.insert().values(row | values).returning(executions)).one())


def change_execution(transaction: Transaction, execution: Execution, **values: object) -> Execution:
    """Gives it as it is now. Its definition and inputs never change, so they are not read again."""
    changing = executions.update().filter_by(id=execution.number).values(version=executions.c.version + 1, **values)
    row = transaction.execute(changing.returning(*_CHANGING)).one()
    changed = copy(execution)
    vars(changed).update(row._asdict(), status=Status(row.status))
    return changed


def give_up(transaction: Transaction, poll: Execution) -> None:
    """The next poll then starts afresh."""
    change_execution(transaction, poll, status=Status.CANCELLED.value, write_tokens=None)


def is_cancel_asked(transaction: Transaction, execution: Execution) -> bool:
    return bool(transaction.scalar(sa.select(executions.c.cancel_asked).filter_by(id=execution.number)))


def find_executions(
    transaction: Transaction, *conditions: sa.ColumnElement[bool], limit: int | None = None, **only: object
) -> list[Execution]:
    """The newest first."""
    query = executions.select().filter_by(**only).where(*conditions).order_by(executions.c.id.desc()).limit(limit)
    return [_execution(row) for row in transaction.execute(query)]


def unfinished_executions(transaction: Transaction, **only: Any) -> list[Execution]:
    return find_executions(transaction, executions.c.status.in_([each.value for each in UNFINISHED]), **only)


def get_execution(transaction: Transaction, given: str | int) -> Execution:
    query = executions.select().filter_by(id=given if isinstance(given, int) else number_in(given, "exec"))
    if not (row := transaction.execute(query).first()):
        raise NotFoundError(f"There is no execution {given}.", "`weirkeep execution list` shows them.")
    return _execution(row)


def lineage_of(transaction: Transaction, execution: Execution) -> list[Execution]:
    """It, the one whose step runs it, and so on up."""
    parent = execution.parent_id
    return [execution, *([] if parent is None else lineage_of(transaction, get_execution(transaction, parent)))]


def serves_a_poll(transaction: Transaction, execution: Execution) -> bool:
    """Whether a watermark, its own or a caller's, waits for its work."""
    return any(each.plan.is_poll for each in lineage_of(transaction, execution))


def search_executions(
    transaction: Transaction, window: Window, owners: Collection[str] | None, invoked_by: str = "", **only: object
) -> Page[Execution]:
    query = executions.select().filter_by(**only).order_by(executions.c.id.desc())
    rows, total = rows_within(
        transaction,
        query if owners is None else query.where(executions.c.owner.in_(owners) | (executions.c.invoker == invoked_by)),
        window,
    )
    return Page([_execution(row) for row in rows], total)


def forget_empty_polls(transaction: Transaction, latest: Execution) -> None:
    """A few stay, for the callers who have just been given their ids."""
    same = {
        "playbook": latest.playbook,
        "owner": latest.owner,
        "agent": latest.agent,
        "status": Status.SUPPRESSED.value,
    }
    older = sa.select(executions.c.id).filter_by(**same).order_by(executions.c.id.desc()).offset(10)
    transaction.execute(executions.delete().where(executions.c.id.in_(older)))


def _execution(row: sa.Row[Any]) -> Execution:
    stored: dict[str, Any] = {**row._asdict(), "status": Status(row.status)}
    return Execution(number=stored.pop("id"), **stored)
