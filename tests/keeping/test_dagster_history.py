"""Dagster's storage is compared through Dagster's own readers, after every way between the engines."""

import os
import shutil
import sqlite3
import sys
import zlib
from contextlib import closing
from zipfile import ZipFile

import dagster as dg
import psutil
import pytest
import sqlalchemy as sa
from dagster._core.execution.backfill import BulkActionStatus
from dagster._core.test_utils import create_run_for_test

from platform_defs.history import dumping
from tests.keeping.test_bad_archives import rewritten
from tests.support.dagster_history import dagster_of, in_this_process, live_in, shown, work
from tests.support.frozen import contents, desk_at, files_in
from tests.support.servers import eventually, free_port
from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.keeping.backup import back_up
from weirkeep.app.keeping.moving import move_state
from weirkeep.app.keeping.restore import restore
from weirkeep.core.actors import COMMAND_LINE as CLI
from weirkeep.core.errors import ConflictError, WeirkeepError
from weirkeep.core.refs import Ref
from weirkeep.runtime.finding_cursor import latest_position
from weirkeep.store.tables.executions import executions

__all__ = ["in_this_process"]
Status = dg.DagsterRunStatus


@pytest.fixture(scope="module")
def lived_in(tmp_path_factory):
    return live_in(tmp_path_factory.mktemp("dagster"))


@pytest.fixture
def shop(shop, lived_in):
    shutil.copytree(lived_in, DagsterHome.of(shop.project).folder)
    return shop


def position(project):
    with project.store.read() as transaction:
        return latest_position(transaction, Ref.connection("wh"))


def test_it_goes_round_through_both_engines_and_work_goes_on(shop, tmp_path, empty_database, in_this_process):
    source = shop.project
    with dagster_of(source) as instance, source.store.write() as transaction:
        kept, before = instance.get_run_ids()[0], shown(instance)
        transaction.execute(executions.update().values(dagster_run_id="gone"))
        transaction.execute(executions.update().filter_by(id=1).values(dagster_run_id=kept))
    assert all(before.values())
    for name, environ in (("pg", {"WEIRKEEP_DATABASE_URL": empty_database}), ("lite", {})):
        with source:
            made = back_up(source, CLI, tmp_path / f"{name}.zip")
        with desk_at(tmp_path / name, **environ).project as source:
            done = restore(source, CLI, tmp_path / f"{name}.zip")
            assert (done.dagster, done.dagster.runs, done.files) == (made.dagster, len(before["runs"]), made.files)
            assert position(source) == position(shop.project)
            assert {row["dagster_run_id"] for row in contents(source.store)["executions"]} == {kept, None}
            assert list(files_in(DagsterHome.of(source).printed_folder).values()) == [b"Hello"]
        with dagster_of(source) as instance:
            assert shown(instance) == before
            newest, before = work(instance, name), shown(instance)
            assert before["runs"][0][0].run_id == before["in order"][-1][0] == newest


def test_a_move_brings_it_and_replaces_only_what_it_has_too(shop, empty_database, tmp_path, in_this_process):
    with dagster_of(shop.project) as instance:
        before = shown(instance)
    with desk_at(tmp_path / "pg", WEIRKEEP_DATABASE_URL=empty_database).project as moved, dagster_of(moved) as there:
        other = create_run_for_test(there).run_id
        with pytest.raises(ConflictError, match=f"runs of its own, such as {other}.*--without-dagster"):
            move_state(shop.project, CLI, empty_database)
        assert (there.get_run_ids(), any(contents(moved.store).values())) == ([other], False)
        there.delete_run(other)
        # As an attempt that was killed would leave it.
        create_run_for_test(there, run_id=before["runs"][0][0].run_id)
        assert move_state(shop.project, CLI, empty_database).dagster.runs == 2
        assert shown(there) == before


def test_it_is_of_one_moment_and_nothing_stays_under_way(shop, tmp_path, monkeypatch, in_this_process):
    with dagster_of(shop.project) as instance:
        live = [create_run_for_test(instance, status=each) for each in (Status.STARTED, Status.NOT_STARTED)]
        instance.report_engine_event("Before", live[0])
        instance.add_backfill(
            instance.get_backfill("earlier")._replace(backfill_id="now", status=BulkActionStatus.REQUESTED)
        )
        merge = dumping.merge_shards

        def go_on_meanwhile(*arguments):
            instance.report_run_canceled(live[0])
            create_run_for_test(instance)
            merge(*arguments)

        monkeypatch.setattr(dumping, "merge_shards", go_on_meanwhile)
        back_up(shop.project, CLI, tmp_path / "b.zip")
    with desk_at(tmp_path / "new").project as project:
        assert restore(project, CLI, tmp_path / "b.zip").dagster.ended == 2
    with dagster_of(project) as instance:
        assert [run.status for run in instance.get_runs()] == [Status.FAILURE] * 2 + [Status.SUCCESS] * 2
        assert [each.message[:22] for each in instance.all_logs(live[0].run_id)] == ["Before", "This run was under way"]
        assert [each.status.value for each in instance.get_backfills()] == ["FAILED", "COMPLETED_SUCCESS"]


