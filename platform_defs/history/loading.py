"""Puts a dump's rows into tables that the installed Dagster has made."""

from pathlib import Path

import sqlalchemy as sa
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable as EventsTable
from dagster._core.storage.runs.schema import RunsTable
from dagster._core.storage.sqlite_storage import DagsterSqliteStorage

from platform_defs.history.shards import IS_INDEXED, split_into_shards
from platform_defs.history.staging import stage
from platform_defs.history.storage import SHARDS, Place, carried_tables, opened, transaction_on
from weirkeep.app.keeping.dagster_history import History
from weirkeep.core.errors import ConflictError
from weirkeep.store.copying import Copied, copy_table


def load(place: Place, file: Path) -> History:
    ended, copied = stage(file), Copied()
    _make_tables(place)
    with transaction_on(file) as source, opened(place) as targets:
        _require_nothing_to_lose(source, targets[RunsTable.metadata])
        for part, target in targets.items():
            tables = list(carried_tables(part, source, target))
            for table in reversed(tables):
                target.execute(table.delete())
            for table in tables:
                is_the_index = isinstance(place, Path) and table.name == EventsTable.name
                copy_table(source, target, table, copied, IS_INDEXED if is_the_index else None)
        if isinstance(place, Path):
            split_into_shards(source, place / SHARDS, file.parent)
    return History(status="carried", runs=copied.rows.get(RunsTable.name, 0), ended=ended)


def _make_tables(place: Place) -> None:
    if isinstance(place, Path):
        DagsterSqliteStorage.from_local(str(place))
    else:
        from dagster_postgres import DagsterPostgresStorage

        DagsterPostgresStorage(place)


def _require_nothing_to_lose(source: sa.Connection, target: sa.Connection) -> None:
    """What an attempt that was killed has left is replaced."""
    for run_id in target.scalars(sa.select(RunsTable.c.run_id)):
        if not source.scalar(sa.select(sa.exists().where(RunsTable.c.run_id == run_id))):
            raise ConflictError(f"Dagster's storage there has runs of its own, such as {run_id}.")
