"""The REST API, as a program uses it."""

import json
import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.receiver import Receiver
from tests.support.served import break_shop, fill_shop, served
from tests.support.servers import free_port
from weirkeep.app.project import Project

SAME_AS = {
    "/connections": "connection list",
    "/tables": "table list",
    "/incidents": "incidents",
    "/incidents/inc_1": "incident show inc_1",
    "/inbox": "inbox",
    "/assessments?limit=20": "assessments",
    "/audit?limit=50": "audit",
    "/overrides": "overrides",
    "/alerts": "alerts list",
    "/users": "user list",
    "/tokens": "token list",
    "/connections/1/history?table=orders": "history orders",
    "/connections/1/history?table=orders&metric=freshness": "history orders --metric freshness",
    "/connections/wh/lineage/downstream?table=orders": "lineage downstream wh orders",
    "/connections/wh/lineage/upstream?table=stg_orders&column=id": "lineage upstream wh stg_orders id",
    "/connections/wh/lineage/impact?table=orders&column=amount": "lineage impact wh orders amount",
}


def test_a_route_gives_the_json_of_its_command(shared, cli, monkeypatch):
    monkeypatch.setattr(Project, "here", lambda reporter: Project(shared.project.root, {}, shared.project.clock))
    api = shared.api()
    for path, command in SAME_AS.items():
        assert api.get(path).json() == cli(*command.split(), "--json").json, path
    assert api.get("/checks").json() == cli("status", "--json").json["checks"]
    sql = "CREATE VIEW v AS SELECT a + 1 AS b FROM t WHERE c"
    assert api.post("/lineage/parse", json={"sql": sql}).json() == cli("lineage", "parse", sql, "--json").json


