"""The executions that Dagster has to take up or to show, and what it notes of them."""

from contextlib import suppress
from datetime import timedelta

import sqlalchemy as sa

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.stored import find_executions, get_execution, unfinished_executions
from weirkeep.app.playbooks.ending import halt
from weirkeep.app.playbooks.engine import holding
from weirkeep.app.playbooks.progress import Progress
from weirkeep.app.playbooks.steering import is_overdue
from weirkeep.app.project import Project
from weirkeep.store.leases import LeaseTakenError, is_held
from weirkeep.store.tables.executions import executions

# A command stores its execution a moment before it takes the lease.
_HEAD_START = timedelta(seconds=5)
_SHOWN_WITHIN = timedelta(days=7)


def left_executions(project: Project) -> list[Execution]:
    """Those that have work to do and no process at it, the oldest first. One that is called goes with its caller."""
    now = project.clock()
    with project.store.read() as transaction:
        return [
            each
            for each in reversed(unfinished_executions(transaction, parent_id=None))
            if (each.status is not Status.WAITING or each.cancel_asked or is_overdue(project, transaction, each))
            and (each.context != "interactive" or each.created_at + _HEAD_START <= now)
            and not is_held(transaction, each.lease_name, now)
        ]


def unshown_executions(project: Project, limit: int) -> list[Execution]:
    """Those at rest that have changed since Dagster last showed them, the newest first."""
    column, hidden = executions.c, [Status.QUEUED.value, Status.RUNNING.value, Status.SUPPRESSED.value]
    is_recent = sa.or_(column.ended_at.is_(None), column.ended_at > project.clock() - _SHOWN_WITHIN)
    wanted = column.version > column.published_version, column.status.not_in(hidden), is_recent
    with project.store.read() as transaction:
        return find_executions(transaction, *wanted, limit=limit, dry_run=False, parent_id=None)


def note_run(project: Project, execution: Execution, run_id: str) -> None:
    _note(project, execution, dagster_run_id=run_id)


def note_shown(project: Project, execution: Execution) -> None:
    _note(project, execution, published_version=execution.version)


def give_up(project: Project, execution: Execution, message: str) -> None:
    """Fails it, unless it has moved on since it was read."""
    with suppress(LeaseTakenError), holding(project, execution.lease_name, 0) as lease:
        with project.store.read() as transaction:
            current = get_execution(transaction, execution.number)
        if current.version == execution.version:
            halt(progress := Progress(project, current, lease), Status.FAILED, message)
            note_shown(project, progress.execution)


def _note(project: Project, execution: Execution, **values: object) -> None:
    """No change to the execution itself, so its version stays."""
    with project.store.write() as transaction:
        transaction.execute(executions.update().filter_by(id=execution.number).values(values))
