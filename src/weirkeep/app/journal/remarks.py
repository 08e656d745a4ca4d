"""What a step adds to its execution's entry in the journal."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from weirkeep.agents.executions.records import Execution
from weirkeep.agents.executions.stored import get_execution, lineage_of
from weirkeep.app.actions.context import StepContext
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.wording import one_line
from weirkeep.store.database import Transaction
from weirkeep.store.statements import upsert
from weirkeep.store.tables.chat import journal_remarks

LONGEST_REMARK = 2000
_BEFORE_ANY_STEP = ""


class Remark(NamedTuple):
    step: str
    text: str
    team: str | None


def remark(step: StepContext, sentence: str, team: str | None = None) -> None:
    """Stored at once, and only once however often the step is tried. It opens a transaction of its own."""
    if step.dry_run or not step.execution_id or step.agent is None:
        return
    with step.project.store.write() as transaction:
        lineage = lineage_of(transaction, get_execution(transaction, step.execution_id))
        head = next(each for each in lineage if has_own_entry(transaction, each))
        _store(transaction, head, step.key, Remark(step.step, sentence, team), step.project.clock())


def note_origin(transaction: Transaction, execution: Execution, sentence: str) -> None:
    """Of work that was handed over."""
    _store(transaction, execution, "", Remark(_BEFORE_ANY_STEP, sentence, None), execution.created_at)


def has_own_entry(transaction: Transaction, execution: Execution) -> bool:
    """What `run_playbook` runs is part of its caller's entry. What was handed over is not."""
    origin = sa.select(journal_remarks.c.key).filter_by(execution_id=execution.number, step=_BEFORE_ANY_STEP)
    return execution.parent_id is None or transaction.scalar(origin) is not None


def _store(transaction: Transaction, execution: Execution, key: str, said: Remark, now: datetime) -> None:
    said = said._replace(text=one_line(said.text, LONGEST_REMARK))
    key = hash_of_text(f"{key} {said.team} {said.text}", 32)
    upsert(transaction, journal_remarks, [{"execution_id": execution.number, "key": key, **said._asdict(), "at": now}])


def note_team(step: StepContext, team: str, sentence: str) -> None:
    """For each use of a team's files or posts. The entry is tagged with the team, whatever its level of detail."""
    step.note(sentence)
    remark(step, sentence, team)


def remarks_of(transaction: Transaction, execution: int) -> list[Remark]:
    column = journal_remarks.c
    query = sa.select(column.step, column.text, column.team).filter_by(execution_id=execution)
    return [Remark(*row) for row in transaction.execute(query.order_by(column.at, column.text))]
