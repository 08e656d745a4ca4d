"""Retention of executions, with their steps' outputs. One that called another stays or goes with it."""

import sqlalchemy as sa

from weirkeep.app.outputs.shelves import Place
from weirkeep.app.retention.sweep import Sweep, named
from weirkeep.core.numbering import number_in
from weirkeep.store.tables import incidents, leases, run_requests
from weirkeep.store.tables.chat import chat_turns, journal_entries
from weirkeep.store.tables.executions import executions
from weirkeep.store.tables.outputs import output_files, output_writes
from weirkeep.store.tables.runs import RETENTION

EXECUTION = named("exec_", executions.c.id)
# A lease's fence starts again once it is removed, so this is longer than any holder can have stalled.
_LEASE_DAYS = 30


def prune_executions(sweep: Sweep) -> None:
    """From the top down, so that a caller that is retried meanwhile still has what it called."""
    is_old = executions.c.ended_at < sweep.ago(sweep.keep.executions_days)
    rows = sweep.rows(sa.select(executions.c.id, executions.c.parent_id, is_old))
    parents = {number: parent for number, parent, _ in rows}
    needed = {number for number, _, old in rows if not old} | _referred_to(sweep) | _holding_a_place(sweep)
    for number in list(needed):
        while (number := parents.get(number)) is not None and number not in needed:
            needed.add(number)
    callers = executions.alias()
    is_top = ~sa.exists().where(callers.c.id == executions.c.parent_id).correlate(executions)
    while sweep.remove(executions, is_old, is_top, but=needed):
        pass


def prune_leases(sweep: Sweep) -> None:
    """Each execution, and each run on a worker, leaves one."""
    sweep.remove(leases, leases.c.expires_at < sweep.ago(_LEASE_DAYS), but=[RETENTION])


def prune_run_requests(sweep: Sweep) -> None:
    sweep.remove(run_requests, run_requests.c.ended_at < sweep.ago(sweep.keep.executions_days))


def _referred_to(sweep: Sweep) -> set[int]:
    """A journal and a chat read from the execution, and it is what lets someone fetch the download they asked for."""
    is_download = output_writes.c.output_file_id.in_(
        sa.select(output_files.c.id).filter_by(place=Place.DOWNLOADS.value)
    )
    writers = {number_in(each, "exec") for each in sweep.values(output_writes.c.execution, is_download) if each}
    for_another = sweep.values(executions.c.id, executions.c.invoker != executions.c.owner)
    return (
        sweep.values(journal_entries.c.execution_id) | sweep.values(chat_turns.c.execution_id) | writers & for_another
    )


def _holding_a_place(sweep: Sweep) -> set[int]:
    """Without a watch's last poll its writes could be made again, and so could the answer to an open incident."""
    column = executions.c
    polls = sa.select(sa.func.max(column.id)).where(column.watching.is_not(None), ~column.dry_run)
    latest = {row[0] for row in sweep.rows(polls.group_by(column.playbook, column.owner, column.watching))}
    still_open = sweep.values(named("inc_", incidents.c.id), incidents.c.resolved_at.is_(None))
    answers = sweep.rows(sa.select(column.id, column.trigger_key).filter_by(context="incident"))
    return latest | {n for n, key in answers if key and key.rpartition(" on ")[2].partition("/")[0] in still_open}
