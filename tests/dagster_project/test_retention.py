from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
import sqlalchemy as sa
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable, SqlEventLogStorageTable
from dagster._core.storage.runs.schema import RunsTable

from platform_defs.retention import apply_retention, remove_old_runs
from tests.support.frozen import all_releases, desk_at, mute
from weirkeep.app.keeping.restore import restore
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.store.database import postgres_url

CHECK = dg.AssetCheckKey(dg.AssetKey("orders"), "fresh")


@dg.op(config_schema={"says": str})
def speak(context):
    if context.op_config["says"] == "verdict":
        context.log_event(dg.AssetCheckEvaluation(CHECK.asset_key, CHECK.name, passed=False))
    if context.op_config["says"] == "rows":
        context.log_event(dg.AssetMaterialization("signals", partition="wh"))


@dg.job
def speaking():
    speak()


def run(instance, says, tags=None):
    config = {"ops": {"speak": {"config": {"says": says}}}}
    return speaking.execute_in_process(config, instance, tags=tags).run_id


def age(instance, days):
    then = datetime.now(UTC).replace(tzinfo=None) - timedelta(days=days)
    with instance.run_storage.connect() as connection:
        connection.execute(RunsTable.update().values(create_timestamp=then, update_timestamp=then))


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_old_runs_go_with_all_that_is_theirs_but_the_last_word_on_each_check_stays(engine, tmp_path, request):
    project, overrides = desk_at(tmp_path).project, {"telemetry": {"enabled": False}}
    project.clock.now = datetime.now(UTC)
    if engine == "postgresql":
        server = request.getfixturevalue("postgres")
        url = postgres_url(server.url(server.new_database()))
        overrides["storage"] = {"postgres": {"postgres_url": url.render_as_string()}}
    (home := project.state_folder / "dagster").mkdir()
    with dg.DagsterInstance.local_temp(str(home), overrides) as instance:
        first, verdict, rows = (run(instance, says) for says in ("verdict", "verdict", "rows"))
        queued = instance.create_run_for_job(speaking, run_config={"ops": {"speak": {"config": {"says": ""}}}}).run_id
        age(instance, 29)
        assert remove_old_runs(instance, project) == 0
        age(instance, 31)
        assert remove_old_runs(instance, project, dry_run=True) == 1
        assert list(home.rglob(f"{first}*"))
        assert remove_old_runs(instance, project) == 1

        assert set(instance.get_run_ids()) == {verdict, rows, queued}
        assert list(home.rglob(f"{first}*")) == []
        with instance.event_log_storage.index_connection() as connection:
            assert connection.scalars(sa.select(AssetCheckExecutionsTable.c.run_id)).all() == [verdict]
            assert first not in connection.scalars(sa.select(SqlEventLogStorageTable.c.run_id)).all()
        assert instance.get_latest_asset_check_evaluation_record(CHECK).status.value == "FAILED"


def test_the_daily_job_leaves_a_teams_own_runs_alone(deployment):
    instance = deployment.instance
    theirs, _ = run(instance, ""), run(instance, "", {"weirkeep/connection": "wh"})
    assert deployment.tick("daily_retention").run_requests == []
    age(instance, 31)
    assert len(deployment.tick("daily_retention").run_requests) == 1
    done = apply_retention.execute_in_process(instance=instance, resources={"project": deployment.project})
    assert set(instance.get_run_ids()) == {theirs, done.run_id}
    assert deployment.tick("daily_retention").run_requests == []


def test_a_restored_project_fills_an_empty_dagster(deployment, tmp_path):
    with desk_at(tmp_path).project as project:
        restore(project, COMMAND_LINE, all_releases()[-1] / "backup.zip", with_dagster=False)
    mute(tmp_path)
    [added] = deployment.tick("new_connections").dynamic_partitions_requests
    assert added.partition_keys == ["books", "wh"]
    deployment.instance.add_dynamic_partitions(added.partitions_def_name, ["wh"])
    waking = ("changed_findings", "changed_enrolment", "changed_entries", "requested_runs")
    assert [len(deployment.tick(sensor).run_requests) for sensor in waking] == [1] * 4
    verdicts = deployment.run("publish").get_asset_check_evaluations()
    assert {each.asset_key.path[-1]: each.passed for each in verdicts if each.check_name == "schema"} == {
        "orders": True,
        "refunds": True,
        "visits": False,
    }
    assert deployment.tick("changed_findings").run_requests == []
