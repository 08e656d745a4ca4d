"""After a cancel or a change, no step that is left runs on an earlier approval."""

import pytest

from tests.playbooks.test_polls import ASK, ECHO, MONITOR, SHIP, stop_at
from tests.support.api_server import Answer
from tests.support.playbooks import POLL, SAVE, steps
from weirkeep.agents.executions.stored import change_execution, get_execution
from weirkeep.app.playbooks import steering
from weirkeep.core.actors import COMMAND_LINE as CLI

CALL = "{name: call, action: run_playbook, playbook: called}"
UNASKED = "{name: unasked, step_type: approval, condition: 'false'}"
LAST = "{name: last, step_type: approval}"
# The steps after the poll, and those of the playbook that it calls.
SHAPES = {
    "its own": ((ASK, SAVE, SHIP), (ECHO,)),
    "before one that did not ask": ((ASK, SAVE, UNASKED, SHIP), (ECHO,)),
    "the caller's": ((ASK, SAVE, CALL), (SHIP,)),
    "a called playbook's": ((SAVE, CALL), (ASK, SHIP)),
}


def approve_and_stop(bench, own, called, answer):
    """The first shipment gets that answer."""
    bench.api.on("/ship", answer, {})
    bench.define(steps(*called), "called")
    first = bench.run(steps(POLL, *own, head=MONITOR))
    bench.approve()
    return first.execution_id


def assert_it_needs_a_new_decision(bench, route="/ship", so_far=1):
    assert (len(bench.gates), len(bench.asked(route))) == (1, so_far)
    bench.reject()
    assert (bench.run().status, len(bench.asked(route))) == ("waiting", so_far)
    bench.approve()
    assert (bench.run().status, len(bench.asked(route)), bench.kept()) == ("suppressed", so_far + 1, [1, 2, 3])


@pytest.mark.parametrize(
    ("shape", "way_on"),
    [*((each, "poll") for each in list(SHAPES)[1:]), ("its own", "retry"), ("a called playbook's", "retry")],
)
def test_a_cancel_withdraws_it(bench, monkeypatch, shape, way_on):
    if way_on == "poll":
        stop_at(monkeypatch, 3, how="cancelled")
        first = approve_and_stop(bench, *SHAPES[shape], {})
        bench.run()
    else:
        first = approve_and_stop(bench, *SHAPES[shape], Answer({}, 503))
        assert steering.cancel(bench.project, CLI, first).status == "cancelled"
        steering.carry_on(bench.project, steering.retry(bench.project, CLI, first))
    assert_it_needs_a_new_decision(bench)


def test_so_does_one_that_a_failure_overtook(bench):
    first = approve_and_stop(bench, *SHAPES["a called playbook's"], Answer({}, 503))
    with bench.project.store.write() as transaction:
        change_execution(transaction, get_execution(transaction, first), cancel_asked=True)
    bench.run()
    assert_it_needs_a_new_decision(bench)


def test_it_does_not_pass_to_steps_that_were_written_later(bench):
    approve_and_stop(bench, *SHAPES["its own"], Answer({}, 503))
    bench.run(steps(POLL, ASK, SAVE, ECHO, head=MONITOR))
    assert_it_needs_a_new_decision(bench, "/echo", 0)


def test_a_gate_whose_steps_are_all_done_does_not_ask_again(bench):
    steering.cancel(bench.project, CLI, approve_and_stop(bench, (ASK, SAVE, LAST, SHIP), (ECHO,), {}))
    bench.run()
    assert [each.payload["step"] for each in bench.gates] == ["last"]


@pytest.mark.parametrize("written", ["before it asked again", "past a later gate"])
def test_a_gate_that_times_out_does_not_bring_back_what_was_written(bench, written):
    lapsing = f"{ASK[:-1]}, on_timeout: skip, timeout_minutes: 5}}"
    if written == "before it asked again":
        steering.cancel(bench.project, CLI, approve_and_stop(bench, (lapsing, SAVE, SHIP), (ECHO,), Answer({}, 503)))
    first = bench.run(None if written == "before it asked again" else steps(POLL, lapsing, LAST, SAVE, head=MONITOR))
    bench.project.clock.advance(minutes=6)
    if bench.again(first).status == "waiting":
        bench.approve()
    assert (bench.run().status, bench.kept()) == ("suppressed", [1, 2, 3])
