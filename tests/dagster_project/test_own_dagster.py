"""Weirkeep's locations beside a team's own, in one real workspace and instance."""

import asyncio
import json
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import dagster as dg
import psutil
import pytest
import yaml
from dagster._core.definitions.automation_tick_evaluation_context import build_run_requests_with_backfill_policies
from dagster._core.definitions.events import AssetKeyPartitionKey
from dagster._core.execution.submit_asset_runs import get_job_execution_data_from_run_request
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import InProcessWorkspaceLoadTarget
from dagster_graphql.test.utils import execute_dagster_graphql

from platform_defs import table_catalog
from resources.webserver import serves_only_the_daemon
from tests.support.lineage import build_dbt_shop
from tests.support.model_server import ModelServer, Response
from tests.support.servers import free_port
from weirkeep.app.asset_keys import key_mapping
from weirkeep.app.doctor.webserver import health, mapped_assets
from weirkeep.app.links import Links
from weirkeep.app.webserver import Webserver
from weirkeep.core.errors import UnavailableError
from weirkeep.core.refs import Ref, TableName
from weirkeep.store.tables import monitors

THEIRS = """
import dagster as dg

KEY = ["marts", "spend"]

@dg.asset(key=KEY, description="Theirs.", check_specs=[dg.AssetCheckSpec("schema", asset=KEY)])
def spend():
    return dg.MaterializeResult(check_results=[dg.AssetCheckResult(passed=True)])

@dg.asset
def incidents(): ...

PARTS = dg.StaticPartitionsDefinition(["a"])

@dg.asset(partitions_def=PARTS, backfill_policy=dg.BackfillPolicy.single_run())
def scores() -> None: ...

@dg.asset(partitions_def=PARTS)
def countries() -> None: ...

orders = dg.AssetSpec(["raw", "orders"], description="Theirs.")
defs = dg.Definitions(assets=[spend, incidents, scores, countries, orders])
"""
NODES = """{ assetNodes { assetKey { path } description repository { location { name } }
    assetObservations(limit: 1) { timestamp } assetChecksOrError { ... on AssetChecks { checks {
    name jobNames canExecuteIndividually
    executionForLatestMaterialization { status evaluation { description } } } } } } }"""


@pytest.fixture
def configure(tmp_path):
    def write(**dagster):
        settings = {"lineage": {"dbt": [{"manifest": "manifest.json"}]}, "dagster": dagster}
        (tmp_path / "weirkeep.yaml").write_text(json.dumps(settings))

    return write


@pytest.fixture
def theirs():
    """Stands where their webserver would, and keeps what it is asked."""
    with ModelServer() as server:
        yield server


@pytest.fixture
def shop(duck, cli, configure, theirs, tmp_path):
    manifest = build_dbt_shop(duck, tmp_path)
    document = json.loads(manifest.read_text())
    document["nodes"]["model.shop.scores"] |= {"name": "score", "version": 2}
    document["sources"]["source.shop.raw.refunds"]["config"]["meta"] = {"dagster": {"asset_key": ["till", "re-funds"]}}
    manifest.write_text(json.dumps(document))
    duck.sql(
        'CREATE TABLE raw."Stock" (id integer); CREATE TABLE raw."a b" (id integer); CREATE TABLE raw.config (id int)'
    )
    configure(url=theirs.url)
    cli("connect", "wh", duck.url)
    cli("enroll", "wh", "*.*", "--checks", "schema")


@dataclass
class Workspace:
    context: WorkspaceProcessContext

    def ask(self, query, variables=None):
        return execute_dagster_graphql(self.context.create_request_context(), query, variables).data

    def answer(self, sent):
        return Response({"data": self.ask(sent.body["query"], sent.body["variables"])})

    def backfill(self, *keys):
        """Plans each run as the daemon does."""
        context = self.context.create_request_context()
        graph, keys = context.asset_graph, [dg.AssetKey.from_user_string(key) for key in keys]
        wanted = [AssetKeyPartitionKey(key, "a" if graph.get(key).is_partitioned else None) for key in keys]
        for run in build_run_requests_with_backfill_policies(wanted, graph, context.instance):
            context = self.context.create_request_context()
            asyncio.run(get_job_execution_data_from_run_request(graph, run, context.instance, context, {}))

    def asset(self, key):
        return next(node for node in self.ask(NODES)["assetNodes"] if "/".join(node["assetKey"]["path"]) == key)

    def check(self, key="marts/spend", name="weirkeep_schema"):
        [found] = [check for check in self.asset(key)["assetChecksOrError"]["checks"] if check["name"] == name]
        shown = found["executionForLatestMaterialization"]
        return shown and (shown["status"], "before this materialization" in (shown["evaluation"]["description"] or ""))


