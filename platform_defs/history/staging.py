"""Makes a dump fit to load: of this Dagster's schema, readable in every record, and with nothing under way.

A dump may come from anyone. Dagster builds only classes on its own list from a record, so reading one runs no code. But
a run that waits names the code to run, and a run's id becomes a file's name.
"""

import logging
import re
import time
import zlib
from pathlib import Path

import dagster as dg
import sqlalchemy as sa
from alembic.script import ScriptDirectory
from dagster._core.execution.backfill import BULK_ACTION_TERMINAL_STATUSES, BulkActionStatus, PartitionBackfill
from dagster._core.scheduler.instigation import InstigatorState, TickData
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.schedules import SqliteScheduleStorage
from dagster._core.storage.sql import get_alembic_config, run_alembic_upgrade

from platform_defs.history.shards import ENDED
from platform_defs.history.storage import PARTS, carried_tables, sqlite_engine, transaction_on
from weirkeep.app.keeping.archive import RUN_ID
from weirkeep.core import limits
from weirkeep.core.errors import ConflictError, InvalidInputError, WeirkeepError
from weirkeep.core.wording import file_size, one_line

_RECORDS: dict[tuple[str, str], type] = {
    ("runs", "run_body"): dg.DagsterRun,
    ("bulk_actions", "body"): PartitionBackfill,
    ("event_logs", "event"): dg.EventLogEntry,
    ("jobs", "job_body"): InstigatorState,
    ("instigators", "instigator_body"): InstigatorState,
    ("job_ticks", "tick_body"): TickData,
    ("snapshots", "snapshot_body"): object,
    ("asset_keys", "last_materialization"): object,
    ("asset_keys", "asset_details"): object,
    ("asset_check_executions", "evaluation_event"): object,
}
# SQLite lets these be, and PostgreSQL would refuse them.
_LOOSE_ENDS = (
    "DELETE FROM run_tags WHERE run_id NOT IN (SELECT run_id FROM runs)",
    "UPDATE runs SET snapshot_id = NULL WHERE snapshot_id NOT IN (SELECT snapshot_id FROM snapshots)",
)
_CUT_SHORT = "This run was under way when Dagster's history was backed up or moved."


def stage(file: Path) -> int:
    """Changes the file in place, and gives how many runs it ended."""
    # Dagster's storage of events in one file knows that file by this name.
    (folder := file.with_name("staged")).mkdir()
    (folder / "event_log.db").symlink_to(file)
    events, url = ConsolidatedSqliteEventLogStorage(str(folder)), f"sqlite:///{file}"
    try:
        _upgrade(file)
        with transaction_on(file) as dump:
            _vet(dump)
            for statement in _LOOSE_ENDS:
                dump.exec_driver_sql(statement)
        runs = SqliteRunStorage(url)
        for migrate in (runs.migrate, events.reindex_events, events.reindex_assets, SqliteScheduleStorage(url).migrate):
            migrate()
        return _end_unfinished(runs, events)
    except WeirkeepError:
        raise
    except Exception as error:
        # A record's own class may raise anything over a wrong field.
        raise _damaged(str(getattr(error, "orig", error)).partition("\n")[0]) from None


def _upgrade(file: Path) -> None:
    config = get_alembic_config(sqlite_run_storage.__file__)
    with sqlite_engine(lambda: file).begin() as dump:
        revision = dump.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
        if revision not in {each.revision for each in ScriptDirectory.from_config(config).walk_revisions()}:
            raise ConflictError(f"The history was written by a Dagster newer than {dg.__version__}.")
        run_alembic_upgrade(config, dump)


def _vet(dump: sa.Connection) -> None:
    for table in (table for part in PARTS for table in carried_tables(part, dump)):
        size = sum((sa.func.coalesce(sa.func.length(each), 0) for each in table.c), sa.literal(0))
        _require_small(table.name, dump.scalar(sa.select(sa.func.max(size))) or 0)
    for (name, column), kind in _RECORDS.items():
        for text in dump.exec_driver_sql(f"SELECT {column} FROM {name} WHERE {column} IS NOT NULL").scalars():
            if name == "snapshots":
                text = zlib.decompressobj().decompress(text, limits.BACKUP_MANIFEST_BYTES + 1)
                _require_small(name, len(text))
            dg.deserialize_value(text if isinstance(text, str) else text.decode(), kind)
    query = "SELECT run_id, json_extract(run_body, '$.run_id'), status FROM runs"
    for run_id, in_body, status in dump.exec_driver_sql(query):
        if run_id != in_body or not re.fullmatch(RUN_ID, run_id):
            raise _damaged(f"'{run_id}' is not the id of its run")
        dg.DagsterRunStatus(status)
    for run_id in dump.exec_driver_sql("SELECT DISTINCT run_id FROM event_logs").scalars():
        if run_id != "" and not re.fullmatch(RUN_ID, str(run_id)):
            raise _damaged(f"'{run_id}' is not a run's id")


def _require_small(table: str, size: int) -> None:
    if size > limits.BACKUP_MANIFEST_BYTES:
        raise _damaged(f"a record in {table} is over {file_size(limits.BACKUP_MANIFEST_BYTES)}")


def _end_unfinished(runs: SqliteRunStorage, events: ConsolidatedSqliteEventLogStorage) -> int:
    """As failed, so that the sensors ask again. To them a cancelled run is a person's decision."""
    unfinished = runs.get_runs(
        dg.RunsFilter(statuses=[each for each in dg.DagsterRunStatus if each.value not in ENDED])
    )
    for run in unfinished:
        event = dg.DagsterEvent(dg.DagsterEventType.RUN_FAILURE.value, run.job_name, message=_CUT_SHORT)
        about = (None, logging.ERROR, "", run.run_id, time.time(), None, run.job_name)
        events.store_event(dg.EventLogEntry(*about, event))  # type: ignore[no-untyped-call]
        events.free_concurrency_slots_for_run(run.run_id)
        runs.handle_run_event(run.run_id, event)
    with runs.connect() as dump:
        over = ", ".join(f"'{each.value}'" for each in BULK_ACTION_TERMINAL_STATUSES)
        under_way = dump.exec_driver_sql(f"SELECT body FROM bulk_actions WHERE status NOT IN ({over})").scalars().all()
    for backfill in (dg.deserialize_value(body, PartitionBackfill) for body in under_way):
        runs.update_backfill(backfill._replace(status=BulkActionStatus.FAILED))
    return len(unfinished)


def _damaged(why: str) -> InvalidInputError:
    return InvalidInputError(f"Dagster's history is damaged: {one_line(why, 120).rstrip('.')}.")
