from datetime import UTC, datetime

import dagster as dg
import pytest

from platform_defs.definitions import build_definitions


@pytest.fixture
def connected(duck, cli):
    duck.sql("CREATE TABLE fct_sales AS SELECT 1 AS id, now() AS created_at")
    cli("connect", "wh", duck.url)


def requested(deployment, sensor):
    return [request.tags.get("weirkeep/connection") for request in deployment.tick(sensor).run_requests]


def test_everything_runs_by_default(deployment):
    repository = deployment.definitions.get_repository_def()
    assert {each.default_status.value for each in [*repository.sensor_defs, *repository.schedule_defs]} == {"RUNNING"}


def test_partitions_follow_the_connections(connected, deployment):
    deployment.instance.add_dynamic_partitions("weirkeep_connections", ["removed"])
    tick = deployment.tick("new_connections")
    assert [request.partition_key for request in tick.run_requests] == ["wh"]
    changes = [(type(change), change.partition_keys) for change in tick.dynamic_partitions_requests]
    assert changes == [(dg.AddDynamicPartitionsRequest, ["wh"]), (dg.DeleteDynamicPartitionsRequest, ["removed"])]


def test_enrolment_brings_history_then_a_scan_and_the_watermark_ends_the_asking(connected, deployment, cli):
    def asking():
        return {name for name in ("new_tables", "due_scans", "changed_findings") if requested(deployment, name)}

    deployment.run("discover")
    assert asking() == set()
    assert requested(deployment, "changed_enrolment") == []
    cli("enroll", "wh", "--all")
    assert asking() == {"new_tables"}
    assert requested(deployment, "changed_enrolment") == [None]
    [first] = deployment.tick("new_tables").run_requests
    killed = dg.DagsterRun("learn_history", status=dg.DagsterRunStatus.FAILURE, tags={"dagster/run_key": first.run_key})
    deployment.instance.add_run(killed)
    assert deployment.tick("new_tables").run_requests[0].run_key != first.run_key
    deployment.run("learn_history")
    assert asking() == {"due_scans"}
    cli("scan")
    assert asking() == {"changed_findings"}
    deployment.run("publish")
    assert asking() == set()


def test_the_daily_rediscovery_asks_no_model(connected, deployment):
    deployment.instance.add_dynamic_partitions("weirkeep_connections", ["wh"])
    repository = deployment.definitions.get_repository_def()
    context = dg.build_schedule_context(deployment.instance, datetime.now(UTC), repository_def=repository)
    [request] = repository.get_schedule_def("daily_rediscovery").evaluate_tick(context).run_requests
    assert request.partition_key == "wh"
    assert request.run_config["ops"]["classifications"]["ops"]["investigate_with_model"] == {
        "config": {"use_model": False}
    }


def test_a_misspelt_setting_fails_ticks_but_not_the_location(deployment, tmp_path):
    (tmp_path / "weirkeep.yaml").write_text("scann: {}")
    dg.Definitions.validate_loadable(build_definitions(deployment.project))
    with pytest.raises(dg.Failure, match="Did you mean 'scan'"):
        deployment.tick("due_scans")
