"""What a dead process leaves behind."""

import subprocess
import sys

import dagster as dg
import pytest
from dagster._core.events import EngineEventData

from tests.support.playbooks import FETCH, bench, shop_api, statuses, steps  # noqa: F401
from weirkeep.app import inbox
from weirkeep.app.playbooks.backlog import give_up, left_executions
from weirkeep.app.playbooks.reports import report_of
from weirkeep.app.playbooks.steering import carry_on, open_execution, retry
from weirkeep.app.supervisor import _require_still_only, only_daemon
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import ConflictError

CALL = "{name: call, action: run_playbook, playbook: inner}"


def standing(bench, name):  # noqa: F811
    report = report_of(bench.project, open_execution(bench.project, COMMAND_LINE, name))
    return report.status, *statuses(report).values()


def give_up_and_retry(bench):  # noqa: F811
    """Gives how the caller and the called stood in between."""
    bench.project.clock.advance(minutes=5)
    give_up(bench.project, *left_executions(bench.project), "In vain.")
    between = standing(bench, "exec_1"), standing(bench, "exec_2")
    assert carry_on(bench.project, retry(bench.project, COMMAND_LINE, "exec_1")).status == "succeeded"
    return between


def test_an_execution_that_is_given_up_leaves_nothing_running(bench, monkeypatch):  # noqa: F811
    def die(*_, **__):
        raise KeyboardInterrupt

    bench.define(steps(FETCH), "inner")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("weirkeep.app.connectors.calling.results_of", die)
        bench.run(steps(CALL))
    assert give_up_and_retry(bench) == (("failed", "failed"), ("failed", "failed"))


def test_an_approval_outlasts_its_execution_being_given_up(bench):  # noqa: F811
    bench.define(steps("{name: ask, step_type: approval}", FETCH), "inner")
    bench.run(steps(CALL))
    inbox.approve(bench.project, COMMAND_LINE, bench.gates[0].id, follow_up=False)
    assert give_up_and_retry(bench) == (("failed", "failed"), ("failed", "succeeded", "pending"))


def test_a_daemon_that_stalled_and_was_replaced_stops(watcher, clock):
    with only_daemon(watcher.project) as first:
        clock.advance(minutes=2)
        _require_still_only(first)
        with only_daemon(watcher.project), pytest.raises(ConflictError, match="another took over"):
            _require_still_only(first)


def test_a_run_whose_process_has_gone_is_noticed(tmp_path):
    launcher = {"module": "platform_defs.launcher", "class": "LocalLauncher"}
    overrides = {"run_launcher": launcher, "telemetry": {"enabled": False}}
    with dg.DagsterInstance.local_temp(str(tmp_path), overrides) as instance:
        run = instance.add_run(dg.DagsterRun("scan"))
        with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as process:
            instance.report_engine_event("Started.", run, EngineEventData.in_process(process.pid))
            assert instance.run_launcher.check_run_worker_health(run).status.name == "RUNNING"
        assert instance.run_launcher.check_run_worker_health(run).status.name == "FAILED"
