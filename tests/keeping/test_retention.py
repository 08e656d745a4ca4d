import sqlite3
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from tests.support.frozen import ROOT, all_releases, contents, desk_at, mute
from tests.support.watching import START
from weirkeep.app import connections, inbox, incidents
from weirkeep.app.keeping.restore import restore
from weirkeep.app.outputs.places import workspace_path
from weirkeep.app.project import Project
from weirkeep.app.response.pipeline import scan_and_respond
from weirkeep.app.retention import decisions, sweep
from weirkeep.app.retention.pruning import keep_pruning, prune, prune_if_due
from weirkeep.app.supervisor import only_daemon
from weirkeep.core.actors import COMMAND_LINE as CLI
from weirkeep.core.errors import UnavailableError
from weirkeep.store import tables
from weirkeep.store.statements import upsert
from weirkeep.store.tables import audit_log, graph, metadata, proposals
from weirkeep.store.tables.chat import chat_turns, journal_entries
from weirkeep.store.tables.executions import executions
from weirkeep.store.tables.outputs import output_files
from weirkeep.store.tables.runs import RETENTION, chores
from weirkeep.warehouse.address import Address

# The frozen project's executions.
CHATTED, REPORT, POLL, WAITING = 1, 2, 3, 4


def column(project, table, name="id"):
    return sorted(row[name] for row in contents(project.store)[table])


def change(project, table, values, **only):
    with project.store.write() as transaction:
        assert transaction.execute(table.update().filter_by(**only).values(values)).rowcount


def add(project, table, **values):
    """A copy of its first row."""
    with project.store.write() as transaction:
        first = transaction.execute(table.select().order_by(*table.primary_key)).first()._asdict()
        transaction.execute(table.insert().values(first | values))


def later(project, days):
    project.clock.advance(days=days)
    return prune(project, CLI)


def workspace_keys(project):
    with closing(sqlite3.connect(workspace_path(project, "project"))) as database:
        return database.execute("SELECT count(*) FROM _weirkeep_writes").fetchone()[0]


def test_every_table_has_one_decision():
    """A new table needs a rule, or a reason for having none, in app/retention/decisions.py."""
    decided = [name for names in (*decisions.RULES.values(), *decisions.KEPT.values()) for name in names]
    assert sorted(decided) == sorted(metadata.tables)


def test_nothing_goes_before_its_time_or_in_a_dry_run(shop):
    before = contents(shop.project.store)
    assert later(shop.project, 6) == {}
    shop.project.clock.advance(days=4000)
    expected = prune(shop.project, CLI, dry_run=True)
    assert (contents(shop.project.store), workspace_keys(shop.project)) == (before, 2)
    assert prune(shop.project, CLI) == expected != {}


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_in_the_end_only_what_is_needed_is_left(engine, tmp_path, request, monkeypatch):
    environ = {"WEIRKEEP_DATABASE_URL": request.getfixturevalue("empty_database")} if engine == "postgresql" else {}
    monkeypatch.setattr(sweep, "_KEYS_AT_A_TIME", 3)
    with desk_at(tmp_path, **environ).project as project:
        restore(project, CLI, all_releases()[-1] / "backup.zip", with_dagster=False)
        mute(tmp_path)
        [incident] = incidents.list_incidents(project, CLI, refresh=False)
        project.clock.advance(days=4000)
        shown, before = repr(incidents.show_incident(project, CLI, incident.id, refresh=False)), contents(project.store)
        prune(project, CLI)
        after = contents(project.store)
        assert [
            name for names in decisions.KEPT.values() for name in names if after.get(name) != before.get(name)
        ] == []
        assert repr(incidents.show_incident(project, CLI, incident.id, refresh=False)) == shown
        assert [row["id"] for row in after["incidents"]] == [incident.number]
        assert [row["id"] for row in after["executions"]] == [POLL, WAITING]
        assert after["findings"] == [row for row in before["findings"] if not row["ended_at"]]
        assert {row["batch_id"] for row in after["signals"] if row["scope"] == "connection:wh"} == {
            after["monitors"][0]["batch_id"],
            "posted",
        }
        assert len(after["overrides"]) == 1
        emptied = ("chat_turns", "conversations", "journal_entries", "journal_remarks", "metric_history", "file_moves")
        assert [name for name in (*emptied, "output_writes") if after[name]] == []
        assert after["alert_outbox"] == [row for row in before["alert_outbox"] if row["state"] == "waiting"] != []
        old = {row["subject"].partition(":")[0] for row in after["audit_log"] if row["at"].year == START.year}
        assert old == {"incident", "proposal"}

        for statement in (audit_log.delete().filter_by(action="audit.trimmed"), audit_log.update().values(actor="")):
            with pytest.raises(sa.exc.IntegrityError, match="append-only"), project.store.write() as transaction:
                transaction.execute(statement)


