"""The ways in which people get Weirkeep running."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from apprise.plugins.pagerduty import PAGERDUTY_API_LOOKUP

from tests.support import planted
from tests.support.daemon import running
from tests.support.leak_hunt import Hunt
from tests.support.listening import self_signed
from tests.support.parrot import Parrot
from tests.support.servers import eventually, free_port
from tests.support.shortcuts import duckdb_files

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def demo(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "assets").mkdir()
    (folder / "assets/__init__.py").write_text("raise ImportError('not ours')")
    command, environ = [installed, "demo", "--once", "--json"], os.environ | planted.VARIABLES
    return subprocess.run(command, cwd=folder, env=environ, capture_output=True, text=True)


def test_the_demo_plays_from_a_wheel_beside_a_users_own_assets(demo):
    done = demo
    assert done.returncode == 0, done.stderr
    caught = {(c["table"], c["check"]) for c in json.loads(done.stdout)["checks"] if c["status"] == "fail"}
    assert caught >= {
        ("delivery_payouts", "freshness"),
        ("pos_order_items", "volume"),
        ("pos_orders", "null_rate"),
        ("reservations", "schema"),
    }
    story = json.loads(done.stdout)
    ended = {i["root_ref"].split("/")[-1]: len(i["affected"]) for i in story["incidents"] if i["resolved_at"]}
    assert ended == {"delivery_payouts": 2, "connector:supplier": 0}
    alerts = [(each["event"], each["incident"]["root"]["table"]) for each in story["alerts"]]
    assert alerts == [("incident.opened", "delivery_payouts"), ("incident.resolved", "delivery_payouts")]
    assert "alerts" not in Path(story["project"], "weirkeep.yaml").read_text()
    answer = story["answer"]["result"]
    assert answer["rows"][0][0] > 0
    assert answer["rules_applied"] == ["voids_never_count", "refunds_come_off_sales"]
    assert [warning["incident_id"] for warning in answer["warnings"] if "payouts" in warning["message"]] != []
    report, poll = story["executions"]
    assert [(each["context"], each["status"]) for each in (report, poll)] == [
        ("scheduled", "succeeded"),
        ("monitor", "succeeded"),
    ]
    assert ("Harbourside" in report["reply"], poll["outputs"]["save"]["rows_inserted"]) == (True, 6)
    asked, recalled = story["chat"]
    assert (asked["status"], "Basil" in asked["reply"], "Flour" in asked["reply"]) == ("succeeded", True, False)
    assert (recalled["execution_id"], "1 record with basil" in recalled["reply"]) == (None, True)
    assert len(done.stderr.splitlines()) < 160
    assert "checking again bears it out" in done.stderr
    assert " failed" not in done.stderr.partition("Then things go wrong")[0]


@pytest.fixture
def parrot(monkeypatch):
    """Also in the place of Slack and PagerDuty. No other host is looked up."""
    look_up = socket.getaddrinfo

    def refuse_the_rest(host, *arguments, **options):
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    with Parrot({"access_token": planted.SECRETS["access"], "refresh_token": planted.SECRETS["refresh"]}) as server:
        monkeypatch.setattr(socket, "getaddrinfo", refuse_the_rest)
        monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_url", server.url)
        monkeypatch.setitem(PAGERDUTY_API_LOOKUP, "us", f"{server.url}/pagerduty")
        yield server


def test_no_planted_secret_is_shown_or_stored(demo, parrot, cli, postgres, monkeypatch, caplog, capsys, tmp_path):
    root = Path(json.loads(demo.stdout)["project"])
    changes = {"WEIRKEEP_PROJECT": str(root), "WEIRKEEP_EMBEDDINGS": "on", "no_proxy": "*"}
    changes["REQUESTS_CA_BUNDLE"] = str(certificate := tmp_path / "tls.pem")
    for name, value in (planted.VARIABLES | changes).items():
        monkeypatch.setenv(name, value)
    # A worker logs from INFO up.
    caplog.set_level("INFO"), caplog.set_level("DEBUG", "weirkeep"), caplog.set_level("CRITICAL", "mail.log")
    caplog.handler.setLevel("DEBUG")
    # The demo's supplier is gone, and its port may be anyone's by now.
    (root / "connectors/supplier.yaml").unlink()
    hunt = Hunt(root, cli, monkeypatch, postgres)
    with parrot.mail_server() as mail_port, parrot.other_servers(self_signed(certificate)) as hosts:
        for name, text in planted.files(parrot.host, mail_port, **hosts).items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text)
        hunt.store_secrets()
        assert (hunt.call_everything(), hunt.sync_neo4j()) == (None, "")
        parrot.status = 401
        hunt.other_deployments()
        assert "refused the sign-in" in hunt.sync_neo4j()
        # The driver has an error of its own for a wrong password. For any other, the server's words are passed on.
        parrot.bolt_refusal = "Neo.ClientError.Security.AuthenticationRateLimit"
        assert (hunt.call_everything(), "Not ***" in hunt.sync_neo4j()) == ("It answered 401 Unauthorized.", True)
        hunt.run_in_dagster()
        hunt.keep("Dagster's output", "".join(capsys.readouterr()))
        hunt.look_everywhere()
    assert {kind for kind, _ in planted.leaks({"": " ".join(parrot.heard)}, planted.CORES)} >= set(planted.SENT)
    sent = {"prompts and alerts": " ".join(parrot.bodies), "the demo": demo.stdout + demo.stderr, "logs": caplog.text}
    assert planted.leaks(hunt.shown | hunt.files() | sent, planted.CORES | hunt.issued) == {}


def test_plain_dagster_dev_works_in_a_checkout(cli, duck):
    duck.sql("CREATE TABLE fct_late AS SELECT 1 AS id, now() - INTERVAL 3 DAY AS created_at")
    assert cli("connect", "wh", duck.url).status == cli("enroll", "wh", "--all").status == 0
    cli("backfill", "wh")
    duckdb_files.release()
    port = free_port()
    with running(
        [Path(sys.executable).with_name("dagster"), "dev", "--port", port], port, cwd=ROOT, env=os.environ
    ) as dev:
        assert eventually(lambda: dev.checks().get(("wh", "fct_late", "freshness")) == "FAILED", 240, "the check")
