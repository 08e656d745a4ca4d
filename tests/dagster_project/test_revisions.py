import dagster as dg
from alembic.script import ScriptDirectory
from dagster._core.storage import sql

from platform_defs.revisions import read_migrations_once


def test_opening_the_instance_again_loads_no_migration(instance, monkeypatch):
    loads, load = [], ScriptDirectory._load_revisions
    monkeypatch.setattr(ScriptDirectory, "_load_revisions", lambda self: loads.append(1) or load(self))

    def loads_on_opening():
        loads.clear()
        with dg.DagsterInstance.from_ref(instance.get_ref()) as again:
            assert again.get_runs() == again.all_instigator_state() == []
        return len(loads)

    monkeypatch.setattr(sql, "ScriptDirectory", ScriptDirectory)
    assert loads_on_opening()
    read_migrations_once()
    assert [loads_on_opening() for _ in range(2)][1] == 0
