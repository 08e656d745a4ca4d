"""What every test would otherwise do again. Other processes, and the tests of these very things, take the long way."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from threading import RLock
from uuid import uuid4

import duckdb

from weirkeep.store.database import Store


class _Compiled(dict):
    """SQLAlchemy's keys begin with the engine's own dialect object, and all of SQLite's are alike."""

    def get(self, key):
        return super().get(key[1:])

    def __setitem__(self, key, statement):
        super().__setitem__(key[1:], statement)


_compiled = _Compiled()


def open_store(migrated, location):
    """A new SQLite store is a copy of one that is migrated, and knows the statements that earlier ones compiled."""
    if not isinstance(location, Path):
        return Store(location)
    if not location.exists():
        draft = shutil.copy(migrated, location.with_name(uuid4().hex))
        with suppress(FileExistsError):
            os.link(draft, location)
        Path(draft).unlink()
    store = Store(location)
    store._engine.update_execution_options(compiled_cache=_compiled)
    return store


class DuckDbFiles:
    """Starting DuckDB takes 20 ms, and the adapter does so for each statement, unless the file is open already.

    So the file last read stays open until it is written or replaced. A test in which another process is to write it
    calls `release` first.
    """

    def __init__(self):
        self._connect, self._lock = duckdb.connect, RLock()
        self._held = self._held_for = self._writer = None

    def connect(self, database=":memory:", read_only=False, config=None):
        config = config or {}
        with self._lock:
            if str(database) == ":memory:":
                return self._connect(database, read_only, config)
            wanted = read_only and (str(database), config, _version(database))
            if wanted != self._held_for:
                self.release()
            connection = self._connect(database, read_only, config)
            if wanted and not self._held:
                self._held, self._held_for = self._connect(database, read_only, config), wanted
            return connection

    def release(self):
        with self._lock:
            if self._held:
                self._held.close()
            self._held = self._held_for = None

    def write(self, path, text):
        """Through one DuckDB that stays up, and holds the file only meanwhile."""
        name = '"' + path.stem.replace('"', '""') + '"'
        with self._lock:
            self.release()
            self._writer = self._writer or self._connect(config={"autoinstall_known_extensions": False})
            self._writer.execute("ATTACH '{}' AS {}".format(str(path).replace("'", "''"), name))
            try:
                with self._writer.cursor() as session:
                    return session.execute(f"USE {name}").execute(text).fetchall()
            finally:
                self._writer.execute(f"DETACH {name}")


def _version(path):
    with suppress(OSError):
        found = Path(path).stat()
        return found.st_ino, found.st_mtime_ns, found.st_size


duckdb_files = DuckDbFiles()
