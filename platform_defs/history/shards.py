"""On SQLite each run has a file for its events, and an index repeats those on assets, checks and the run's status.

Each of these counts from 1. In one table the ids must give both the index's order and each run's, so the index's
events move up to make room for the others, and so does everything that names one by its id.
"""

import hashlib
import json
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from dagster._core.definitions.data_version import INPUT_EVENT_POINTER_TAG_PREFIX as POINTER
from dagster._core.events import ASSET_CHECK_EVENTS, ASSET_EVENTS, EVENT_TYPE_TO_PIPELINE_RUN_STATUS
from dagster._core.storage.dagster_run import FINISHED_STATUSES
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable as EventsTable

from platform_defs.history.storage import connect, sqlite_engine
from weirkeep.store.copying import Copied, copy_table

ENDED = [status.value for status in FINISHED_STATUSES]
IS_INDEXED = sa.column("dagster_event_type").in_(
    sorted(kind.value for kind in (*ASSET_EVENTS, *ASSET_CHECK_EVENTS, *EVENT_TYPE_TO_PIPELINE_RUN_STATUS))
)
_COLUMNS = [name for name in EventsTable.c.keys() if name != "id"]  # noqa: SIM118 (not a dict)
_LISTED, _MARKS = ", ".join(f'"{name}"' for name in _COLUMNS), ", ".join("?" * (len(_COLUMNS) + 1))
_NAMING_AN_EVENT = ("EventLogRecord", "AssetCheckEvaluationTargetMaterializationData")
_RENUMBER = """
    UPDATE event_logs SET id = -moved(id);
    UPDATE event_logs SET id = -id, event = rewritten(event);
    UPDATE asset_keys SET last_materialization = rewritten(last_materialization), tags = rewritten(tags),
        cached_status_data = NULL;
    UPDATE asset_event_tags SET event_id = moved(event_id);
    UPDATE asset_check_executions SET evaluation_event = rewritten(evaluation_event),
        evaluation_event_storage_id = moved(evaluation_event_storage_id),
        materialization_event_storage_id = moved(materialization_event_storage_id);
"""


def merge_shards(folder: Path, file: Path, moment: datetime) -> None:
    """Into a dump that has the index's events as they were at that moment."""
    # A database without a name is a temporary file.
    with closing(connect(file)) as dump, closing(sqlite3.connect("")) as aside:
        aside.execute(f"CREATE TABLE others (follows integer, {_LISTED})")
        # Events outside any run have the empty id.
        for run_id, status in dump.execute("SELECT run_id, status FROM runs UNION ALL SELECT '', ''"):
            until = None if status in ENDED else f"{moment:%Y-%m-%d %H:%M:%S.%f}"
            events = _shard_events(folder / f"{run_id}.db", until)
            aside.executemany(f"INSERT INTO others VALUES ({_MARKS})", _not_indexed(dump, run_id, events))
        aside.executescript(
            "CREATE INDEX in_order ON others (follows);"
            "CREATE TABLE gaps (follows integer PRIMARY KEY, so_far integer);"
            "INSERT INTO gaps SELECT follows, sum(count(*)) OVER (ORDER BY follows) FROM others GROUP BY follows"
        )

        def moved(number: int | None) -> int | None:
            query = "SELECT so_far FROM gaps WHERE follows < ? ORDER BY follows DESC LIMIT 1"
            return number and number + int((aside.execute(query, (number,)).fetchone() or [0])[0])

        dump.create_function("moved", 1, moved)
        dump.create_function("rewritten", 1, lambda text: _rewritten(text, moved))
        dump.executescript(f"BEGIN; {_RENUMBER} COMMIT")
        others = enumerate(aside.execute("SELECT * FROM others ORDER BY follows, rowid"), 1)
        rows = ((follows + rank, *values) for rank, (follows, *values) in others)
        dump.executemany(f"INSERT INTO event_logs (id, {_LISTED}) VALUES ({_MARKS})", rows)
        dump.commit()


def split_into_shards(source: sa.Connection, folder: Path, scratch: Path) -> None:
    # Copying an empty one is many times quicker than having Dagster make each.
    with SqliteEventLogStorage(str(scratch / "empty")).run_connection("run"):
        empty = scratch / "empty/run.db"
    shard = empty
    engine = sqlite_engine(lambda: shard)
    for run_id in source.scalars(sa.select(EventsTable.c.run_id).distinct()):
        shard = folder / f"{run_id}.db"
        for ending in ("-wal", "-shm"):
            Path(f"{shard}{ending}").unlink(missing_ok=True)
        shutil.copyfile(empty, shard)
        with engine.begin() as target:
            copy_table(source, target, EventsTable, Copied(), EventsTable.c.run_id == run_id)


def _shard_events(path: Path, until: str | None) -> Iterator[sqlite3.Row]:
    try:
        with closing(connect(path)) as shard:
            shard.row_factory = sqlite3.Row
            # One that is just being made has no table yet.
            if held := {column["name"] for column in shard.execute("PRAGMA table_info(event_logs)")}:
                columns = ", ".join(f'"{name}"' if name in held else "NULL" for name in _COLUMNS)
                query = f"SELECT {columns} FROM event_logs WHERE ?1 IS NULL OR timestamp <= ?1 ORDER BY id"
                yield from shard.execute(query, (until,))
    except sqlite3.Error as error:
        if path.exists():
            raise OSError(f"{path}: {error}") from None


def _not_indexed(dump: sqlite3.Connection, run_id: str, events: Iterator[sqlite3.Row]) -> Iterator[tuple[Any, ...]]:
    """Each after the id of the indexed event that it follows."""
    query = "SELECT event, id FROM event_logs WHERE run_id = ?"
    indexed = {_digest(text): number for text, number in dump.execute(query, (run_id,))}
    follows = min(indexed.values(), default=1) - 1
    for event in events:
        if number := indexed.get(_digest(event["event"])):
            follows = max(follows, number)
        else:
            yield follows, *event


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=12).digest()


def _rewritten(text: str | None, moved: Callable[[int], int | None]) -> str | None:
    def renumber(value: dict[str, Any]) -> dict[str, Any]:
        if value.get("__class__") in _NAMING_AN_EVENT:
            return value | {"storage_id": moved(value["storage_id"])}
        pointers = [name for name in value if name.startswith(POINTER) and str(value[name]).isdecimal()]
        return value | {name: str(moved(int(value[name]))) for name in pointers}

    if text and any(sign in text for sign in (*_NAMING_AN_EVENT, POINTER)):
        return json.dumps(json.loads(text, object_hook=renumber))
    return text
