"""Two patches that keep Dagster's SQLite storage from doing the same work again and again.

It makes an engine for each statement, and so compiles each afresh. And whenever the instance is opened, as at every
sensor tick, it loads all of its migration scripts to learn the latest revision. That is about half of a tick's cost.
If Dagster stops using these names, it is merely slower again.
"""

from functools import lru_cache
from typing import Any, ClassVar

import sqlalchemy as sa
from alembic.config import Config
from alembic.script import ScriptDirectory
from dagster._core.storage import sql
from dagster._core.storage.event_log.sqlite import sqlite_event_log
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.schedules.sqlite import sqlite_schedule_storage


def spare_repeated_work() -> None:
    vars(sql)["ScriptDirectory"] = _ReadOnce
    for storage in (sqlite_event_log, sqlite_run_storage, sqlite_schedule_storage):
        vars(storage)["create_engine"] = _create_engine


class _ReadOnce(ScriptDirectory):
    _read: ClassVar[dict[str | None, ScriptDirectory]] = {}

    @classmethod
    def from_config(cls, config: Config) -> Any:
        if (folder := config.get_main_option("script_location")) not in cls._read:
            cls._read[folder] = ScriptDirectory.from_config(config)
        return cls._read[folder]


def _create_engine(url: str, **options: Any) -> sa.Engine:
    """Without a pool an engine holds no connection, so sharing it changes nothing of locks or transactions."""
    if options.get("poolclass") is not sa.NullPool or options.keys() - {"poolclass", "connect_args"}:
        return sa.create_engine(url, **options)
    return _shared_engine(url, **options.get("connect_args", {}))


@lru_cache(maxsize=16)
def _shared_engine(url: str, **connect_args: Any) -> sa.Engine:
    return sa.create_engine(url, poolclass=sa.NullPool, connect_args=connect_args)
