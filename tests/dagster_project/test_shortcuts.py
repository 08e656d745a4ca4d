import dagster as dg
import sqlalchemy as sa
from alembic.script import ScriptDirectory
from dagster._core.storage import sql
from dagster._core.storage.event_log.sqlite import sqlite_event_log
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.schedules.sqlite import sqlite_schedule_storage

from platform_defs.launcher import LocalLauncher


def test_opening_the_instance_again_loads_no_migration_and_makes_no_engine(instance, monkeypatch):
    loads, load, engines = [], ScriptDirectory._load_revisions, []
    monkeypatch.setattr(ScriptDirectory, "_load_revisions", lambda self: loads.append(1) or load(self))
    monkeypatch.setattr(sql, "ScriptDirectory", ScriptDirectory)
    for storage in (sqlite_event_log, sqlite_run_storage, sqlite_schedule_storage):
        monkeypatch.setattr(storage, "create_engine", sa.create_engine)

    def opened():
        loads.clear()
        with dg.DagsterInstance.from_ref(instance.get_ref()) as again:
            for storage in (again.run_storage, again.schedule_storage):
                with storage.connect() as connection:
                    engines.append(connection.engine)
        return bool(loads), engines[-2:] != engines[-4:-2]

    assert opened() == opened() == (True, True)
    LocalLauncher().register_instance(instance)
    assert [opened(), opened()][1] == (False, False)
