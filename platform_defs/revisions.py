"""Spares each sensor tick a reading of all of Dagster's migration scripts.

Dagster opens its instance anew for a tick, and its SQLite storage then loads every script to learn the latest revision.
That was over half of a tick's cost, and the scripts cannot change while the process lives.
"""

from typing import Any, ClassVar

from alembic.config import Config
from alembic.script import ScriptDirectory
from dagster._core.storage import sql


class _ReadOnce(ScriptDirectory):
    _read: ClassVar[dict[str | None, ScriptDirectory]] = {}

    @classmethod
    def from_config(cls, config: Config) -> Any:
        if (folder := config.get_main_option("script_location")) not in cls._read:
            cls._read[folder] = ScriptDirectory.from_config(config)
        return cls._read[folder]


def read_migrations_once() -> None:
    """Only Dagster's check of the revision uses this name. If it stops doing so, ticks are merely slower."""
    vars(sql)["ScriptDirectory"] = _ReadOnce
