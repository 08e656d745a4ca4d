"""A process that dies inside a write, or that writes beside another, loses nothing and doubles nothing."""

import errno
import os
import re
import sqlite3
from contextlib import suppress
from itertools import count

import pytest

from tests.support.watching import by_check, errors
from weirkeep.agents.outputs.workspace_file import SHARED_MARK, writing
from weirkeep.app.actions.context import Earlier
from weirkeep.app.outputs.monitoring import monitor_workspace
from weirkeep.app.outputs.notifying import list_notifications
from weirkeep.app.outputs.places import workspace_path
from weirkeep.app.project import Project
from weirkeep.app.scanning import scan
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.paging import Window

KILLED = 9
_WRITES = re.compile(r"\s*(COMMIT|CREATE TABLE (?!IF)|DROP|ALTER|INSERT INTO \"t\"|INSERT INTO _weirkeep)")


def in_a_child(desk, work):
    """Gives the process id. A connection must not cross a fork, so the project's are closed first."""
    desk.project.store.close()
    if child := os.fork():
        return child
    status = 1
    try:
        work()
        status = 0
    finally:
        os._exit(status)


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def die_at(moment):
    """Just before the Nth statement that writes, commit of a change, or change to a file; and after a rename."""
    moments = count(1)

    def tick():
        if next(moments) == moment:
            os._exit(KILLED)

    def before(function):
        return lambda *given, **named: (tick(), function(*given, **named))[1]

    def connect(*given, real=sqlite3.connect, **named):
        connection, changes = real(*given, **named), [0]

        def trace(statement):
            if _WRITES.match(statement) and (statement != "COMMIT" or changes[-1] != connection.total_changes):
                changes.append(connection.total_changes if statement == "COMMIT" else changes[-1])
                tick()

        connection.set_trace_callback(trace)
        return connection

    sqlite3.connect = connect
    for name in ("fsync", "replace", "link", "unlink"):
        setattr(os, name, before(getattr(os, name)))


def kill_everywhere(desk, prepare, work, check):
    """Each round has a key, and so a write, of its own. Gives how many kills there were."""
    for moment in count(1):
        prepare(moment)
        status = status_of(in_a_child(desk, lambda: (die_at(moment), work(moment))))  # noqa: B023
        assert status in (0, KILLED)
        work(moment)
        check(moment)
        assert list(desk.project.root.rglob("*.partial")) == []
        if status == 0:
            return moment - 1
    raise AssertionError


def test_a_table(desk):
    def prepare(_):
        with suppress(FileNotFoundError):
            (desk.project.state_folder / "outputs/project/workspace.sqlite").unlink()
        desk.save([{"n": 1}])

    def check(_):
        assert desk.rows("SELECT n, new FROM t") == [["1", None], ["2", 1], ["x", None]]

    def work(moment):
        assert desk.save([{"n": 2, "new": 1}, {"n": "x"}], context={"key": f"k{moment}"}).rows_inserted == 2

    assert kill_everywhere(desk, prepare, work, check) >= 8


@pytest.mark.parametrize(
    "place",
    [
        {"type": "folder", "folder_id": "out"},
        {"type": "export", "filename_template": "same.csv", "overwrite": True},
        {"type": "append", "document_id": "log.md"},
    ],
    ids=["new", "overwritten", "appended"],
)
def test_a_file_and_a_notification(desk, tmp_path, place):
    done = {}

    def work(moment):
        routed = desk.route([{"word": f"mark{9000 + moment}"}], place, "notification", context={"key": f"k{moment}"})
        done[moment] = routed.destinations[0]

    def check(moment):
        on_disk = [each for pattern in ("*.md", "*.csv") for each in tmp_path.rglob(pattern)]
        assert len(on_disk) == len(desk.paths()) == (moment if place["type"] == "folder" else 1)
        found = sorted(int(n) for each in on_disk for n in re.findall(r"mark9(\d+)", each.read_text()))
        assert found == ([moment] if place["type"] == "export" else list(range(1, moment + 1)))
        assert place["type"] == "export" or desk.paths(str(9000 + moment)) == [done[moment].path]
        assert list_notifications(desk.project, COMMAND_LINE, Window(1)).total == moment

    desk.route("Loads what a child would otherwise load each time.", place, context={"dry_run": True})
    assert kill_everywhere(desk, lambda _: None, work, check) >= 7