def test_lists_are_filtered_and_paged(shared):
    api = shared.api()
    for path in ("/tables", "/checks", "/findings", "/signals", "/incidents", "/assessments"):
        whole, part = api.get(path).json(), api.get(path, params={"limit": 1, "offset": 1})
        assert (part.json(), int(part.headers["x-total-count"])) == (whole[1:2], len(whole))
    stale = api.get("/checks", params={"status": "fail", "check": "freshness", "table": "main.*orders"}).json()
    assert [check["table"] for check in stale] == ["orders", "stg_orders"]
    spells = api.get("/findings", params={"table": "orders", "check": "freshness", "all": True}).json()
    assert [(spell["status"], bool(spell["ended_at"])) for spell in spells] == [("fail", False), ("pass", True)]
    assert {each["column"] for each in api.get("/findings", params={"table": "main.<script>*"}).json()} > {None}
    assert [entry["action"] for entry in api.get("/audit", params={"about": "prop_1"}).json()] == ["proposal.proposed"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "field"),
    [
        ("POST", "/connections", {"name": "x"}, 422, "url"),
        ("POST", "/connections", {"name": "a b", "url": "sqlite:///x"}, 422, "name"),
        ("POST", "/connections", {"name": "1", "url": "sqlite:///x"}, 422, "name"),
        ("POST", "/tokens", {"user": "nobody"}, 404, "user"),
        ("POST", "/connections", {"name": "wh", "url": "sqlite:///x"}, 409, "name"),
        ("POST", "/connections", {"name": "x", "url": "sqlite:///no/such/file"}, 422, "url"),
        ("POST", "/connections", {"name": "x", "url": "sqlite:///x", "timezone": "Mars"}, 422, "timezone"),
        ("POST", "/connections", {"name": "x", "url": "sqlite:///x", "nme": 1}, 422, "nme"),
        ("POST", "/connections", b'{"name": ', 422, "body"),
        ("POST", "/connections", b"[" * 100_000, 400, "body"),
        ("POST", "/connections", b" " * 2_000_001, 413, "body"),
        ("POST", "/connections/7/scan", {}, 404, "id"),
        ("POST", "/connections/1/scan", {"tables": ["nope"]}, 404, "tables"),
        ("POST", "/connections/1/discover/confirm", {"table_selections": [{}]}, 422, "table_selections[0].schema_name"),
        ("PATCH", "/connections/1/tables", {"tables": ["orders"], "sla_minutes": 0}, 422, "sla_minutes"),
        ("PATCH", "/connections/1/tables", {"tables": ["orders"], "timestamp_column": "x"}, 404, "timestamp_column"),
        ("POST", "/incidents/inc_1/notes", {"text": "a\0"}, 422, "text"),
        ("POST", "/incidents/inc_1/notes", b'{"text": "\\ud800"}', 422, "text"),
        ("POST", "/incidents/inc_1/notes", b'{"text": "a", "trust": NaN}', 422, "trust"),
        ("POST", "/signals", {"connection": "no", "origin": "x", "text": "x"}, 404, "connection"),
        ("GET", "/incidents/inc_99", None, 404, "id"),
        ("GET", "/incidents?severty=high", None, 422, "severty"),
        ("GET", "/incidents?limit=0", None, 422, "limit"),
        ("GET", "/audit?action=%00", None, 422, "action"),
        ("GET", "/connections/1/history?table=nope", None, 404, "table"),
        ("GET", "/connections/1/lineage/impact?table=orders&column=nope", None, 404, "column"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_names_its_field(shared, method, path, body, status, field):
    content = body if isinstance(body, bytes) or body is None else json.dumps(body)
    reply = shared.api().request(method, path, content=content, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json().keys()) == (status, {"error", "code", "fields"})
    assert reply.json()["fields"][0]["field"] == field


def test_a_body_of_unstated_length_is_cut_off_too(shared):
    assert shared.api().post("/signals", content=iter([b" " * 1_000_001] * 2)).status_code == 413


def test_no_answer_holds_a_password(shared):
    url = f"postgresql://reader:hunter2-secret@127.0.0.1:{free_port()}/shop"
    replies = [shared.api().post("/connections", json={"name": name, "url": url}) for name in ("down", 5)]
    assert [(reply.status_code, "hunter2" in reply.text) for reply in replies] == [(422, False)] * 2


def test_confirming_keeps_a_persons_sla_and_learns_a_suggested_one(site, lite, clock):
    fill_shop(lite, clock)
    api = site.api()
    report = api.post("/connections", json={"name": "wh", "url": lite.url}).json()
    suggested = {proposal["table_name"]: proposal["suggested_sla_minutes"] for proposal in report["proposals"]}

    def confirm(**slas):
        chosen = [{"schema_name": "main", "table_name": t, "freshness_sla_minutes": sla} for t, sla in slas.items()]
        return api.post("/connections/1/discover/confirm", json={"table_selections": chosen}).status_code

    assert (confirm(orders=5, missing=5), confirm(**{"*": 5}), api.get("/tables").json()) == (404, 404, [])
    assert len(api.get("/connections/1/deltas").json()) == 4
    assert confirm(orders=95, stg_orders=suggested["stg_orders"]) == confirm(orders=None) == 200
    assert {t["table"]: t["sla_minutes"] for t in api.get("/tables").json()} == {"orders": 95, "stg_orders": None}
    assert api.get("/connections/1/deltas").json() == []

    lite.sql("DROP VIEW stg_orders; CREATE TABLE fct_new (id integer, updated_at timestamp)")
    assert api.get("/connections/1/deltas").json() == []
    found = api.post("/connections/1/deltas").json()
    assert [(delta["action"], delta["table_name"]) for delta in found] == [
        ("new", "fct_new"),
        ("dropped", "stg_orders"),
    ]
    api.post("/connections/1/dismiss", json={"tables": ["fct_new"]})
    assert api.get("/connections/1/deltas").json() == found[1:]


def test_an_incident_is_answered_and_a_proposal_decided_in_the_callers_name(broken):
    api = broken.api("editor")
    assert api.post("/incidents/inc_1/acknowledge").json()["acknowledged_by"] == "editor"
    assert api.post("/incidents/inc_1/assign", json={"assignee": "viewer"}).json()["assignee"] == "viewer"
    api.post("/incidents/inc_1/snooze", json={"minutes": 60})
    assert [(i["id"], i["muted_by"]) for i in api.get("/incidents?assignee=viewer").json()] == [("inc_1", "snooze")]
    api.post("/signals", json={"connection": "wh", "table": "orders", "origin": "airflow", "text": "It failed."})
    assert [posted["message"] for posted in api.get("/incidents/inc_1").json()["posted"]] == ["It failed."]

    assert api.post("/proposals/prop_1/approve", json={"hash": "other"}).status_code == 409
    approved = api.post("/proposals/prop_1/approve", json={"hash": api.get("/inbox").json()[0]["hash"]}).json()
    assert (approved["status"], approved["decided_by"]) == ("verified", "editor")
    assert api.post("/proposals/prop_1/reject").status_code == 409
    assert api.post("/overrides/ovr_1/revert").json()["ended_at"]
    assert api.post("/connections/1/accept", json={"tables": ["dim_guests"]}).json()["accepted"][0]["changes"]

    marked = api.post("/connections/1/marks", json={"table": "orders", "verdict": "expected", "check": "freshness"})
    assert {check["check"]: check["status"] for check in marked.json()["checks"]}["freshness"] == "pass"
    assert api.post("/assessments").json()["scope"] == "estate"


def test_a_backfill_waits_for_dagster(broken):
    api = broken.api()
    asked = api.post("/connections/1/backfill", json={"days": 10})
    assert (asked.status_code, asked.headers["location"]) == (202, "/api/v1/runs/run_1")
    assert api.post("/connections/1/backfill", json={"days": 10}).json() == api.get("/runs/run_1").json()
    assert (asked.json()["status"], "weirkeep up" in asked.json()["message"]) == ("queued", True)


def test_events_come_from_whichever_process(broken, lite, tmp_path, clock):
    lite.sql("CREATE TABLE fct_new (id integer, updated_at timestamp)")
    script = f"""
import datetime, pathlib
from weirkeep.app.project import Project
from weirkeep.cli.main import run
Project.here = lambda reporter: Project(pathlib.Path(), clock=lambda: {clock.now!r})
for command in ("deltas wh", "incident ack 1", "reject 1"):
    run(command.split())"""
    with broken.socket("/api/v1/events", Authorization=f"Bearer {broken.token('viewer')}") as socket:
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
        events = [json.loads(socket.recv(20)) for _ in range(3)]
    assert [event["event"] for event in events] == ["discovery.update", "incident.acknowledged", "inbox.rejected"]
    assert events[0]["details"] == {"connection_id": 1, "connection": "wh", "new": 1, "dropped": 0}
    resuming = f"/api/v1/events?after={events[0]['position']}"
    with broken.socket(resuming, Authorization=f"Bearer {broken.token('viewer')}") as socket:
        assert json.loads(socket.recv(20)) == events[1]


def test_prometheus_reads_the_metrics(shared):
    api = shared.api("viewer")
    api.get("/incidents/inc_1")
    families = text_string_to_metric_families(api.get(f"{shared.url}/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert samples["weirkeep_tables", "wh", "fail"] == 4
    assert samples["weirkeep_tables", "wh", "error"] == 0
    assert sum(value for key, value in samples.items() if key[0] == "weirkeep_incidents_open") == 2
    assert samples["weirkeep_proposals_waiting",] == 1
    assert samples["weirkeep_http_request_seconds_count", "GET", "/api/v1/incidents/{id}", "200"] >= 1


def test_alerts_link_to_the_incident(watcher_with, lite, clock):
    with Receiver() as receiver:
        watcher = watcher_with(f"alerts: [{{webhook: '{receiver.url}'}}]")
        with served(watcher.project) as site:
            break_shop(site, watcher, lite, clock)
            assert receiver.incidents[0]["url"] == f"{site.url}/incidents/inc_1"
            assert (
                site.client().get(receiver.incidents[0]["url"]).headers["location"] == "/sign-in?next=/incidents/inc_1"
            )