@pytest.fixture(scope="module")
def dump(lived_in, tmp_path_factory):
    dumping.dump(lived_in, file := tmp_path_factory.mktemp("dump") / "dagster.db")
    return file


def backup_with(dump, change, path):
    with closing(sqlite3.connect(shutil.copy(dump, path.with_suffix(".db")))) as database:
        database.executescript(change)
    path.write_bytes(rewritten({"dagster.db": path.with_suffix(".db").read_bytes()}))
    return path


def test_that_of_an_older_dagster_is_migrated(dump, lived_in, tmp_path, in_this_process):
    older = """
        UPDATE alembic_version SET version_num = '284a732df317';
        DROP TABLE backfill_tags; ALTER TABLE bulk_actions DROP COLUMN job_name;
        DROP INDEX idx_runs_by_backfill_id; ALTER TABLE runs DROP COLUMN backfill_id;
        DELETE FROM secondary_indexes WHERE name LIKE '%backfill%';
        INSERT INTO run_tags (run_id, key, value) SELECT run_id, 'dagster/backfill', 'earlier' FROM runs WHERE id = 1;
        INSERT INTO run_tags (run_id, key, value) VALUES ('removed', 'a', 'b')
    """
    with desk_at(tmp_path / "new").project as project:
        restore(project, CLI, backup_with(dump, older, tmp_path / "b.zip"))
    with dagster_of(project) as instance, instance.run_storage.connect() as runs:
        assert runs.scalars(sa.text("SELECT backfill_id FROM runs ORDER BY id")).all() == ["earlier", None]


BAD = {
    "UPDATE alembic_version SET version_num = 'later'": "a Dagster newer than",
    "CREATE VIEW v AS SELECT 1": "more than tables",
    "DROP TABLE runs": "damaged",
    "UPDATE event_logs SET run_id = '../../state' WHERE id = 1": "not a run's id",
    "UPDATE runs SET run_body = replace(run_body, run_id, '../..')": "not the id of its run",
    "UPDATE runs SET status = 'ASLEEP'": "damaged",
    """UPDATE event_logs SET event = '{"__class__": "Popen"}'""": "damaged.*Popen",
    "UPDATE instigators SET instigator_body = (SELECT run_body FROM runs)": "damaged",
    f"UPDATE snapshots SET snapshot_body = x'{zlib.compress(b' ' * 200_000).hex()}'": "a record in snapshots is over",
    "UPDATE kvs SET value = zeroblob(200000)": "a record in kvs is over",
}


def test_a_bad_one_is_refused_and_the_rest_can_still_be_had(dump, tmp_path, monkeypatch, in_this_process):
    monkeypatch.setattr("weirkeep.core.limits.BACKUP_MANIFEST_BYTES", 100_000)
    with desk_at(tmp_path / "new").project as project:
        for change, cause in BAD.items():
            with pytest.raises(WeirkeepError, match=cause):
                restore(project, CLI, backup_with(dump, change, tmp_path / "b.zip"))
            assert not any(contents(project.store).values())
            assert list(files_in(DagsterHome.of(project).folder)) == []
        assert not restore(project, CLI, tmp_path / "b.zip", with_dagster=False).dagster.is_carried


def test_nothing_goes_on_loading_once_its_restore_is_killed(dump, tmp_path):
    command = [sys.executable, "-m", "weirkeep", "restore", backup_with(dump, "", tmp_path / "b.zip")]
    with psutil.Popen(command, env=os.environ | {"WEIRKEEP_PROJECT": str(tmp_path / "new")}) as restoring:
        [loading] = eventually(lambda: [c for c in restoring.children() if "platform_defs.history" in c.cmdline()])
        restoring.kill()
    eventually(lambda: not loading.is_running() or loading.status() == psutil.STATUS_ZOMBIE)
    assert list(tmp_path.glob("new/.weirkeep/dagster/history/runs/*-*.db")) == []


def test_the_commands_say_what_becomes_of_it(shop, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("WEIRKEEP_PROJECT", str(shop.project.root))
    assert "Dagster's history of 2 runs" in cli("backup", "own.zip").out
    assert cli("backup", "--without-dagster", "--json").json["dagster"]["status"] == "left_out"
    with monkeypatch.context() as patch:
        patch.setenv("WEIRKEEP_DAGSTER__URL", f"http://127.0.0.1:{free_port()}")
        assert "is your own" in cli("backup", "theirs.zip").out
    with ZipFile("theirs.zip") as archive:
        assert "dagster.db" not in archive.namelist()
    monkeypatch.setenv("WEIRKEEP_PROJECT", str(tmp_path / "new"))
    assert "is your own" in cli("restore", "theirs.zip").out