@pytest.mark.parametrize("has_links", [True, False])
def test_moves(desk, tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    records = [{"file_id": f"in/{name}", "kind": "a"} for name in ("x.txt", "y.txt")]
    earlier = [Earlier("look", "detect_new_files", "new", {"files": records}, ())]
    (tmp_path / "in").mkdir()
    desk.paths()
    if not has_links:
        monkeypatch.setattr(os, "link", refuse)

    def prepare(moment):
        for each in records:
            (tmp_path / each["file_id"]).write_text(f"{each['file_id']} {moment}")

    def work(moment):
        arguments = {"files": records, "routing_rules": {"a": "out"}}
        assert desk.do("batch_move_files", arguments, key=f"k{moment}", earlier=lambda: earlier).count == 2

    def check(moment):
        expected = sorted(f"{each['file_id']} {n}" for each in records for n in range(1, moment + 1))
        assert sorted(each.read_text() for each in (tmp_path / "out").iterdir()) == expected
        assert list((tmp_path / "in").iterdir()) == []

    assert kill_everywhere(desk, prepare, work, check) >= 5


def test_processes_that_write_at_once(desk):
    def work(number):
        desk.project = Project(desk.project.root, {})
        for key in ("shared", f"own {number}"):
            places = [{"type": "table"}, {"type": "append", "document_id": "log"}]
            desk.route([{key: 1}], *places, context={"key": key})

    children = [in_a_child(desk, lambda number=number: work(number)) for number in range(3)]
    assert [status_of(child) for child in children] == [0] * 3
    assert desk.rows('SELECT count(*), sum(shared), sum("own 0"), sum("own 2") FROM big_gifts') == [[4, 1, 1, 1]]
    assert desk.read("doc_1").count(b"## Gifts") == 4


def die_within_a_write(desk, path):
    def work():
        with writing(path) as database:
            # So that changed pages reach the file before the commit, as those of a large write do.
            database.execute("PRAGMA cache_size = 1")
            database.executemany("INSERT INTO t (n) VALUES (?)", [("x" * 1000,)] * 500)
            os._exit(KILLED)

    assert status_of(in_a_child(desk, work)) == KILLED


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_monitored_workspace_is_scanned_as_it_was_before_the_write(desk, is_shared):
    desk.project.storage_folder.mkdir()
    if is_shared:
        (desk.project.storage_folder / SHARED_MARK).touch()
    desk.save([{"n": "a"}])
    monitor_workspace(desk.project, COMMAND_LINE)
    path = workspace_path(desk.project, "project")
    die_within_a_write(desk, path)
    found = by_check(scan(desk.project, COMMAND_LINE, "workspace"))
    assert (errors(found), found["t", "volume"].details["row_count"]) == ({}, 1)
    with desk.project.warehouse(desk.project.connection("workspace")) as already_open:
        already_open.rows("SELECT 1")
        if is_shared:
            die_within_a_write(desk, path)
        assert list(already_open.rows("SELECT n FROM t")) == [("a",)]


def test_the_half_made_write_in_a_warehouse_is_left_for_its_owner_to_undo(desk, watcher, tmp_path):
    path = tmp_path / "theirs/data/workspace.sqlite"
    path.parent.mkdir(parents=True)
    (path.parents[1] / SHARED_MARK).touch()
    with writing(path) as database:
        database.execute("CREATE TABLE t (n)")
    watcher.watch(f"sqlite:///{path}")
    watcher.project.store.close()
    die_within_a_write(desk, path)
    before = {each: each.read_bytes() for each in path.parent.iterdir()}
    assert "died within a write" in errors(watcher.scan())["t", "volume"]
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == before
