"""Real PostgreSQL, Redis, daemon and two workers. The tests share one start of them."""

import os
import re
import subprocess
import sys
import time
from contextlib import closing
from itertools import pairwise
from threading import Event

import httpx2
import pytest
from cryptography.fernet import Fernet

from tests.support.api_server import ApiServer
from tests.support.cluster import PATIENCE, REDIS_PASSWORD, WORKERS, running_cluster
from tests.support.faults import blows
from tests.support.faults.outside import outside_world
from tests.support.faults.storm import Storm
from tests.support.servers import eventually

pytestmark = pytest.mark.slow
SETTINGS = """
scan: {connections: 4, lock_timeout_seconds: 100}
workers: {tables_per_part: 2, warehouse_connections: 3}
"""
CONNECTOR = """
id: shop
type: rest_api
connection: {{base_url: "{url}", rate_limit: {{requests_per_second: 4}}}}
endpoints:
  orders: {{path: /orders}}
  held: {{path: /held}}
"""
FETCH = """
steps:
  - {name: hold, action: call_connector, connector: shop, endpoint: held}
  - {name: one, action: call_connector, connector: shop, endpoint: orders}
  - {name: two, action: call_connector, connector: shop, endpoint: orders}
  - {name: save, action: save_to_workspace, data: "{two}", table_name: orders}
"""
LAUNCH = """mutation($job: String!) { launchRun(executionParams: {selector: {repositoryLocationName: "playbooks",
    repositoryName: "__repository__", jobName: $job}}) { ... on LaunchRunSuccess { run { id } } } }"""
SCAN = """mutation { launchRun(executionParams: {selector: {repositoryLocationName: "weirkeep", jobName: "scan",
    repositoryName: "__repository__"}, runConfigData: {ops: {signals: {config: {full: true}}}},
    executionMetadata: {tags: [{key: "dagster/partition", value: "shop"}]}})
    { ... on LaunchRunSuccess { run { id } } } }"""


@pytest.fixture(scope="module")
def api():
    with ApiServer() as server:
        yield server


@pytest.fixture(scope="module")
def outside():
    with outside_world() as world:
        yield world


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, api, outside):
    files = {
        **outside.files,
        "weirkeep.yaml": outside.files["weirkeep.yaml"] + SETTINGS,
        "connectors/shop.yaml": CONNECTOR.format(url=api.url),
        "playbooks/fetch.yaml": FETCH,
    }
    with running_cluster(tmp_path_factory.mktemp("cluster"), postgres, files) as running:
        yield running


def launch(cluster, job):
    return eventually(lambda: cluster.dagster.ask(LAUNCH, job=job).get("launchRun"), PATIENCE)["run"]["id"]


def status_of(cluster, run):
    return cluster.postgres.sql(f"SELECT status FROM runs WHERE run_id = '{run}'", cluster.database)[0][0]


def test_two_workers_keep_one_rate_limit_and_fill_one_workspace(cluster, api):
    together, times = Event(), []
    api.on("/held", lambda _: together.wait(PATIENCE) and [])
    api.on("/orders", lambda _: times.append(time.time()) or [{"id": len(times)}])
    # Three at once are more than one worker has slots for.
    runs = [launch(cluster, "fetch") for _ in range(3)]
    eventually(lambda: len(api.requests) == 3, PATIENCE, "three runs at once")
    together.set()
    eventually(lambda: {status_of(cluster, run) for run in runs} == {"SUCCESS"}, PATIENCE, "the runs")
    ran = cluster.dagster.playbook_runs("fetch")
    assert {tags["weirkeep/worker"].partition("@")[0] for tags in ran} == set(WORKERS)
    # A busy machine can delay the first request, which brings it closer to the last.
    assert len(times) == 6 and times[-1] - times[0] > 0.75, [b - a for a, b in pairwise(times)]
    assert cluster.weirkeep("workspace", "query", "SELECT count(*) AS n FROM orders")["rows"] == [[3]]


def test_terminating_a_run_stops_it_on_its_worker_and_cancels_its_execution(cluster, api):
    over, asked = Event(), len(api.requests)
    api.on("/held", lambda _: over.wait(PATIENCE) and [])
    run = launch(cluster, "fetch")
    eventually(lambda: len(api.requests) > asked, PATIENCE, "the run")
    cluster.dagster.ask("mutation($id: String!) { terminateRun(runId: $id) { __typename } }", id=run)
    eventually(lambda: status_of(cluster, run) == "CANCELED", 100, "its end")
    over.set()
    assert cluster.weirkeep("execution", "show", "exec_4")["status"] == "cancelled"