def test_each_kind_goes_at_its_own_setting(shop):
    project = shop.project
    shop.configure("retention: {executions_days: 20, findings_days: 40}\n")
    change(project, tables.run_requests, {"ended_at": START})
    change(project, executions, {"status": "cancelled", "ended_at": START}, id=WAITING)
    change(project, tables.overrides, {"ended_at": START})
    add(project, graph.loads, id=2), add(project, graph.loads, id=3)
    timeline, day = {}, 0
    for until in (8, 21, 41, 91, 181, 366, 401):
        timeline[until], day = set(later(project, until - day)) - {"leases"}, until
    assert timeline == {
        8: {"signals", "alert_outbox"},
        21: {"executions", "run_requests", "output_writes", "file_moves", "workspace_writes"},
        41: {"findings"},
        91: {"chat_turns", "conversations", "journal_entries", "journal_remarks", "executions", "notifications"},
        181: {"incidents", "assessments", "proposals"},
        366: {"audit_log", "team_activity", "graph_loads"},
        401: {"metric_history", "audit_log"},
    }
    assert column(project, "graph_loads") == [1, 3]
    with project.store.read() as transaction:
        assert transaction.scalars(sa.select(tables.leases.c.name)).all() == ["retention"]


NEEDS = {
    "it answers an open incident": lambda project: change(
        project,
        executions,
        {"context": "incident", "trigger_key": f"a on b on {open_incident(project).id}/0"},
        id=REPORT,
    ),
    "what it called still waits": lambda project: change(project, executions, {"parent_id": REPORT}, id=WAITING),
    "its caller still waits": lambda project: change(project, executions, {"parent_id": WAITING}, id=REPORT),
    "a chat shows it": lambda project: change(project, chat_turns, {"execution_id": REPORT}),
    "a journal tells of it": lambda project: change(project, journal_entries, {"execution_id": REPORT}),
    "another asked for its download": lambda project: (
        change(project, executions, {"invoker": "user:bob"}, id=REPORT),
        change(project, output_files, {"place": "downloads"}),
    ),
}


def open_incident(project):
    return incidents.list_incidents(project, CLI, refresh=False)[0]


@pytest.mark.parametrize("why", NEEDS)
def test_an_old_execution_stays_with_its_keys_if(why, shop):
    NEEDS[why](shop.project)
    later(shop.project, 31)
    assert REPORT in column(shop.project, "executions")
    assert (len(column(shop.project, "output_writes", "key")), len(column(shop.project, "file_moves", "key"))) == (2, 1)


def test_a_family_goes_together(shop):
    add(shop.project, executions, id=5, parent_id=REPORT), add(shop.project, executions, id=6, parent_id=5)
    assert later(shop.project, 31)["executions"] == 3


def test_a_poll_that_is_undone_keeps_the_keys_of_its_writes(shop):
    project = shop.project
    change(project, executions, {"status": "cancelled", "created_at": START, "ended_at": START}, id=WAITING)
    change(project, executions, {"status": "failed"}, id=POLL)
    assert {"workspace_writes", "notifications", "team_activity"}.isdisjoint(later(project, 4000))
    change(project, executions, {"status": "succeeded"}, id=POLL)
    assert {"workspace_writes", "notifications", "team_activity"} <= set(prune(project, CLI))
    assert workspace_keys(project) == 0


