"""A small history of Dagster's with each kind of record, and what its own readers show of it."""

import dagster as dg
import pytest
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteInstigatorOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler import instigation

from platform_defs.history.__main__ import carry
from weirkeep.app.dagster_home import STORAGE_URL, DagsterHome

SHOPS = dg.DynamicPartitionsDefinition(name="shops")
ORDERS, TOTALS = dg.AssetKey("orders"), dg.AssetKey("totals")
CHECK = dg.AssetCheckKey(TOTALS, "adds_up")
REPOSITORY = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("weirkeep"), "__repository__")


@dg.asset(partitions_def=SHOPS)
def orders(context):
    context.log.info("Between two events of the index.")


@dg.asset(partitions_def=SHOPS, deps=[orders], check_specs=[dg.AssetCheckSpec("adds_up", asset=TOTALS)])
def totals():
    yield dg.Output(None, metadata={"theirs": {"storage_id": 1}})
    yield dg.AssetCheckResult(passed=False, metadata={"off_by": 3})


def work(instance, shop):
    instance.add_dynamic_partitions("shops", [shop])
    resources = {"io_manager": dg.mem_io_manager}
    return dg.materialize([orders, totals], instance=instance, partition_key=shop, resources=resources).run_id


def opened(place, home):
    home.mkdir(exist_ok=True)
    logs = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
    storage = {"storage": {"postgres": {"postgres_url": place}}} if isinstance(place, str) else {}
    return dg.DagsterInstance.local_temp(str(home), storage | {"telemetry": {"enabled": False}, "compute_logs": logs})


def dagster_of(project):
    home = DagsterHome.of(project)
    return opened(home.environment.get(STORAGE_URL), home.folder)


def live_in(home):
    with opened(None, home) as instance:
        first = work(instance, "north")
        instance.report_runless_asset_event(dg.AssetObservation(ORDERS, metadata={"rows": 7}))
        work(instance, "south")
        instance.daemon_cursor_storage.set_cursor_values({"weirkeep/published": "12"})
        kind, origin = instigation.InstigatorType.SENSOR, RemoteInstigatorOrigin(REPOSITORY, "due_scans")
        data = instigation.SensorInstigatorData(cursor="so far")
        state = instigation.InstigatorState(origin, kind, instigation.InstigatorStatus.STOPPED, data)
        instance.add_instigator_state(state)
        tick = (origin.get_id(), "due_scans", kind, instigation.TickStatus.SUCCESS, 1e9, [first])
        instance.create_tick(instigation.TickData(*tick, selector_id=state.selector_id))
        instance.add_backfill(
            PartitionBackfill(
                "earlier",
                BulkActionStatus.COMPLETED_SUCCESS,
                False,
                {},
                1e9,
                asset_selection=[ORDERS],
                serialized_asset_backfill_data="{}",
            )
        )
    (printed := home / "storage" / first / "compute_logs").mkdir(parents=True)
    (printed / "abc.out").write_text("Hello")
    (printed.parent / "result").write_text("A pickle")
    return home


@pytest.fixture
def in_this_process(monkeypatch):
    """Spares the import of Dagster."""

    def run(home, _, verb, file):
        outcome = carry(verb, home.folder / file, home.environment.get(STORAGE_URL) or home.folder)
        (home.folder / f"{file}.json").write_text(outcome.model_dump_json())

    monkeypatch.setattr(DagsterHome, "run", run)


def shown(instance):
    """An event that is named by its id stands here as its run and its time."""
    records = {key: instance.fetch_materializations(key, 9).records for key in (ORDERS, TOTALS)}
    named = {each.storage_id: (each.run_id, each.timestamp) for found in records.values() for each in found}
    runs, [sensor] = instance.get_run_records(), instance.all_instigator_state()
    checks = instance.event_log_storage.get_asset_check_execution_history(CHECK, 9)
    pointer = "dagster/input_event_pointer/orders"
    return {
        "runs": [(each.dagster_run, each.create_timestamp, each.start_time, each.end_time) for each in runs],
        "snapshots": [instance.get_job_snapshot(each.dagster_run.job_snapshot_id) for each in runs],
        "logs": [[(e.timestamp, e.message) for e in instance.all_logs(each.dagster_run.run_id)] for each in runs],
        "in order": [named[number] for number in sorted(named)],
        "metadata": [each.asset_materialization.metadata for each in records[TOTALS]],
        "latest": {
            each.asset_entry.asset_key: named[each.asset_entry.last_materialization_storage_id]
            for each in instance.get_asset_records()
        },
        "inputs": [named[int(each.asset_materialization.tags[pointer])] for each in records[TOTALS]],
        "tags": [
            instance.get_event_tags_for_asset(TOTALS, filter_event_id=each.storage_id)[0] for each in records[TOTALS]
        ],
        "checks": [
            (each.status, each.evaluation.metadata, named[each.evaluation.target_materialization_data.storage_id])
            for each in checks
        ],
        "observed": [each.event_log_entry for each in instance.fetch_observations(ORDERS, 9).records],
        "partitions": (instance.get_dynamic_partitions("shops"), instance.get_materialized_partitions(ORDERS)),
        "backfills": instance.get_backfills(),
        "sensor": (sensor, instance.get_ticks(sensor.instigator_origin_id, sensor.selector_id)),
        "cursor": instance.daemon_cursor_storage.get_cursor_values({"weirkeep/published"}),
    }
