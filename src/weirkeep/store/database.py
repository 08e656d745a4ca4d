"""Opens the state database and hands out transactions."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from weirkeep.core.errors import InvalidInputError, UnavailableError
from weirkeep.store import versions
from weirkeep.store.interruptions import OutageError
from weirkeep.store.journal_mode import set_journal_mode

Transaction = sa.Connection
_BUSY_SECONDS = 60
# A writer that is silent for this long is cut off, before the others' leases run out for want of renewal.
STALLED_SECONDS = 30
_WRITERS_LOCK = 0x57454952
_READ = {"sqlite": "BEGIN", "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"}
_WRITE = {
    # SQLite fails at once, without waiting, when a transaction that has read then finds another writer.
    "sqlite": "BEGIN IMMEDIATE",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
    f"SET LOCAL lock_timeout = '{_BUSY_SECONDS}s'; "
    f"SET LOCAL idle_in_transaction_session_timeout = '{STALLED_SECONDS}s'; "
    f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})",
}
_SQLITE_OUTAGES = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_IOERR", "SQLITE_FULL", "SQLITE_CANTOPEN", "SQLITE_PROTOCOL")
# The connection, a standby, a rollback, resources, a lock, a shutdown, the disk.
_POSTGRES_OUTAGES = ("08", "25006", "25P03", "40", "53", "55P03", "57", "58")
# Without these, a server that vanishes without a word is waited for through a quarter of an hour or more.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 4, "tcp_user_timeout": 30_000}
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Encoded:
    """A value for a JSON column, serialised ahead of its statement."""

    def __init__(self, text: str) -> None:
        self.text = text


def _to_json(value: object) -> str:
    return value.text if isinstance(value, Encoded) else _encode(value)


class Store:
    def __init__(self, location: Path | str) -> None:
        """`location` is a SQLite file or a PostgreSQL URL. Older state is migrated, and newer state is refused."""
        self._engine = _sqlite(location) if isinstance(location, Path) else _postgres(location)
        self.location = str(location) if isinstance(location, Path) else str(self._engine.url.set(query={}))
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """The state as it stood at one moment."""
        with self._transaction(_READ) as transaction:
            yield transaction

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """One writer at a time, on either engine: what it has read stays true, and ids appear in their order."""
        with self._transaction(_WRITE) as transaction:
            yield transaction

    @contextmanager
    def _transaction(self, begin: Mapping[str, str]) -> Iterator[Transaction]:
        with self._explained(), self._engine.begin() as transaction:
            transaction.exec_driver_sql(begin[self._engine.name])
            yield transaction

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.IntegrityError:
            raise
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            fix = (
                "Check the disk's free space and the file's permissions; if the file is damaged, restore a copy."
                if self._engine.name == "sqlite"
                else "Check WEIRKEEP_DATABASE_URL, and that the server is running."
            )
            kind = OutageError if _is_outage(error) else UnavailableError
            raise kind(f"Weirkeep's state at {self.location} could not be used: {cause}.", fix) from None

    def _bring_up_to_date(self) -> None:
        with self.read() as transaction:
            if versions.is_current(transaction, self.location):
                return
        if self._engine.name == "sqlite":
            with self._explained(), self._engine.connect() as connection:
                set_journal_mode(connection.exec_driver_sql, "WAL", _BUSY_SECONDS)
        with self.write() as transaction:
            versions.upgrade(transaction, self.location)


def _is_outage(error: sa.exc.DBAPIError) -> bool:
    """As against the refusal of one statement, which would be refused again."""
    if isinstance(error.orig, sqlite3.Error):
        return getattr(error.orig, "sqlite_errorname", "").startswith(_SQLITE_OUTAGES)
    if code := getattr(error.orig, "pgcode", None):
        return bool(code.startswith(_POSTGRES_OUTAGES))
    return error.connection_invalidated or isinstance(error, sa.exc.OperationalError)


def _sqlite(path: Path) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    return sa.create_engine(
        "sqlite://", creator=connect, poolclass=sa.QueuePool, max_overflow=-1, json_serializer=_to_json
    )


def postgres_url(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise InvalidInputError(
            "WEIRKEEP_DATABASE_URL is not a PostgreSQL URL.",
            "Use postgresql://USER:PASSWORD@HOST:5432/DATABASE, or unset it to keep the state in the project folder.",
        )
    if "@" in (url.host or ""):
        raise InvalidInputError("The password in WEIRKEEP_DATABASE_URL holds an @.", "Write it as %40.")
    return url.set(drivername="postgresql+psycopg2")


def _postgres(text: str) -> sa.Engine:
    return sa.create_engine(
        postgres_url(text),
        json_serializer=_to_json,
        executemany_mode="values_plus_batch",
        pool_pre_ping=True,
        max_overflow=40,
        connect_args={"connect_timeout": 10, "application_name": "weirkeep", "client_encoding": "UTF8", **_KEEPALIVES},
    )