def test_what_an_open_incident_cites_stays_until_it_is_over(shop):
    project = shop.project
    [cited], first = (
        {member.evidence for member in open_incident(project).active},
        contents(project.store)["signals"][0],
    )
    change(project, tables.findings, {"ended_at": START, "source_ids": [first["id"]]}, id=int(cited[5:]))
    later(project, 4000)
    assert (int(cited[5:]) in column(project, "findings"), first["id"] in column(project, "signals")) == (True, True)
    change(project, tables.incidents, {"resolved_at": START})
    change(project, proposals, {"status": "expired"})
    assert "incidents" not in prune(project, CLI), "Its recovery has yet to be announced."
    change(project, tables.incidents, {"announced": None})
    assert {"incidents", "audit_log"} <= set(prune(project, CLI))
    assert (int(cited[5:]) in column(project, "findings"), first["id"] in column(project, "signals")) == (False, False)


def test_a_refusal_stays_and_so_does_the_gate_of_an_execution_that_does(shop):
    project = shop.project
    for proposal in shop.gates:
        inbox.reject(project, CLI, proposal.id)
    change(project, executions, {"parent_id": POLL}, id=WAITING)
    assert "proposals" not in later(project, 4000)
    change(project, executions, {"parent_id": None}, id=WAITING)
    assert prune(project, CLI)["proposals"] == 1


def test_scans_alone_bring_it_about_once_a_day_and_never_fail_for_it(shop, monkeypatch):
    project, url = shop.project, shop.project.connection("wh").url.replace(ROOT, str(shop.project.root))
    connections.edit_connection(project, CLI, "wh", Address.parse(url), {})
    project.clock.advance(days=8)
    scan_and_respond(project, CLI, "wh")
    probed = [row for row in contents(project.store)["signals"] if row["batch_id"].startswith("batch")]
    assert project.clock() - max(row["occurred_at"] for row in probed) < timedelta(days=1)
    assert "state.pruned" in column(project, "audit_log", "action")

    def fail(_):
        raise UnavailableError("The disk is full.")

    monkeypatch.setattr(decisions, "RULES", {fail: ()})
    monkeypatch.setattr(project.reporter, "notice", (said := []).append)
    for _ in range(50):
        project.clock.advance(hours=1)
        prune_if_due(project, CLI)
    assert said == ["Old records were not removed. The disk is full."] * 2


def last_pruned(project, days_ago):
    with project.store.write() as transaction:
        upsert(transaction, chores, [{"name": RETENTION, "begun_at": project.clock() - timedelta(days=days_ago)}])


@pytest.fixture
def passes(monkeypatch):
    """The days of audit log that each pass would keep."""
    monkeypatch.setattr(decisions, "RULES", {lambda each: kept.append(each.keep.audit_days): ()})
    return (kept := [])


@pytest.mark.parametrize(("days", "expected"), [(2, []), (4, [365])])
def test_a_command_leaves_it_to_a_running_dagster_for_three_days(tmp_path, passes, days, expected):
    with Project(tmp_path, {}) as project, only_daemon(project):
        last_pruned(project, days)
        prune_if_due(project, CLI)
    assert passes == expected


def test_a_server_goes_by_the_settings_of_the_day_and_not_by_broken_ones(tmp_path, passes):
    texts = iter(["retention: {audit_days: soon}", "retention: {audit_days: 2555}"])

    def wait(_):
        return not (text := next(texts, None)) or not (tmp_path / "weirkeep.yaml").write_text(text)

    with Project(tmp_path, {}) as project:
        last_pruned(project, 2)
        keep_pruning(project, CLI, SimpleNamespace(wait=wait))
    assert passes == [2555]


@pytest.mark.parametrize(
    ("command", "expected"),
    [("run one", [365]), ("run one --dry-run", []), ("agent run clerk", [365]), ("connector probe", [365])],
)
def test_each_command_that_adds_records_brings_it_about(tmp_path, cli, passes, command, expected):
    (tmp_path / "playbooks").mkdir()
    (tmp_path / "playbooks/one.yaml").write_text(
        "steps: [{name: none, action: query_workspace, inputs: {sql: SELECT 1}}]"
    )
    assert cli("agent", "create", "clerk", "--playbook", "one", "--pack", "workspace").status == 0
    with Project(tmp_path, {}) as project:
        last_pruned(project, 2)
    cli(*command.split())
    assert passes == expected
