import shutil
import sqlite3
from contextlib import ExitStack, closing

import dagster as dg
import pytest

from platform_defs.definitions import build_definitions
from platform_defs.run_jobs import run_job
from resources.project import ProjectResource


class Deployment:
    """The real definitions on a real instance, without the daemon."""

    def __init__(self, folder, instance):
        self.project, self.instance = ProjectResource(folder=str(folder)), instance
        self.definitions = build_definitions(self.project)

    def run(self, job, connection="wh"):
        return run_job(self.definitions, self.instance, job, connection)

    def tick(self, sensor):
        repository = self.definitions.get_repository_def()
        resources = {"project": self.project}
        with dg.build_sensor_context(
            instance_ref=self.instance.get_ref(), repository_def=repository, resources=resources
        ) as context:
            return self.definitions.resolve_sensor_def(sensor).evaluate_tick(context)

    def metadata(self, asset):
        event = self.instance.get_latest_materialization_event(dg.AssetKey(asset))
        return {name: entry.value for name, entry in event.asset_materialization.metadata.items()}


def open_instance(home):
    """With one database for the events of all runs, where Dagster would make one for each."""
    events = {"module": "dagster._core.storage.event_log", "class": "ConsolidatedSqliteEventLogStorage"}
    logs = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
    overrides = {"event_log_storage": events | {"config": {"base_dir": str(home)}}, "compute_logs": logs}
    return dg.DagsterInstance.local_temp(str(home), overrides | {"telemetry": {"enabled": False}})


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    with open_instance(home := tmp_path_factory.mktemp("home")) as made:
        made.get_runs(), made.all_instigator_state(), made.all_asset_keys()
    return home


@pytest.fixture
def instance(empty_home, tmp_path_factory):
    home = shutil.copytree(empty_home, tmp_path_factory.mktemp("home"), dirs_exist_ok=True)
    with ExitStack() as stack:
        # Dagster connects for each statement, and SQLite writes its log back whenever the last connection closes.
        for database in home.rglob("*.db"):
            idle = stack.enter_context(closing(sqlite3.connect(database)))
            idle.executescript("PRAGMA journal_mode = WAL; SELECT * FROM sqlite_master")
        yield stack.enter_context(open_instance(home))


@pytest.fixture
def deployment(tmp_path, cli, instance):
    return Deployment(tmp_path, instance)
