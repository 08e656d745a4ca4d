"""Retention of messages, and of the keys by which a step knows that it has written already."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from weirkeep.agents.executions.records import Status
from weirkeep.agents.outputs.workspace_file import WRITES, reading, writing
from weirkeep.app.outputs.places import all_workspaces
from weirkeep.app.retention.executions import EXECUTION
from weirkeep.app.retention.sweep import Sweep, is_none_of
from weirkeep.core.errors import UnavailableError
from weirkeep.store.tables import graph
from weirkeep.store.tables.chat import chat_turns, conversations
from weirkeep.store.tables.executions import executions
from weirkeep.store.tables.outputs import file_moves, notifications, output_files, output_writes
from weirkeep.store.tables.teams import team_activity

# Machines' clocks differ a little.
_MARGIN = timedelta(hours=1)


def prune_chats(sweep: Sweep) -> None:
    """A turn whose execution still waits is where its decision is asked for."""
    before, under_way = sweep.ago(sweep.keep.messages_days), executions.c.ended_at.is_(None)
    is_over = chat_turns.c.execution_id.is_(None) | is_none_of(chat_turns.c.execution_id, executions.c.id, under_way)
    sweep.remove(chat_turns, chat_turns.c.at < before, is_over)
    sweep.remove(conversations, conversations.c.updated_at < before, but=sweep.values(chat_turns.c.conversation_id))


def prune_notifications(sweep: Sweep) -> None:
    _remove_keyed(sweep, notifications.c.created_at, sweep.keep.messages_days)


def prune_team_activity(sweep: Sweep) -> None:
    _remove_keyed(sweep, team_activity.c.at, sweep.keep.audit_days)


def prune_file_keys(sweep: Sweep) -> None:
    """Each lasts as long as its execution. One that had none lasts while its file is new."""
    writes, moves = output_writes.c, file_moves.c
    is_settled = output_files.c.updated_at < sweep.ago(sweep.keep.executions_days)
    by_nobody = (writes.execution == "") & writes.output_file_id.in_(sa.select(output_files.c.id).where(is_settled))
    sweep.remove(output_writes, by_nobody)
    for column in (writes.execution, moves.execution):
        rows = sweep.rows(sa.select(column.table.c.key, column))
        # Read after the keys, so that an execution that has begun meanwhile is seen.
        kept = sweep.values(EXECUTION)
        spent = {key for key, execution in rows if execution and execution not in kept}
        sweep.remove_keys(column.table, spent)


def prune_workspace_keys(sweep: Sweep) -> None:
    before, spans = sweep.ago(sweep.keep.executions_days), _resumable_spans(sweep, sweep.keep.executions_days)
    for path in all_workspaces(sweep.project):
        try:
            with reading(path) as database:
                has_keys = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [WRITES]).fetchone()
                rows = database.execute(f"SELECT key, at FROM {WRITES}").fetchall() if has_keys else []
            spent = [(key,) for key, at in rows if _is_spent(datetime.fromisoformat(at), before, spans)]
            if spent:
                with writing(path, keep=not sweep.is_dry) as database:
                    database.executemany(f"DELETE FROM {WRITES} WHERE key = ?", spent)
                sweep.removed["workspace_writes"] += len(spent)
        except UnavailableError as error:
            sweep.project.reporter.notice(f"{error.cause} Its old keys stay.")


def prune_graph_loads(sweep: Sweep) -> None:
    """Only those that brought nothing, as most of a monitor's do. The others are the graph's provenance."""
    loads = graph.loads.c
    bringers = (graph.mentions, graph.sightings, graph.relationships)
    latest = {row[0] for row in sweep.rows(sa.select(sa.func.max(loads.id)).group_by(loads.namespace))}
    needed = latest.union(*(sweep.values(table.c.load_id) for table in bringers))
    sweep.remove(graph.loads, loads.at < sweep.ago(sweep.keep.audit_days), but=needed)


def _remove_keyed(sweep: Sweep, at: sa.Column[datetime], days: int) -> None:
    before, spans = sweep.ago(days), _resumable_spans(sweep, days)
    rows = sweep.rows(sa.select(at.table.c.id, at).where(at < before))
    sweep.remove_keys(at.table, {number for number, moment in rows if _is_spent(moment, before, spans)})


def _resumable_spans(sweep: Sweep, days: int) -> list[tuple[datetime, datetime]]:
    """When the old executions ran that may yet take a step again. Keys do not name their execution, but have a time."""
    may_resume = executions.c.status.not_in([Status.SUCCEEDED.value, Status.SUPPRESSED.value])
    query = sa.select(executions.c.created_at, executions.c.ended_at)
    rows = sweep.rows(query.where(may_resume, executions.c.created_at < sweep.ago(days) + _MARGIN))
    return [(began - _MARGIN, (ended or sweep.now) + _MARGIN) for began, ended in rows]


def _is_spent(moment: datetime, before: datetime, spans: list[tuple[datetime, datetime]]) -> bool:
    return moment < before and not any(first <= moment <= last for first, last in spans)
