"""How far each detector has got."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from weirkeep.agents.executions.records import Execution
from weirkeep.agents.executions.steps import reached_watermarks
from weirkeep.agents.playbooks.checking import with_defaults
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.core.hashing import hash_of_text
from weirkeep.store.database import Transaction
from weirkeep.store.statements import upsert
from weirkeep.store.tables.executions import watermarks

_FIXED_MOMENT = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Watermark:
    playbook: str
    owner: str
    watching: str
    step: str
    inputs: Mapping[str, Any]
    moved_at: datetime
    shown: Any


def watched_inputs(plan: Plan) -> list[str]:
    """Those on which a detector rests. Other values of them are something else to watch."""
    needed: set[str] = set()
    for step in reversed(plan.steps):
        if step.is_detector or {step.key, step.name} & needed:
            needed |= set(step.uses)
    return [each.name for each in plan.inputs if each.name in needed]


def watching_of(plan: Plan, given: Mapping[str, Any], agent: str = "") -> str | None:
    """A default such as {yesterday} changes daily, and still means the same watch."""
    if not plan.is_poll:
        return None
    values = with_defaults(plan, given, _FIXED_MOMENT)
    watched = json.dumps({name: values[name] for name in watched_inputs(plan)}, sort_keys=True)
    return hash_of_text(f"{agent}{watched}", 16)


def load_watermark(transaction: Transaction, playbook: str, owner: str, watching: str | None, step: str) -> Any:
    key = {"playbook": playbook, "owner": owner, "watching": watching, "step": step}
    return transaction.scalar(sa.select(watermarks.c.state).filter_by(**key))


def move_watermarks(transaction: Transaction, execution: Execution, now: datetime) -> None:
    key = {"playbook": execution.playbook, "owner": execution.owner, "watching": execution.watching}
    inputs = {name: execution.inputs[name] for name in watched_inputs(execution.plan)}
    reached = reached_watermarks(transaction, execution).items()
    upsert(
        transaction,
        watermarks,
        [{**key, **mark, "step": step, "inputs": inputs, "moved_at": now} for step, mark in reached],
    )


def list_watermarks(transaction: Transaction, owners: Collection[str] | None, **only: object) -> list[Watermark]:
    query = sa.select(*(watermarks.c[each.name] for each in fields(Watermark))).filter_by(**only)
    query = query if owners is None else query.where(watermarks.c.owner.in_(owners))
    return [Watermark(*row) for row in transaction.execute(query.order_by(*watermarks.primary_key))]


def remove_watermark(transaction: Transaction, mark: Watermark) -> None:
    key = {column.name: getattr(mark, column.name) for column in watermarks.primary_key}
    transaction.execute(watermarks.delete().filter_by(**key))
