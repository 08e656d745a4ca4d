from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest

from tests.support.api_server import Answer
from tests.support.playbooks import POLL, SAVE, steps
from weirkeep.agents.executions.records import Status
from weirkeep.app import inbox
from weirkeep.app.outputs.notifying import list_notifications
from weirkeep.app.playbooks import performing, steering, triggers
from weirkeep.app.playbooks.progress import HaltError
from weirkeep.app.playbooks.reports import list_executions
from weirkeep.app.playbooks.watermarks import reset_watermarks, show_watermarks
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import ConflictError
from weirkeep.core.paging import Window

MONITOR = "run_context: monitor"
SHIP = "{name: ship, action: call_connector, connector: shop, endpoint: ship}"
ECHO = "{name: echo, action: call_connector, connector: shop, endpoint: echo, text: a}"
TIE = {"id": 4, "placed": "2026-06-09"}


def marks(bench):
    return [mark.watermark for mark in show_watermarks(bench.project, COMMAND_LINE)]


def told(bench):
    entries = inbox.audit_trail(bench.project, COMMAND_LINE, Window(99), action="execution").total
    return entries, list_notifications(bench.project, COMMAND_LINE, Window(99)).total


def test_an_empty_poll_leaves_no_trace_and_few_are_kept(bench):
    assert bench.run(steps(POLL, SAVE, SHIP, head=MONITOR), context="monitor").status == "succeeded"
    before = told(bench)
    assert {bench.run(context="monitor").status for _ in range(12)} == {"suppressed"}
    assert (told(bench), len(bench.asked("/ship")), marks(bench)) == (before, 1, ["2026-06-09"])
    assert list_executions(bench.project, COMMAND_LINE, Window(1)).total == 11


def test_an_empty_poll_can_be_made_to_run_on(bench):
    bench.orders.clear()
    assert bench.run(steps(POLL, SHIP, head="monitor_config: {suppress_if_empty: false}")).status == "succeeded"


@pytest.mark.parametrize("way", ["stop", "continue"])
def test_after_a_later_step_fails_the_next_poll_loses_and_doubles_nothing(bench, way):
    bench.api.on("/ship", Answer({}, 503), Answer({}, 503), {})
    bench.define(steps(POLL, SAVE, f"{SHIP[:-1]}, on_failure: {way}}}", ECHO, head=MONITOR))
    assert [bench.run(context="monitor").status for _ in range(2)] == ["failed", "failed"]
    assert (marks(bench), told(bench)[1]) == ([], 1)
    bench.orders.append(TIE)
    assert (bench.run().status, bench.kept(), len(bench.asked("/echo"))) == ("succeeded", [1, 2, 3, 4], 2)


def test_mending_the_step_that_failed_does_not_repeat_the_writes_before_it(bench):
    bench.api.on("/ship", Answer({}, 503))
    assert bench.run(steps(POLL, SAVE, SHIP, head=MONITOR)).status == "failed"
    bench.orders.append(TIE)
    assert bench.run(steps(POLL, SAVE, ECHO, head=MONITOR)).status == "succeeded"
    assert (bench.kept(), len(bench.asked("/echo")), bench.run().status) == ([1, 2, 3, 4], 2, "suppressed")


def test_a_poll_that_failed_before_any_write_is_overtaken_and_cannot_be_retried(bench):
    bench.api.on("/echo", Answer({}, 503), [])
    assert bench.run(steps(POLL, ECHO, SAVE, head=MONITOR)).status == "failed"
    bench.orders.append(TIE)
    assert bench.run().outputs["orders"]["count"] == 4
    with pytest.raises(ConflictError, match="A later poll"):
        steering.retry(bench.project, COMMAND_LINE, "exec_1")


def test_polls_do_not_overlap_while_one_runs_or_waits(bench):
    bench.define(steps(POLL, "{name: ask, step_type: approval}", SAVE, head=MONITOR))
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: bench.run(), range(3)))
    assert ({(each.execution_id, each.status) for each in reports}, len(bench.gates)) == ({("exec_1", "waiting")}, 1)
    bench.approve()
    assert (bench.run().status, bench.kept()) == ("suppressed", [1, 2, 3])


