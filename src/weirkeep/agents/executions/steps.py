"""How far each step of an execution has got, and what it gave."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from weirkeep.agents.executions.encoding import encode_output
from weirkeep.agents.executions.records import Execution
from weirkeep.agents.values import Origin
from weirkeep.core.errors import InvalidInputError
from weirkeep.store.database import Encoded, Transaction
from weirkeep.store.tables.executions import execution_steps as table

# In place of an item's position, for the step itself.
WHOLE = -1


class StepStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    # Its condition did not hold.
    SKIPPED = "skipped"
    # It writes, and the gate before it was not approved.
    WITHHELD = "withheld"
    FAILED = "failed"
    REJECTED = "rejected"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class StepState:
    step: str
    started_at: datetime
    item: int = WHOLE
    status: StepStatus = StepStatus.PENDING
    attempts: int = 0
    message: str | None = None
    notes: Sequence[str] = ()
    origins: Sequence[Origin] = ()
    # Of the records in its output.
    count: int | None = None
    proposal_id: str | None = None
    ended_at: datetime | None = None
    # The `Exposure` of its output.
    exposure: int = 0


_COLUMNS = [table.c[each.name] for each in fields(StepState)]


def save_step(
    transaction: Transaction, execution: Execution, state: StepState, output: Any = None, watermark: Any = None
) -> Any:
    """Gives the output as it will be read."""
    output, encoded = (None, None) if output is None else _storable(output)
    origins = [origin.model_dump(mode="json") for origin in state.origins]
    stored = {"status": state.status.value, "notes": list(state.notes), "origins": origins}
    row = vars(state) | stored | {"execution_id": execution.number, "output": encoded, "watermark": watermark}
    # Only the lease's holder writes here, and SQLAlchemy would compile an upsert anew each time.
    transaction.execute(table.delete().filter_by(execution_id=execution.number, step=state.step, item=state.item))
    transaction.execute(table.insert(), row)
    return output


def _storable(output: Any) -> tuple[Any, Encoded]:
    """JSON has no NaN or infinity, so they become null."""
    try:
        try:
            return output, Encoded(encode_output(output))
        except ValueError:
            output = json.loads(encode_output(output, allow_nan=True), parse_constant=lambda _: None)
            return output, Encoded(encode_output(output))
    except RecursionError:
        raise InvalidInputError("Its output is nested too deeply to be stored.") from None


def load_steps(transaction: Transaction, execution: Execution) -> dict[str, StepState]:
    query = sa.select(*_COLUMNS).filter_by(execution_id=execution.number, item=WHOLE)
    return {row.step: _state(row) for row in transaction.execute(query)}


def load_items(transaction: Transaction, execution: Execution, step: str) -> dict[int, StepState]:
    query = sa.select(*_COLUMNS).filter_by(execution_id=execution.number, step=step).where(table.c.item != WHOLE)
    return {row.item: _state(row) for row in transaction.execute(query)}


def load_output(transaction: Transaction, execution: Execution, step: str, item: int = WHOLE) -> Any:
    return transaction.scalar(sa.select(table.c.output).filter_by(execution_id=execution.number, step=step, item=item))


def reached_watermarks(transaction: Transaction, execution: Execution) -> dict[str, Any]:
    """By step. They count only once the execution has succeeded."""
    reached = sa.select(table.c.step, table.c.watermark).filter_by(execution_id=execution.number, item=WHOLE)
    return {step: mark for step, mark in transaction.execute(reached) if mark is not None}


def begun_writes(execution: Execution, states: Mapping[str, StepState]) -> dict[str, str]:
    """As its `write_tokens`. A step that failed or was cancelled may have written all the same."""
    not_taken = (StepStatus.SKIPPED, StepStatus.WITHHELD)
    tried = {name for name, state in states.items() if state.attempts and state.status not in not_taken}
    own = {step.name: execution.token for step in execution.plan.steps if step.writes and step.name in tried}
    return {**own, **(execution.write_tokens or {})}


def copy_steps(transaction: Transaction, source: Execution, target: Execution, names: Sequence[str]) -> None:
    columns = [sa.literal(target.number) if each is table.c.execution_id else each for each in table.c]
    rows = sa.select(*columns).where(table.c.execution_id == source.number, table.c.step.in_(names))
    transaction.execute(table.insert().from_select(list(table.c), rows))


def reopen_steps(transaction: Transaction, execution: Execution, names: Sequence[str]) -> None:
    """Of a repeated step, the items that are done stay so."""
    done = [StepStatus.SUCCEEDED.value, StepStatus.SKIPPED.value]
    undone = table.c.step.in_(names) & table.c.status.not_in(done)
    transaction.execute(table.delete().filter_by(execution_id=execution.number).where(undone))


def _state(row: sa.Row[Any]) -> StepState:
    origins = [Origin.model_validate(each) for each in row.origins]
    stored: dict[str, Any] = {**row._asdict(), "status": StepStatus(row.status), "origins": origins}
    return StepState(**stored)
