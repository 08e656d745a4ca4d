"""One owner's SQLite database. Besides their tables it holds a list of those, and the key of every write."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from weirkeep.agents.outputs.column_types import Kind
from weirkeep.agents.outputs.table_layout import Column
from weirkeep.agents.outputs.table_options import OWN_TABLES
from weirkeep.core.errors import UnavailableError
from weirkeep.store.interruptions import PassingError
from weirkeep.store.journal_mode import set_journal_mode

Database = sqlite3.Connection
TABLES, WRITES = f"{OWN_TABLES}_tables", f"{OWN_TABLES}_writes"
# In the storage folder, once several machines use it.
SHARED_MARK = ".shared"
_BUSY_SECONDS = 120
_OWN = (
    f"{TABLES} (name TEXT PRIMARY KEY COLLATE NOCASE, short_name TEXT, columns TEXT, rows INTEGER, updated_at TEXT)",
    f"{WRITES} (key TEXT PRIMARY KEY, outcome TEXT, at TEXT)",
)


class SavedTable(NamedTuple):
    name: str
    # Without its groups.
    short_name: str
    columns: list[Column]
    rows: int
    updated_at: str


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def writing(path: Path, *, keep: bool = True) -> Iterator[Database]:
    """One transaction, and one writer at a time. Without `keep` it is undone, and no file is made."""
    with _explained(path):
        if keep:
            path.parent.mkdir(parents=True, exist_ok=True)
        location = path if keep or path.exists() else ":memory:"
        with closing(sqlite3.connect(location, timeout=_BUSY_SECONDS, isolation_level=None)) as database:
            # With a write-ahead log readers never wait, but it needs memory that machines cannot share.
            is_shared = (path.parents[1] / SHARED_MARK).exists()
            set_journal_mode(database.execute, "DELETE" if is_shared else "WAL", _BUSY_SECONDS)
            database.execute("BEGIN IMMEDIATE")
            for definition in _OWN:
                database.execute(f"CREATE TABLE IF NOT EXISTS {definition}")
            yield database
            database.execute("COMMIT" if keep else "ROLLBACK")


@contextmanager
def reading(path: Path, detect_types: int = 0) -> Iterator[Database]:
    """As it stood at one moment. A workspace that nothing has written to is an empty one."""
    location = f"{path.as_uri()}?mode=rw" if path.exists() else ":memory:"
    with (
        _explained(path),
        closing(sqlite3.connect(location, _BUSY_SECONDS, detect_types, isolation_level=None, uri=True)) as database,
    ):
        database.execute("BEGIN")
        yield database


def saved_tables(database: Database) -> list[SavedTable]:
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [TABLES]).fetchone():
        return []
    return [
        SavedTable(name, short, [Column(a, b, kind and Kind(kind)) for a, b, kind in json.loads(columns)], rows, at)
        for name, short, columns, rows, at in database.execute(f"SELECT * FROM {TABLES} ORDER BY name")
    ]


def table_named(database: Database, name: str) -> SavedTable | None:
    """SQL ignores the case of ASCII letters alone."""
    folded = name.encode(errors="replace").lower()
    return next((each for each in saved_tables(database) if each.name.encode().lower() == folded), None)


def bytes_used(database: Database) -> int:
    pages, free, size = (
        int(database.execute(f"PRAGMA {name}").fetchone()[0]) for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        fix = "Check the disk's free space and the file's permissions; if the file is damaged, restore a copy."
        kind = PassingError if getattr(error, "sqlite_errorname", "").startswith("SQLITE_IOERR") else UnavailableError
        raise kind(f"The workspace at {path} could not be used: {error}.", fix) from None
