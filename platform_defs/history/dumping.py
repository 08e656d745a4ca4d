"""Writes a dump, while Dagster runs."""

from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from dagster._core.storage.runs.schema import SecondaryIndexMigrationTable
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.sql import get_alembic_config, stamp_alembic_rev

from platform_defs.history.shards import merge_shards
from platform_defs.history.storage import MIGRATIONS, PARTS, SHARDS, Place, carried_tables, opened, transaction_on
from weirkeep.app.keeping.dagster_history import History
from weirkeep.store.copying import Copied, copy_table


def dump(place: Place, file: Path) -> History:
    file.touch(exist_ok=False)
    copied = Copied()
    with opened(place) as sources, transaction_on(file) as target:
        moment = datetime.now(UTC)
        for part in PARTS:
            part.create_all(target)
        for part, source in sources.items():
            for table in carried_tables(part, source):
                copy_table(source, target, table, copied)
            _note_migrations(source, target)
        stamp_alembic_rev(get_alembic_config(sqlite_run_storage.__file__), target)
    if isinstance(place, Path):
        merge_shards(place / SHARDS, file, moment)
    return History(status="carried", runs=copied.rows.get("runs", 0))


def _note_migrations(source: sa.Connection, target: sa.Connection) -> None:
    """By these a newer Dagster knows which of its own are still to do."""
    table = SecondaryIndexMigrationTable
    if sa.inspect(source).has_table(MIGRATIONS):
        for done in source.execute(sa.select(table.c.name, table.c.migration_completed)).mappings().all():
            target.execute(table.insert().prefix_with("OR IGNORE"), dict(done))
