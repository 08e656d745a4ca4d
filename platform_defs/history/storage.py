"""Dagster's tables, and the databases that hold them."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa
from dagster._core.storage.event_log.schema import SqlEventLogStorageMetadata as Events
from dagster._core.storage.runs.schema import RunStorageSqlMetadata as Runs
from dagster._core.storage.schedules.schema import ScheduleStorageSqlMetadata as Schedules

from weirkeep.app.dagster_home import DATABASES

# A PostgreSQL URL, or Dagster's home.
Place = Path | str
PARTS = (Runs, Events, Schedules)
SHARDS = Path(DATABASES[1]).parent
# Which migrations of data have been done. Each part has a table of this name.
MIGRATIONS = "secondary_indexes"
# They describe one installation, and not what it has done.
_OF_THE_INSTALLATION = (MIGRATIONS, "daemon_heartbeats", "instance_info")


def carried_tables(part: sa.MetaData, *sides: sa.Connection) -> Iterator[sa.Table]:
    """With the columns that all sides have, since Dagster runs on a schema that is older than itself too."""
    inspectors = [sa.inspect(side) for side in sides]
    for table in part.sorted_tables:
        if table.name not in _OF_THE_INSTALLATION and all(each.has_table(table.name) for each in inspectors):
            held = [{column["name"] for column in each.get_columns(table.name)} for each in inspectors]
            shared = [column for column in table.c if all(column.name in names for names in held)]
            columns = (sa.Column(each.name, each.type, primary_key=each.primary_key) for each in shared)
            yield sa.Table(table.name, sa.MetaData(), *columns)


@contextmanager
def opened(place: Place) -> Iterator[dict[sa.MetaData, sa.Connection]]:
    """Each part as it stands now. In SQLite the runs are fixed first and committed last, so none lacks its events."""
    with ExitStack() as stack:
        if isinstance(place, str):
            engine = sa.create_engine(place, poolclass=sa.NullPool, isolation_level="REPEATABLE READ")
            connection = stack.enter_context(engine.begin())
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield dict.fromkeys(PARTS, connection)
        else:
            files = zip(PARTS, (place / name for name in DATABASES), strict=True)
            yield {part: stack.enter_context(transaction_on(file)) for part, file in files if file.exists()}


@contextmanager
def transaction_on(file: Path) -> Iterator[sa.Connection]:
    with sqlite_engine(lambda: file).begin() as connection:
        connection.exec_driver_sql("BEGIN")
        connection.exec_driver_sql("SELECT count(*) FROM sqlite_master").all()
        yield connection


def sqlite_engine(file: Callable[[], Path]) -> sa.Engine:
    return sa.create_engine("sqlite://", creator=lambda: connect(file()), poolclass=sa.NullPool)


def connect(file: Path) -> sqlite3.Connection:
    """It never makes the file, which retention may just have removed."""
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=rw", timeout=60, uri=True)
