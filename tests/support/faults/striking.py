"""Makes one fault strike this process at its Nth chance. It is for a forked process, since nothing is put back.

On PostgreSQL the connection's socket is really shut, so the errors are the driver's own.
"""

import errno
import os
import signal
import socket
import sqlite3
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.sharedctypes import RawArray, RawValue

import psycopg2
from psycopg2.extensions import connection as PostgresConnection  # noqa: N812
from psycopg2.extensions import cursor as PostgresCursor  # noqa: N812

from weirkeep.store.database import Store

KILL_BEFORE, KILL_AFTER = "killed before a write", "killed after a write"
WRITE_FAILS, ANSWER_LOST, READ_FAILS = "a write fails", "a commit's answer is lost", "a read fails"
OUTAGE = "the state is away for three tries"
PAUSE_BEFORE, PAUSE_AFTER, PAUSE_WITHIN = "paused before a write", "paused after a write", "paused within a write"
WAREHOUSE_DROPS, WAREHOUSE_GOES = "a warehouse connection drops", "the warehouse goes away"
KILLS, PAUSES = (KILL_BEFORE, KILL_AFTER), (PAUSE_BEFORE, PAUSE_AFTER, PAUSE_WITHIN)
OF_THE_WAREHOUSE = (WAREHOUSE_DROPS, WAREHOUSE_GOES)
KINDS = (*KILLS, WRITE_FAILS, ANSWER_LOST, READ_FAILS, OUTAGE, *PAUSES, *OF_THE_WAREHOUSE)


@dataclass
class Fault:
    kind: str
    number: int
    # Shared with the process that forked this one.
    _met: object = field(default_factory=lambda: RawArray("i", len(KINDS)), repr=False)
    hit_the_storage: object = field(default_factory=lambda: RawValue("b", 0), repr=False)
    refusals_left: float = field(default=0, repr=False)

    @property
    def chances(self):
        """How many each kind has had."""
        return dict(zip(KINDS, self._met, strict=True))

    @property
    def has_struck(self):
        return 0 < self.number <= self.chances[self.kind]

    def is_due(self, *kinds):
        for kind in kinds:
            self._met[KINDS.index(kind)] += 1
        return self.kind in kinds and self.chances[self.kind] == self.number

    def around_write(self, write, error, *, is_storage=False):
        """`error` raises what the fault would."""
        before, after = (KILL_BEFORE, WRITE_FAILS, *[OUTAGE] * (not is_storage)), (KILL_AFTER, ANSWER_LOST)
        if self.is_due(*before):
            self._strike(error, is_storage)
        result = write()
        if self.is_due(*after):
            self._strike(error, is_storage)
        return result

    def _strike(self, error, is_storage):
        if self.kind in KILLS:
            os.kill(os.getpid(), signal.SIGKILL)
        self.hit_the_storage.value, self.refusals_left = is_storage, 3 * (self.kind == OUTAGE)
        error()

    def is_refusing(self):
        self.refusals_left -= 1
        return self.refusals_left >= 0


def arm(fault, warehouse=None):
    """`warehouse` is the name of its database in PostgreSQL."""
    _arm_sqlite(fault)
    _arm_postgres(fault, warehouse)
    _arm_pauses(fault)
    for name in ("replace", "link"):
        setattr(os, name, _on_files(fault, getattr(os, name)))


def _pause():
    """To this very thread, which would otherwise run on for a moment."""
    signal.raise_signal(signal.SIGSTOP)


def _arm_pauses(fault):
    write = Store.write

    @contextmanager
    def pausing(store):
        if fault.is_due(PAUSE_BEFORE):
            _pause()
        with write(store) as transaction:
            yield transaction
            if fault.is_due(PAUSE_WITHIN):
                # The limit is shortened, and not set: without one of Weirkeep's own, everybody would wait for ever.
                limit = "idle_in_transaction_session_timeout"
                transaction.exec_driver_sql(
                    f"SELECT set_config('{limit}', '50ms', true) WHERE current_setting('{limit}') <> '0'"
                )
                _pause()
        if fault.is_due(PAUSE_AFTER):
            _pause()

    Store.write = pausing


def _on_files(fault, act):
    def fail():
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    return lambda *given, **options: fault.around_write(lambda: act(*given, **options), fail, is_storage=True)


def _arm_sqlite(fault):
    connect = sqlite3.connect

    def fail():
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorcode, error.sqlite_errorname = sqlite3.SQLITE_IOERR, "SQLITE_IOERR"
        raise error

    class State(sqlite3.Connection):
        changes = 0

        def cursor(self, *given):
            return fail() if fault.is_refusing() else super().cursor(*given)

        def commit(self):
            has_written, self.changes = self.total_changes > self.changes, self.total_changes
            try:
                if has_written:
                    return fault.around_write(super().commit, fail)
                return fail() if fault.is_due(READ_FAILS) else super().commit()
            finally:
                # As SQLite does after an error of the disk.
                self.rollback()

    class Workspace(sqlite3.Connection):
        def execute(self, statement, *given):
            if statement == "COMMIT":
                return fault.around_write(self.commit, fail, is_storage=True)
            return super().execute(statement, *given)

    def connecting(location, *given, **options):
        factory = State if str(location).endswith("state.db") else Workspace
        return connect(location, *given, **{"factory": factory, **options})

    sqlite3.connect = connecting


def _cut(connection):
    with socket.socket(fileno=os.dup(connection.fileno())) as own, suppress(OSError):
        own.shutdown(socket.SHUT_RDWR)


def _arm_postgres(fault, warehouse):
    connect = psycopg2.connect

    class State(PostgresConnection):
        def commit(self):
            with self.cursor() as cursor:
                cursor.execute("SELECT txid_current_if_assigned()")
                [has_written] = cursor.fetchone()
            if has_written:
                return fault.around_write(super().commit, self.fail)
            return self.fail() if fault.is_due(READ_FAILS) else super().commit()

        def fail(self):
            _cut(self)
            self.cursor().execute("SELECT 1")

    class Dropping(PostgresCursor):
        def execute(self, *given):
            if fault.is_due(*OF_THE_WAREHOUSE):
                fault.refusals_left = float("inf") if fault.kind == WAREHOUSE_GOES else 0
                _cut(self.connection)
            return super().execute(*given)

    def connecting(*given, **options):
        is_warehouse = warehouse is not None and options.get("dbname") == warehouse
        if is_warehouse == (fault.kind in OF_THE_WAREHOUSE) and fault.is_refusing():
            raise psycopg2.OperationalError("connection to server failed: Connection refused")
        return connect(
            *given, **options, **({"cursor_factory": Dropping} if is_warehouse else {"connection_factory": State})
        )

    psycopg2.connect = connecting
