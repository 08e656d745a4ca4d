"""What a step adds to its execution's entry in the journal."""

import hashlib
from typing import NamedTuple

import sqlalchemy as sa

from weirkeep.app.actions.context import StepContext
from weirkeep.core.numbering import number_in
from weirkeep.core.wording import one_line
from weirkeep.store.database import Transaction, upsert
from weirkeep.store.tables.chat import journal_remarks

LONGEST_REMARK = 2000


class Remark(NamedTuple):
    step: str
    text: str
    team: str | None


def remark(step: StepContext, sentence: str, team: str | None = None) -> None:
    """Stored at once, and only once however often the step is tried. It opens a transaction of its own."""
    if step.dry_run or not step.execution_id:
        return
    text = one_line(sentence, LONGEST_REMARK)
    key = hashlib.sha256(f"{step.key} {team} {text}".encode()).hexdigest()[:32]
    row = {"execution_id": number_in(step.execution_id, "exec"), "key": key, "step": step.step, "text": text}
    with step.project.store.write() as transaction:
        upsert(transaction, journal_remarks, [row | {"team": team, "at": step.project.clock()}])


def note_team(step: StepContext, team: str, sentence: str) -> None:
    """For each use of a team's files or posts. The entry is tagged with the team, whatever its level of detail."""
    step.note(sentence)
    remark(step, sentence, team)


def remarks_of(transaction: Transaction, execution: int) -> list[Remark]:
    column = journal_remarks.c
    query = sa.select(column.step, column.text, column.team).filter_by(execution_id=execution)
    return [Remark(*row) for row in transaction.execute(query.order_by(column.at, column.text))]