@pytest.fixture
def workspace(shop, cli, instance, tmp_path, monkeypatch):
    """From the entries that the command prints. Their location's name sorts last, so it wins no tie."""
    monkeypatch.setattr(InProcessCodeLocationOrigin, "is_reload_supported", True)
    monkeypatch.setattr(InProcessCodeLocationOrigin, "reload_location", InProcessCodeLocationOrigin.create_location)
    (tmp_path / "theirs.py").write_text(THEIRS)
    entries = [each["python_module"] for each in yaml.safe_load(cli("dagster", "workspace").out)["load_from"]]
    entries += [{"location_name": "zoo", "python_file": str(tmp_path / "theirs.py"), "executable_path": sys.executable}]
    origins = [
        InProcessCodeLocationOrigin(
            location_name=each.pop("location_name"), loadable_target_origin=LoadableTargetOrigin(**each)
        )
        for each in entries
    ]
    with WorkspaceProcessContext(instance, InProcessWorkspaceLoadTarget(origins)) as context:
        yield Workspace(context)


def test_keys_come_from_the_first_rule_and_then_from_dbt(shop, cli, configure, theirs, deployment):
    def keys():
        table_catalog.build_repository(deployment.project).load_all_definitions()
        listed = cli("dagster", "keys", "--json")
        return {e["table"]: "/".join(e["key"]) for e in listed.json if e["source"] != "weirkeep"}, listed.err

    # What dagster-dbt 0.29 gives for such nodes.
    of_dbt = {"fct_spend": "marts/spend", "scores": "scores", "countries": "countries", "orders": "raw/orders"}
    of_dbt |= {"guest_history": "guest_history", "crm_guests": "raw/guests", "refunds": "till/re-funds"}
    assert keys() == (of_dbt, "")
    rules = [
        {"tables": "main.scores", "key": None},
        {"tables": ["countries", "guest_history"], "key": "both"},
        {"tables": "raw.*", "key": "elsewhere", "connection": "other"},
        {"tables": "raw.*", "key": "shop/{dbt}"},
        {"tables": "raw.*", "key": "{table}", "lowercase": True},
    ]
    configure(url=theirs.url, asset_keys=rules, dbt_keys=False)
    mapped, notes = keys()
    from_sources = {name: f"shop/{of_dbt[name]}" for name in ("orders", "crm_guests", "refunds")}
    assert mapped == {"countries": "both", "guest_history": "both", "Stock": "stock", **from_sources}
    assert [word in notes for word in ("key 'a b'", "key 'config'", "asset_keys[2]", "asset_keys[3]")] == [True] * 3 + [
        False
    ]
    with deployment.project.open() as opened:
        links = Links.of(opened)
        assert links.table_asset(Ref.table("wh", TableName("raw", "Stock"))) == f"{theirs.url}/assets/stock"
        assert links.asset("incidents") == f"{theirs.url}/assets/weirkeep/incidents"
    assert "dagster.url" in cli("up", "--port", free_port(), "--dagster-port", free_port()).err
    configure()
    assert keys() == ({}, "")
    for wrong, advice in (
        ({"asset_keys": rules}, "add its 'url'"),
        ({"url": theirs.url, "asset_keys": [{"tables": "a", "key": "{tabel}"}]}, "{table}"),
    ):
        configure(**wrong)
        assert advice in cli("dagster", "keys").err


def test_checks_show_on_their_assets_and_outlast_materializations(workspace, deployment, duck, instance):
    def materialize():
        instance.report_runless_asset_event(dg.AssetMaterialization(["marts", "spend"]))
        assert workspace.check() is None

    def asked(*sensors):
        return [
            bool(deployment.tick(sensor).run_requests) for sensor in sensors or ("materialized_tables", "due_scans")
        ]

    def age_the_scans():
        with deployment.project.open() as opened, opened.store.write() as transaction:
            earlier = datetime.now(UTC) - timedelta(minutes=6)
            transaction.execute(monitors.update().values(scanned_at=earlier, enrolled_at=earlier))

    deployment.run("scan")
    for key in ("marts/spend", "raw/orders"):
        asset = workspace.asset(key)
        assert (asset["description"], asset["repository"]["location"]["name"]) == ("Theirs.", "zoo")
        assert (asset["assetObservations"], workspace.check(key)) == ([], ("SUCCEEDED", False))
    assert workspace.check(name="schema") is None
    homes = [workspace.asset(key)["repository"]["location"]["name"] for key in ("incidents", "weirkeep/incidents")]
    assert (homes, instance.get_latest_materialization_event(dg.AssetKey("incidents"))) == (["zoo", "weirkeep"], None)
    assert workspace.check("wh/raw/Stock", "schema") == ("SUCCEEDED", False)
    assert asked() == [False, False]

    # Soon after a scan, its verdict stands in, and says so.
    materialize()
    assert asked() == [True, False]
    deployment.run("publish")
    assert (workspace.check(), asked()) == (("SUCCEEDED", True), [False, False])

    # Later, only a new scan will do.
    age_the_scans()
    materialize()
    assert asked() == [False, True]
    deployment.run("scan")
    assert (workspace.check(), asked()) == (("SUCCEEDED", False), [False, False])