@pytest.mark.parametrize(("way", "next_status"), [("stop", "waiting"), ("skip", "suppressed")])
def test_rejected_items_come_again_unless_the_gate_skips_them(bench, way, next_status):
    bench.run(steps(POLL, f"{{name: ask, step_type: approval, on_reject: {way}}}", SAVE, head=MONITOR))
    bench.reject()
    assert (bench.run().status, bench.kept()) == (next_status, [])


def test_items_whose_gate_timed_out_come_again(bench):
    bench.run(steps(POLL, "{name: ask, step_type: approval, on_timeout: skip}", SAVE, head=MONITOR))
    bench.project.clock.advance(days=15)
    assert (bench.run().status, bench.gates[0].target.path) == ("waiting", ("exec_2",))


def test_each_thing_watched_has_its_watermark_whatever_the_date_or_the_other_inputs(bench):
    poll, save = POLL.replace("name:", "buyer: '{who}', since: '{since}', name:"), SAVE.replace("kept", "'{table}'")
    bench.define(steps(poll, save, head="monitor_config: {inputs: {since: '{yesterday}', table: kept}}"))
    assert [bench.run(inputs={"who": who}).status for who in "ab"] == ["succeeded", "succeeded"]
    bench.project.clock.advance(days=1)
    assert bench.run(inputs={"who": "a", "table": "other"}).status == "suppressed"


def test_a_dry_run_moves_no_watermark_and_a_reset_forgets_it(bench):
    mark = "{name: mark, action: set_monitor_watermark, watermark: '{orders.watermark}'}"
    assert (bench.run(steps(POLL, mark, head=MONITOR), dry_run=True).status, marks(bench)) == ("succeeded", [])
    bench.run()
    assert [each.watermark for each in reset_watermarks(bench.project, COMMAND_LINE, "it")] == ["2026-06-09"]
    assert bench.run().outputs["orders"]["count"] == 3


@pytest.mark.parametrize("route", ["/orders", "/echo"])
def test_a_poll_takes_no_step_that_rests_on_a_failed_one_so_no_row_is_lost(bench, route):
    bench.api.on(route, Answer({}, 503), bench.orders if route == "/orders" else [{"id": 7}])
    poll, echo = (f"{each[:-1]}, on_failure: continue}}" for each in (POLL, f"{ECHO[:-1]}, for_each: '{{orders}}'}}"))
    assert bench.run(steps(poll, echo, SAVE.replace("orders", "echo"), head=MONITOR)).status == "failed"
    assert (bench.run().status, len(bench.kept("_source"))) == ("succeeded", 3)


@pytest.mark.parametrize("ending", ["rejected", "expired"])
def test_what_a_poll_saved_before_a_gate_that_was_not_approved_is_not_saved_again(bench, ending):
    first = bench.run(steps(POLL, SAVE, "{name: ask, step_type: approval}", SHIP, head=MONITOR))
    bench.reject() if ending == "rejected" else bench.project.clock.advance(days=15)
    assert bench.again(first).status == ending
    assert (bench.run().status, bench.kept()) == ("waiting", [1, 2, 3])
    bench.approve()
    assert (bench.run().status, bench.kept(), len(bench.asked("/ship"))) == ("suppressed", [1, 2, 3], 1)


def test_what_a_poll_saved_before_a_gate_that_it_skipped_is_not_saved_again(bench):
    bench.run(steps(POLL, SAVE, "{name: ask, step_type: approval, on_timeout: skip}", SHIP, head=MONITOR))
    bench.project.clock.advance(days=15)
    assert (bench.run().status, bench.kept(), bench.asked("/ship")) == ("succeeded", [1, 2, 3], [])


def test_a_failure_that_a_called_playbook_goes_past_holds_the_watermark_too(bench):
    bench.api.on("/ship", Answer({}, 503), {})
    bench.define(steps(f"{SHIP[:-1]}, on_failure: continue}}", ECHO), "called")
    report = bench.run(steps(POLL, "{name: call, action: run_playbook, playbook: called}", head=MONITOR))
    assert (report.status, marks(bench)) == ("failed", [])
    assert (bench.run().status, len(bench.asked("/ship")), len(bench.asked("/echo"))) == ("succeeded", 2, 1)


def test_a_reset_gives_up_a_rejected_poll_that_would_put_the_watermark_back(bench):
    bench.run(steps(POLL, SAVE, "{name: ask, step_type: approval}", head=MONITOR))
    bench.approve()
    bench.orders.append(TIE)
    bench.run()
    bench.reject()
    reset_watermarks(bench.project, COMMAND_LINE, "it")
    assert bench.run().outputs["orders"]["count"] == 4


