"""What each release left on its users' disks still opens whole, and works."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.dagster_history import dagster_of, in_this_process, shown, work
from tests.support.frozen import PASSWORD, ROOT, SECRET_URL, TOKEN, all_releases, contents, desk_at, mute, thaw
from tests.support.knowing import ALL, Knower
from weirkeep.app import connections, inbox, incidents, sessions
from weirkeep.app.agents.listing import list_agents
from weirkeep.app.chat import conversations, replies
from weirkeep.app.connectors.library import written_library
from weirkeep.app.keeping.restore import restore
from weirkeep.app.outputs import searching
from weirkeep.app.outputs.notifying import list_notifications
from weirkeep.app.playbooks.library import open_playbooks
from weirkeep.app.playbooks.reports import list_executions
from weirkeep.app.response.pipeline import scan_and_respond
from weirkeep.app.semantic.layer import open_layer
from weirkeep.app.teams import threads
from weirkeep.connectors.secrets import find_secret
from weirkeep.core.actors import COMMAND_LINE as CLI
from weirkeep.warehouse.address import Address

__all__ = ["in_this_process"]
each_release = pytest.mark.parametrize("release", all_releases(), ids=lambda folder: folder.name)


def counts_in(release):
    with closing(sqlite3.connect(f"{(release / 'home/state.db').as_uri()}?immutable=1", uri=True)) as state:
        names = [name for (name,) in state.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: state.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in names}


@each_release
def test_it_has_rows_in_every_table_and_no_migration_loses_one(release, tmp_path):
    frozen = counts_in(release)
    assert min(frozen.values()) > 0
    with desk_at(thaw(tmp_path, release)).project as project:
        now = {name: len(rows) for name, rows in contents(project.store).items()}
    assert set(frozen) - set(now) == {"weirkeep_version", "sqlite_sequence", "leases", "addresses", "chores"}
    assert {name: (frozen[name], now[name]) for name in frozen if now.get(name, frozen[name]) < frozen[name]} == {}


@each_release
@pytest.mark.parametrize("way", ["in place", "from its backup"])
def test_all_of_it_is_read_and_its_work_goes_on(release, way, tmp_path):
    if way == "in place":
        thaw(tmp_path, release)
    else:
        with desk_at(tmp_path).project as project:
            restore(project, CLI, release / "backup.zip", with_dagster=False)
        shutil.copy(release / "project/shop.sqlite", tmp_path)
        mute(tmp_path)
    with (desk := desk_at(tmp_path)).project as project:
        check_definitions_and_secrets(desk)
        check_people(desk)
        check_outputs(desk)

        moved = project.connection("wh").url.replace(ROOT, str(tmp_path))
        connections.edit_connection(project, CLI, "wh", Address.parse(moved), {})
        failing = [(f.subject.path[2], f.check) for f in scan_and_respond(project, CLI, "wh") if f.status == "fail"]
        [incident] = incidents.list_incidents(project, CLI)
        assert (failing, incident.root.label) == ([("visits", "schema")], "main.visits")
        assert "The till's team knows. ✓" in str(incidents.show_incident(project, CLI, incident.id))
        assert [each.proposal.target.label for each in inbox.list_overrides(project, CLI)] == ["main.orders"]

        inbox.approve(project, CLI, next(each.id for each in desk.gates if each.summary == "Keep 3?"))
        assert desk.kept(table="approved") == [1, 2, 3]
        assert [each.status for each in list_executions(project, CLI, ALL).items] == ["succeeded"] * 4


# The first is a state from before any release, and is kept for the migrations' sake.
@pytest.mark.parametrize("release", all_releases()[1:], ids=lambda folder: folder.name)
def test_dagster_reads_its_history_and_adds_to_it(release, tmp_path, in_this_process):
    with desk_at(tmp_path).project as project:
        assert restore(project, CLI, release / "backup.zip").dagster.runs == 2
    with dagster_of(project) as instance:
        assert all(shown(instance).values())
        assert work(instance, "west") == shown(instance)["in order"][-1][0]


def check_definitions_and_secrets(desk):
    project = desk.project
    assert {name: open_playbooks(project).find(name).problems for name in ("ask", "report", "watch")} == dict.fromkeys(
        ("ask", "report", "watch"), ()
    )
    assert list(open_layer(project).measures) == ["revenue"]
    assert {"buyer"} <= {each.handle for each in list_agents(project, CLI)}
    assert project.connection("books").address(project.vault).in_full() == SECRET_URL
    vendor = written_library(project).get("vendor")
    with project.store.read() as transaction:
        assert find_secret(transaction, project.vault, {}, vendor) == (TOKEN, None)


def check_people(desk):
    project, ann = desk.project, desk.user("ann")
    assert sessions.sign_in(project, "ann", PASSWORD, "127.0.0.1")
    assert (ann.grants, ann.teams) == ({"wh"}, {"buying"})
    assert "Flour is up again." in str(threads.read_thread(project, ann, "buying", "Prices", ALL))
    [conversation] = conversations.list_conversations(project, ann, ALL).items
    [turn] = conversations.turns_of(project, conversation, ALL).items
    assert replies.turn_of(project, ann, turn).status == "succeeded"
    assert [entry.status for entry in desk.journal("ann")] == ["succeeded"]


def check_outputs(desk):
    project = desk.project
    assert desk.kept(actor=desk.user("ann")) == [1, 2, 3]
    assert desk.kept() == [1, 1, 2, 2, 3, 3]
    assert len(searching.find_files(project, CLI, ALL, "Larkspur").items) == 2
    assert "Orders" in [each.title for each in list_notifications(project, CLI, ALL).items]
    assert [link[1:] for link in Knower(project).links()] == [("FUNDS", Knower(project).show("Quayside").name, 900.5)]