def test_their_buttons_do_not_ask_their_location_for_our_checks(workspace, deployment, cli, instance):
    """Materialize sends the checks that are in its job or in none, and Execute those that can run alone."""
    checks = workspace.asset("marts/spend")["assetChecksOrError"]["checks"]
    assert {check["name"]: (check["jobNames"], check["canExecuteIndividually"]) for check in checks} == {
        "schema": (["__ASSET_JOB"], "REQUIRES_MATERIALIZATION"),
        "weirkeep_schema": (["scan_mapped_tables"], "REQUIRES_MATERIALIZATION"),
    }
    # An empty table's volume has no verdict yet.
    cli("table", "set", "wh", "fct_spend", "--checks", "schema,volume")
    job = table_catalog.build_repository(deployment.project).get_job("scan_mapped_tables")
    assert (job.execute_in_process(instance=instance).success, workspace.check()) == (True, ("SUCCEEDED", False))


def test_every_job_runs_under_the_prefix(shop, deployment, instance):
    for job in ("discover", "learn_history", "load_entries", "probe_connectors", "analyze_graph"):
        assert deployment.run(job).success
    assert {key.path[0] for key in instance.all_asset_keys()} == {"weirkeep"}


def test_their_webserver_is_reloaded_and_examined(workspace, deployment, theirs, tmp_path):
    theirs.replies += [workspace.answer] * 4
    deployment.run("reload_table_catalog")
    [request] = theirs.requests
    assert (request.path, request.body["variables"]) == ("/v1/graphql", {"name": "warehouse_tables"})

    webserver = Webserver(theirs.url, 60, "")
    with deployment.project.open() as opened:
        daemon, strays = [*health(webserver, ""), *mapped_assets(webserver, key_mapping(opened))]
    assert (daemon.status, "sensor" in daemon.message) == ("failed", True)
    assert strays.message == "No asset of yours has the key guest_history, raw/guests, till/re-funds."
    with pytest.raises(UnavailableError, match="nowhere did not load"):
        webserver.reload("nowhere")


def test_their_backfills_work_where_the_daemon_shares_the_code_server(workspace, deployment, theirs, cli, configure):
    for key in ("scores", "marts/spend"):
        with pytest.raises(dg.DagsterError, match="weirkeep_schema"):
            workspace.backfill(key)
    theirs.replies += [workspace.answer] * 3
    deployment.tick("changed_backfills")
    assert deployment.tick("changed_enrolment").run_requests
    deployment.run("reload_table_catalog")
    workspace.backfill("scores", "marts/spend", "countries")

    deployment.run("scan")
    shown = [workspace.check(*each) for each in (["countries"], ["raw/orders"], ["wh/main/scores", "schema"])]
    assert shown == [("SUCCEEDED", False)] * 3
    assert "kept off marts/spend, scores," in cli("dagster", "keys").err
    configure(url=theirs.url, spare_backfills=False)
    assert "kept off" not in cli("dagster", "keys").err


def test_a_code_server_of_the_daemons_own_has_no_check_on_their_assets(workspace, deployment, monkeypatch):
    for module in ("platform_defs.table_catalog", "sensors.backfills"):
        monkeypatch.setattr(f"{module}.serves_only_the_daemon", lambda: True)
    deployment.tick("changed_backfills")
    workspace.context.reload_code_location("warehouse_tables")
    workspace.backfill("scores", "marts/spend")
    with deployment.project.open() as opened:
        assert not key_mapping(opened).spared


@pytest.mark.parametrize(("program", "is_its_own"), [("dagster-daemon", True), ("dagster-webserver", False)])
def test_a_code_server_knows_who_started_it(tmp_path, monkeypatch, program, is_its_own):
    (tmp_path / program).write_text("input()")
    with subprocess.Popen([sys.executable, tmp_path / program, "run"], stdin=subprocess.PIPE) as parent:
        monkeypatch.setattr(psutil.Process, "parent", lambda _: psutil.Process(parent.pid))
        assert serves_only_the_daemon() is is_its_own
