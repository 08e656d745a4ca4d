"""A large project's scans run in a process of their own, and answer just as a small one's do."""

import os
import signal
import time
from pathlib import Path

import psutil
import pytest

from tests.support.served import fill_shop
from tests.support.servers import eventually
from weirkeep.app import apart as module
from weirkeep.app.apart import apart
from weirkeep.app.links import record_address
from weirkeep.core.errors import UnavailableError


@pytest.fixture
def large(monkeypatch):
    """From now on. The other process has to find the tests' clock, and the functions below."""

    def from_now_on():
        monkeypatch.setattr(module, "LEAST_TABLES", 0)
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))

    return from_now_on


def test_a_scan_gives_the_same_checks_and_the_same_errors(site, watcher, lite, clock, large, monkeypatch):
    fill_shop(lite, clock)
    watcher.watch(lite.url)
    api = site.api()

    def answers():
        replies = [api.post("/connections/1/scan", json={"tables": tables}) for tables in (["*.*"], ["odrers"])]
        return [(reply.status_code, reply.json()) for reply in replies]

    here = answers()
    large()
    monkeypatch.setattr("weirkeep.app.scanning.scan", lambda *_, **__: pytest.fail("It ran in the server."))
    assert answers() == here
    assert [status for status, _ in here] == [200, 404]


def describe(project):
    os.write(1, b"A driver's chatter.")
    return os.getpid(), os.nice(0), project.settings.scan.every_minutes, project.environ


def test_the_process_gives_way_and_has_the_servers_settings_while_the_file_is_broken(watcher_with, large, tmp_path):
    project = watcher_with("scan: {every_minutes: 7}", PASSWORD="x").project
    (tmp_path / "weirkeep.yaml").write_text("scan: [")
    large()
    process, niceness, *rest = apart(describe, project)
    assert process != os.getpid()
    assert niceness == max(os.nice(0), 10)
    assert rest == [7, {"PASSWORD": "x"}]


def end_the_caller(project):
    (project.root / "worker").write_text(str(os.getpid()))
    os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(60)


def call_apart(project):
    module.LEAST_TABLES = 0
    apart(end_the_caller, project)


def test_a_killed_process_is_an_error_and_the_one_that_it_started_ends_too(watcher, large, tmp_path):
    large()
    with pytest.raises(UnavailableError, match="ended early, with status -9"):
        apart(call_apart, watcher.project)

    def has_ended():
        try:
            return psutil.Process(int((tmp_path / "worker").read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(has_ended, 20, "the process to end")


def test_a_command_gives_way_only_in_a_large_project_that_has_a_console(cli, watcher, lite, monkeypatch):
    lite.sql("CREATE TABLE a (id integer); CREATE TABLE b (id integer)")
    watcher.watch(lite.url)

    def lowered_by(least_tables):
        steps = []
        monkeypatch.setattr(module, "LEAST_TABLES", least_tables)
        monkeypatch.setattr(os, "nice", lambda step: steps.append(step) or 0)
        cli("scan")
        return sum(steps)

    assert lowered_by(2) == 0
    record_address(watcher.project, "console", "http://127.0.0.1:8000")
    assert (lowered_by(3), lowered_by(2)) == (0, 10)