def test_a_scan_is_split_between_workers_that_keep_one_limit_on_connections(cluster, postgres):
    warehouse = postgres.new_database()
    table = "CREATE TABLE public.orders_{} AS SELECT 1 AS id, 9.5 AS amount, now() AS created_at;"
    postgres.sql("".join(map(table.format, range(8))), warehouse)
    cluster.weirkeep("connect", "shop", postgres.url(warehouse))
    cluster.weirkeep("enroll", "shop", "--all")

    def passed():
        checks = cluster.dagster.checks()
        return sum(checks.get(("shop", f"orders_{n}", "schema")) == "SUCCEEDED" for n in range(8)) == 8

    def connections():
        others = (
            f"SELECT count(*) FROM pg_stat_activity WHERE datname = '{warehouse}' AND query NOT LIKE 'BEGIN; LOCK%'"
        )
        return postgres.sql(others, cluster.database)[0][0]

    eventually(passed, PATIENCE, "the checks")
    eventually(lambda: {run["status"] for run in cluster.dagster.runs()} <= {"SUCCESS", "CANCELED"}, PATIENCE)
    before = {name: len(cluster.log(name)) for name in WORKERS}

    def parts_begun():
        return {part for name in WORKERS for part in re.findall(r"Probing part \d", cluster.log(name)[before[name] :])}

    with closing(postgres.connect(warehouse)) as locker:
        # Each of the four parts wants a connection and keeps it, and a worker has room for two parts.
        locker.cursor().execute(f"BEGIN; LOCK {', '.join(f'orders_{n}' for n in range(8))}")
        run = cluster.dagster.ask(SCAN)["launchRun"]["run"]["id"]
        eventually(lambda: len(parts_begun()) == 4, 90, "every part")
        eventually(lambda: connections() >= 3, 30, "more connections than one worker would make")
        assert {time.sleep(0.1) or connections() for _ in range(10)} == {3}
    eventually(lambda: status_of(cluster, run) == "SUCCESS", PATIENCE, "the scan")
    assert postgres.sql("SELECT count(DISTINCT batch_id) > 1 FROM monitors", cluster.database) == [(True,)]
    assert passed()
    assert httpx2.get(f"{cluster.console}/api/v1/health").status_code == 200


@pytest.mark.parametrize(
    ("variable", "said"), [("WEIRKEEP_SECRET_KEY", "lacks the secret key"), ("WEIRKEEP_STORAGE", "is not the folder")]
)
def test_a_worker_that_would_see_something_else_is_refused(cluster, tmp_path, variable, said):
    other = Fernet.generate_key().decode() if "KEY" in variable else str(tmp_path)
    environ = os.environ | cluster.variables("first") | {variable: other}
    done = subprocess.run([sys.executable, "-m", "weirkeep", "worker"], env=environ, capture_output=True, text=True)
    assert (done.returncode, said in " ".join(done.stderr.split())) == (2, True), done.stderr


def test_nothing_is_kept_on_a_machine_and_no_password_in_dagster_or_a_log(cluster):
    for machine in ("up", *WORKERS):
        assert not (cluster.folder / machine / ".weirkeep").exists()
        assert not [*(cluster.folder / f"{machine}-home").rglob("*.db")]
        assert REDIS_PASSWORD not in cluster.log(machine)
    shown = cluster.dagster.ask("{ instance { info } }")["instance"]["info"]
    assert "WorkerLauncher" in shown and REDIS_PASSWORD not in shown
    dump = [cluster.postgres.programs / "pg_dump", cluster.environ["WEIRKEEP_DATABASE_URL"]]
    stored = subprocess.run(dump, capture_output=True, text=True, check=True).stdout
    assert "event_logs" in stored and REDIS_PASSWORD not in stored


def test_every_promise_outlasts_the_loss_of_a_worker_and_of_each_server(cluster, outside):
    """`benchmarks.faults` has the faults that take longer."""
    storm = Storm(cluster, outside, tables=1, seconds_down=1)
    storm.errand(is_attended=True)
    storm.weather(blows.WORKER_KILLED)
    storm.weather(blows.REDIS_KILLED)
    storm.watch()
    storm.weather(blows.POSTGRES_CRASHES)
    assert (storm.calm(), len(storm.over)) == ([], 5)
    eventually(lambda: cluster.workers() == list(WORKERS), PATIENCE, "the workers")


def test_a_worker_that_is_asked_to_stop_leaves_at_once(cluster):
    """Last."""
    assert cluster.stop("second") == 0
    assert cluster.workers() == ["first"]
