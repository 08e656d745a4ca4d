"""Looks over a backup's databases before any statement of Weirkeep's own runs on them."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from weirkeep.app.keeping.archive import is_safe_path, refusal
from weirkeep.app.outputs.shelves import Place
from weirkeep.core.errors import ConflictError
from weirkeep.core.wording import one_line
from weirkeep.store import versions
from weirkeep.store.database import Transaction
from weirkeep.store.tables.outputs import output_files

_PLAIN = re.compile(r"CREATE (TABLE|(UNIQUE )?INDEX) ")
# No migration changes a row of the audit log, so these never fire.
_GUARD = re.compile(r"CREATE TRIGGER \w+ BEFORE (UPDATE|DELETE) ON audit_log (WHEN|BEGIN) ")


def vet_database(archive: Path, name: str, path: Path, *, is_state: bool = False) -> None:
    """A view, a trigger or a virtual table could make a plain statement do anything, for any length of time."""
    name = one_line(name, 80)
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            for (text,) in database.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall():
                if not (_PLAIN.match(str(text)) or (is_state and _GUARD.match(str(text)))):
                    raise refusal(archive, f"{name} holds more than tables")
            if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise refusal(archive, f"{name} is corrupt")
            if is_state:
                _vet_version(archive, database.execute(f"SELECT version_num FROM {versions.VERSION_TABLE}").fetchall())
    except (sqlite3.Error, UnicodeError) as error:
        raise refusal(archive, f"{name} cannot be read ({one_line(str(error), 80)})") from None


def vet_paths(archive: Path, transaction: Transaction) -> None:
    """A document's path is later read and removed as it stands. One in the project's folders is checked at each use."""
    query = sa.select(output_files.c.place, output_files.c.path).where(output_files.c.place != Place.PROJECT.value)
    try:
        rows = transaction.execute(query).all()
    except sa.exc.OperationalError:
        raise refusal(archive, "its list of documents cannot be read") from None
    for place, path in rows:
        if place not in list(Place) or not is_safe_path(str(path)):
            raise refusal(archive, f"its document '{one_line(str(path), 80)}' lies outside the storage")


def _vet_version(archive: Path, rows: list[tuple[object]]) -> None:
    if len(rows) != 1:
        raise refusal(archive, "its state has no version")
    if rows[0][0] not in versions.REVISIONS:
        cause = f"{archive} was written by a newer Weirkeep (format {one_line(str(rows[0][0]), 20)})."
        raise ConflictError(f"{cause} Nothing was changed.", "Upgrade Weirkeep.")
