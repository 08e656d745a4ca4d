import math
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from dagster._core.storage.event_log.schema import SqlEventLogStorageMetadata
from dagster._core.storage.runs.schema import RunStorageSqlMetadata
from dagster._core.storage.schedules.schema import ScheduleStorageSqlMetadata

from tests.support.frozen import SECRET_URL, contents, desk_at
from weirkeep.app import inbox
from weirkeep.app.keeping.moving import move_state
from weirkeep.app.supervisor import only_daemon
from weirkeep.core.actors import COMMAND_LINE as CLI
from weirkeep.core.errors import ConflictError, UnavailableError
from weirkeep.store import copying
from weirkeep.store.database import postgres_url
from weirkeep.store.tables import graph, metadata
from weirkeep.store.tables.executions import execution_steps, executions
from weirkeep.store.tables.teams import team_posts

DAGSTERS = (RunStorageSqlMetadata, SqlEventLogStorageMetadata, ScheduleStorageSqlMetadata)


def test_no_table_has_the_name_of_one_of_dagsters():
    assert {name for each in DAGSTERS for name in each.tables} & set(metadata.tables) == set()


def test_the_state_arrives_whole_or_not_at_all(shop, empty_database, monkeypatch, tmp_path):
    engine, project = sa.create_engine(postgres_url(empty_database), poolclass=sa.NullPool), shop.project
    RunStorageSqlMetadata.create_all(engine)
    with project.store.write() as transaction:
        transaction.execute(team_posts.update().filter_by(id=1).values(text="a\0b"))
        transaction.execute(executions.update().values(dagster_run_id="gone"))
        transaction.execute(graph.relationships.update().values(amount=math.inf))
        for step, output in (("poll", {"a": ["\0\ud800", 2**70, 1.0, 0.1 + 0.2]}), ("tell", 0.1 + 0.2)):
            transaction.execute(execution_steps.update().filter_by(step=step).values(output=output))
    before, path = contents(project.store), project.state_folder / "state.db"

    with closing(sqlite3.connect(path)) as another, pytest.raises(ConflictError, match="Another process is using"):
        another.execute("SELECT * FROM users").fetchall()
        move_state(project, CLI, empty_database)
    with monkeypatch.context() as patch, pytest.raises(UnavailableError, match="table users differs"):
        insert = copying.insert
        patch.setattr(
            copying, "insert", lambda to, table, rows: insert(to, table, rows[: 1 if table.name == "users" else None])
        )
        move_state(project, CLI, empty_database)
    busy = desk_at(tmp_path / "up", WEIRKEEP_DATABASE_URL=empty_database).project
    with busy, only_daemon(busy), pytest.raises(ConflictError, match="is running on postgresql"):
        move_state(project, CLI, empty_database)
    on_disk = path.read_bytes()
    assert move_state(project, CLI, empty_database).altered_texts == 1
    assert path.read_bytes() == on_disk
    with pytest.raises(ConflictError, match="is not empty"):
        move_state(project, CLI, empty_database)
    with pytest.raises(ConflictError, match=r"was moved to postgresql.*Set WEIRKEEP_DATABASE_URL"):
        desk_at(project.root).project.connections()

    with (desk := desk_at(project.root, WEIRKEEP_DATABASE_URL=empty_database)).project as moved:
        after = contents(moved.store)
        after["audit_log"] = [row for row in after["audit_log"] if row["action"] != "state.moved"]
        before["executions"] = [row | {"dagster_run_id": None} for row in before["executions"]]
        before["team_posts"][0]["text"] = "a\ufffdb"
        assert after == before
        assert moved.connection("books").address(moved.vault).in_full() == SECRET_URL
        inbox.approve(moved, CLI, next(each.id for each in desk.gates if each.summary == "Keep 3?"))
        assert desk.kept(table="approved") == [1, 2, 3]
        with moved.store.write() as transaction:
            for column in filter(
                lambda each: each is not None, (t.autoincrement_column for t in metadata.sorted_tables)
            ):
                following = sa.func.nextval(sa.func.pg_get_serial_sequence(column.table.name, column.name))
                assert transaction.scalar(sa.select(following)) > (
                    transaction.scalar(sa.select(sa.func.max(column))) or 0
                )


def test_the_command_says_what_it_lacks(cli):
    assert "No database is named" in cli("move-state").err
    assert "There is no state at" in cli("move-state", "postgresql://books.example/weirkeep").err
