"""Reads and writes the executions in the state."""

import json
import secrets
from collections.abc import Collection
from copy import copy
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from weirkeep.agents.executions.records import UNFINISHED, Execution, Status
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.core.errors import NotFoundError
from weirkeep.core.numbering import number_in
from weirkeep.core.paging import Page, Window
from weirkeep.store.database import Transaction
from weirkeep.store.statements import rows_within
from weirkeep.store.tables.executions import executions

_CHANGING = [column for column in executions.c if column.name not in ("id", "definition", "inputs")]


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