EACH = "{name: each, action: save_to_workspace, for_each: '{orders}', data: ['{item}'], table_name: singly}"
CALL = "{name: call, action: run_playbook, playbook: called, inputs: {given: '{orders.results}'}}"
KEEP = "{name: keep, action: save_to_workspace, data: '{given}', table_name: TABLE}"
ASK = "{name: ask, step_type: approval}"


class Killed(BaseException):
    pass


def stop_at(monkeypatch, *moments, how):
    """Just after the Nth action has done its work, and before that is stored."""
    real, actions = performing.attempt, count(1)

    def attempt(*given):
        output = real(*given)
        if next(actions) in moments:
            raise HaltError(Status.CANCELLED, "It was cancelled.") if how == "cancelled" else Killed
        return output

    monkeypatch.setattr(performing, "attempt", attempt)


@pytest.mark.parametrize(
    ("how", "moments"),
    [*(("cancelled", each) for each in [(1,), (4,), (7,), (2, 3)]), *(("killed", each) for each in [(2,), (6, 8)])],
)
def test_a_poll_that_is_cancelled_anywhere_loses_and_doubles_nothing(bench, monkeypatch, moments, how):
    called = steps(*(KEEP.replace("TABLE", n).replace("keep", n) for n in "ab"), head="inputs: {given: {type: array}}")
    bench.define(called, "called")
    bench.define(steps(POLL, SAVE, EACH, CALL, head=MONITOR))
    stop_at(monkeypatch, *moments, how=how)
    for _ in moments:
        with suppress(Killed):
            assert bench.run().status == "cancelled"
        if how != "cancelled":
            newest = list_executions(bench.project, COMMAND_LINE, Window(1), "it").items[0]
            assert steering.cancel(bench.project, COMMAND_LINE, newest.execution_id).status == "cancelled"
    bench.orders.append(TIE)
    assert [bench.run().status, bench.run().status] == ["succeeded", "suppressed"]
    assert [bench.kept(table=name) for name in ("kept", "singly", "a", "b")] == [[1, 2, 3, 4]] * 4


def test_a_cancelled_poll_is_finished_though_its_source_has_gone_quiet_and_its_gate_asks_again(bench, monkeypatch):
    bench.run(steps(POLL, SAVE, ASK, ECHO, SHIP, head=MONITOR))
    stop_at(monkeypatch, 1, how="cancelled")
    bench.approve()
    bench.orders.clear()
    assert "has to be finished" in triggers.judge_poll(bench.project, "it")[1]
    assert (bench.run().status, bench.asked("/ship")) == ("waiting", [])
    bench.approve()
    assert (bench.kept(), len(bench.asked("/ship")), marks(bench)) == ([1, 2, 3], 1, ["2026-06-09"])


@pytest.mark.parametrize("moment", [3, 4], ids=["in doubt", "done"])
def test_a_change_before_a_write_does_not_repeat_it(bench, monkeypatch, moment):
    stop_at(monkeypatch, moment, how="cancelled")
    assert bench.run(steps(POLL, ECHO, SAVE, SHIP, head=MONITOR)).status == "cancelled"
    bench.orders.append(TIE)
    changed = POLL.replace("name:", "retries: 1, name:"), ECHO.replace("text: a", "text: b"), ASK, SAVE
    assert bench.run(steps(*changed, head=MONITOR)).status == "waiting"
    bench.reject()
    for _ in range(2):
        assert bench.run().status == "waiting"
        bench.approve()
    assert (bench.kept(), bench.run().status) == ([1, 2, 3, 4], "suppressed")


def test_only_giving_up_a_poll_writes_its_items_again(bench, cli):
    first = bench.run(steps(POLL, SAVE, ASK, head=MONITOR)).execution_id
    assert "Cancel it first" in cli("execution", "cancel", first, "--afresh").err
    assert "The next poll finishes" in cli("execution", "cancel", first).out
    assert "--afresh" in cli("execution", "cancel", first).err
    assert cli("execution", "cancel", first, "--afresh").status == 0
    assert (bench.run().status, bench.kept()) == ("waiting", [1, 1, 2, 2, 3, 3])
