"""The real daemon, on databases that were designed elsewhere. The tests share one `up`, until one of them stops it."""

import io
import json
import os
import signal
import sys
from contextlib import redirect_stdout

import dagster as dg
import httpx2
import psutil
import pytest

from tests.support.browser import browser_page, find_chromium
from tests.support.daemon import running, still_alive
from tests.support.receiver import Receiver
from tests.support.servers import eventually, free_port
from weirkeep.cli.main import run as run_command

pytestmark = pytest.mark.slow
PATIENCE = 400
WEIRKEEP = [sys.executable, "-m", "weirkeep"]
PIPELINE = {"warehouse_schemas", "classifications", "monitored_tables", "metric_history", "signals", "findings"}
PIPELINE |= {"lineage", "incidents", "assessments", "proposals"}
MINUTELY = """
schedule: "* * * * *"
steps: [{name: stamp, action: transform_data, data: [{at: "{now}"}], operations: []}]
"""
TRAY = """
monitor_config: {interval: 1h}
steps:
  - {name: look, action: detect_new_files, folder_id: tray, settle_seconds: 0}
  - {name: ask, step_type: approval, prompt: "File {look.count}?"}
  - {name: save, action: save_to_workspace, data: "{look.files}", table_name: filed}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def weirkeep(folder):
    def command(*arguments):
        """In this process, which spares each a second of imports."""
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as out:
            patch.chdir(folder)
            run_command([*map(str, arguments), "--json"])
        return json.loads(out.getvalue())

    return command


@pytest.fixture(scope="module")
def bench(postgres):
    database = postgres.new_database()
    postgres.run("pgbench", "--initialize", "--quiet", postgres.url(database))
    postgres.run("pgbench", "--transactions", 50, postgres.url(database))
    return database


@pytest.fixture(scope="module")
def dagster_storage(postgres):
    url = postgres.url(postgres.new_database())
    storage = {"postgres": {"postgres_url": url.replace("postgresql:", "postgresql+psycopg2:")}}
    with dg.instance_for_test({"storage": storage}) as instance:
        dg.materialize([dg.asset(name="one")(lambda: 1)], instance=instance)
    return url


@pytest.fixture(scope="module")
def console():
    return f"http://127.0.0.1:{free_port()}"


def start_up(folder, console, program=WEIRKEEP, **options):
    """SIGINT is ignored, as it is under `&` in a script."""
    port = free_port()
    ignoring = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)}
    command = [*program, "up", "--port", console.rpartition(":")[2], "--dagster-port", port]
    return running(command, port, cwd=folder, **ignoring, **options)


@pytest.fixture(scope="module")
def up(folder, weirkeep, postgres, bench, dagster_storage, console):
    """Everything but the schedule, which has to wait for a whole minute, is added after the start."""
    for name, text in {"playbooks/minutely.yaml": MINUTELY, "tray/bill.txt": "Due."}.items():
        (folder / name).parent.mkdir()
        (folder / name).write_text(text)
    with start_up(folder, console) as dagster:
        eventually(lambda: dagster.ask("{ version }"), PATIENCE, "the UI")
        for name, url in (("bench", postgres.url(bench)), ("storage", dagster_storage)):
            weirkeep("connect", name, url)
            weirkeep("enroll", name, "--all")
        (folder / "playbooks/in-tray.yaml").write_text(TRAY)
        yield dagster


def test_a_schedule_runs_and_so_does_a_monitor_that_was_added_since_the_start(up, weirkeep):
    """First, so that the schedule is stopped after one run."""
    tick = eventually(lambda: up.playbook_runs("minutely"), PATIENCE, "the schedule")[0]
    location = {"repositoryLocationName": "playbooks", "repositoryName": "__repository__"}
    find = "query($which: ScheduleSelector!) { scheduleOrError(scheduleSelector: $which) { ... on Schedule { id } } }"
    schedule = up.ask(find, which=location | {"scheduleName": "minutely"})["scheduleOrError"]["id"]
    up.ask("mutation($id: String!) { stopRunningSchedule(id: $id) { __typename } }", id=schedule)
    stamped = weirkeep("execution", "show", tick["weirkeep/execution"])["outputs"]["stamp"]["results"]
    assert stamped == [{"at": tick["weirkeep/tick"]}]
    [poll] = eventually(lambda: up.playbook_runs("in_tray"), PATIENCE, "the monitor")
    assert (poll["dagster/sensor_name"], poll["weirkeep/status"]) == ("in_tray", "waiting")


def test_it_learns_and_scans_with_nobody_touching_it(up, weirkeep):
    wanted = [("bench", "pgbench_history", "freshness"), ("storage", "runs", "freshness")]
    eventually(lambda: all(up.checks().get(key) == "SUCCEEDED" for key in wanted), PATIENCE, "the first scans")
    eventually(lambda: up.materialized() >= PIPELINE, PATIENCE, "the assets")
    checks = weirkeep("status")["checks"]
    assert {check["status"] for check in checks} == {"pass", "learning"}
    assert {check["details"].get("row_count") for check in checks if check["table"] == "pgbench_accounts"} >= {100_000}


def test_a_scan_from_the_command_line_shows_in_the_browser(up, weirkeep, postgres, bench):
    chromium = find_chromium()
    postgres.sql("ALTER TABLE pgbench_tellers DROP COLUMN filler", bench)
    weirkeep("scan", "bench")
    eventually(lambda: up.checks().get(("bench", "pgbench_tellers", "schema")) == "FAILED", PATIENCE, "the check")
    with browser_page(chromium) as page:
        page.goto(f"http://127.0.0.1:{up.port}/assets/bench/public/pgbench_tellers?view=checks&checkDetail=schema")
        assert "weirkeep accept bench" in page.get_by_text("column filler was dropped").first.inner_text()


def test_the_daemon_alerts_and_applies_what_policy_approves(up, weirkeep, folder, postgres, bench):
    def override_targets():
        return [override["proposal"]["target"]["table"] for override in weirkeep("overrides")]

    def alerted_roots():
        return [incident["root"]["table"] for incident in receiver.incidents]

    with Receiver() as receiver:
        policy = {"auto_apply": [{"kind": "accept_baseline", "min_confidence": 0.9}]}
        (folder / "draft").write_text(json.dumps({"alerts": [{"webhook": receiver.url}], "policy": policy}))
        (folder / "draft").rename(folder / "weirkeep.yaml")
        postgres.sql("ALTER TABLE pgbench_branches ADD COLUMN extra int; TRUNCATE pgbench_accounts", bench)
        # A changed table is due at once.
        weirkeep("table", "set", "bench", "pgbench_branches", "pgbench_accounts", "--every", 30)
        assert eventually(override_targets, PATIENCE, "the override") == ["pgbench_branches"]
        eventually(lambda: "pgbench_accounts" in alerted_roots(), PATIENCE, "the alert")
        assert "pgbench_branches" not in alerted_roots()
        (folder / "weirkeep.yaml").unlink()


def test_the_api_asks_for_a_run_and_the_two_link_to_each_other(up, weirkeep, console):
    token = {"Authorization": f"Bearer {weirkeep('token', 'create', 'admin')['token']}"}
    with httpx2.Client(base_url=console, headers=token, trust_env=False, timeout=60) as api:
        asked = api.post("/api/v1/connections/bench/backfill", json={"days": 3, "tables": ["pgbench_history"]})
        eventually(lambda: api.get(asked.headers["location"]).json()["ended_at"], PATIENCE, "the run")
        run = api.get(asked.headers["location"]).json()
    assert run["status"] == "succeeded"
    assert run["dagster_url"] == f"http://127.0.0.1:{up.port}/runs/{run['dagster_run_id']}"
    config = up.ask(
        "query($id: ID!) { runOrError(runId: $id) { ... on Run { runConfigYaml } } }", id=run["dagster_run_id"]
    )
    assert "pgbench_history" in config["runOrError"]["runConfigYaml"]
    metadata = up.ask("{ assetNodes { metadataEntries { ... on UrlMetadataEntry { url } } } }")
    assert f"{console}/connections/bench/table?name=public.pgbench_history" in json.dumps(metadata)


def test_a_backfill_runs_across_connections(up):
    launch = """mutation($params: LaunchBackfillParams!) {
        launchPartitionBackfill(backfillParams: $params) { ... on LaunchBackfillSuccess { backfillId } } }"""
    status = "query($id: String!) { partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } } }"
    assets = [{"path": [name]} for name in sorted(PIPELINE - {"metric_history"})]
    launched = up.ask(launch, params={"assetSelection": assets, "partitionNames": ["bench", "storage"]})
    backfill = launched["launchPartitionBackfill"]["backfillId"]

    def succeeded():
        return [
            r
            for r in up.runs()
            if {"key": "dagster/backfill", "value": backfill} in r["tags"] and r["status"] == "SUCCESS"
        ]

    eventually(lambda: up.ask(status, id=backfill)["partitionBackfillOrError"]["status"] != "REQUESTED", PATIENCE)
    assert up.ask(status, id=backfill)["partitionBackfillOrError"]["status"] == "COMPLETED_SUCCESS"
    assert len(succeeded()) >= 2


def test_the_doctor_finds_the_daemon_healthy(up, weirkeep):
    daemon = [(each["status"], each["message"]) for each in weirkeep("doctor")["results"] if each["check"] == "daemon"]
    assert daemon == [("ok", f"Dagster at http://127.0.0.1:{up.port} answers, and its daemon is healthy.")]


def test_it_listens_on_loopback_only_and_runs_once(up, weirkeep):
    listening = set()
    for process in still_alive(up.descendants()):
        try:
            listening |= {link.laddr.ip for link in process.net_connections("tcp") if link.status == "LISTEN"}
        except psutil.NoSuchProcess:
            continue
    assert listening == {"127.0.0.1"}
    assert "already" in weirkeep("up", "--dagster-port", free_port())["error"]


def test_no_run_failed_and_no_process_is_left(up):
    assert [run for run in up.runs() if run["status"] == "FAILURE"] == []
    started = up.descendants()
    os.kill(up.process.pid, signal.SIGTERM)
    assert up.process.wait(60) == 0
    assert len(started) > 4
    assert still_alive(started) == []


def test_a_gate_outlives_a_restart_from_a_wheel_and_a_kill_leaves_no_process(
    up, weirkeep, folder, console, installed, monkeypatch
):
    assert up.process.poll() is not None
    [gate] = [proposal["id"] for proposal in weirkeep("inbox") if proposal["kind"] == "playbook_gate"]
    # As if the process that approves ended right after its decision.
    monkeypatch.setattr("weirkeep.app.playbooks.scope.carry_on", lambda *_: None)
    weirkeep("approve", gate)
    in_container = os.environ | {"WEIRKEEP_LOGS__FORMAT": "json", "WEIRKEEP_LOGS__DAGSTER_TO_STDERR": "true"}
    with (
        (folder / "output").open("w") as output,
        start_up(folder, console, [installed], env=in_container, stdout=output, stderr=output) as again,
    ):
        [resumed] = eventually(lambda: again.playbook_runs("in_tray")[1:], PATIENCE, "the second run")
        for path in ("/sign-in", "/static/base.css"):
            assert httpx2.get(console + path, trust_env=False, timeout=60).status_code == 200
        started = again.descendants()
        again.process.kill()
        eventually(lambda: not still_alive(started), 60, "the processes to end")
    execution = weirkeep("execution", "show", resumed["weirkeep/execution"])
    assert (resumed["weirkeep/purpose"], execution["status"]) == ("resume", "succeeded")
    assert (execution["steps"][0]["attempts"], execution["outputs"]["save"]["rows_inserted"]) == (1, 1)
    logged = [json.loads(line) for line in (folder / "output").read_text().splitlines()]
    assert {entry["logger"].split(".")[0] for entry in logged} >= {"weirkeep", "dagster", "dagster-webserver"}
    events = " ".join(entry["event"] for entry in logged)
    assert ("RUN_SUCCESS" in events, "/sign-in/link" in events) == (True, False)
