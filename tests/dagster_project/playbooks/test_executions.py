"""The sensor `waiting_executions`."""

from datetime import timedelta

from tests.support.api_server import Answer
from tests.support.playbook_steps import DETECT, GATE, ITEMS, MORE
from weirkeep.app.playbooks.engine import holding


def test_a_gate_ends_the_run_and_a_decision_brings_another(location, cli, monkeypatch):
    result = location.write("p", ITEMS, GATE, MORE).load().launch("p")
    assert location.outcomes(result) == {"a": "succeeded", "b": "SUCCESS", "c": "SKIPPED"}
    assert location.instance.get_run_by_id(result.run_id).tags["weirkeep/status"] == "waiting"
    assert location.tick().requests == []
    # As if the process that approves ended right after its decision.
    monkeypatch.setattr("weirkeep.app.playbooks.scope.carry_on", lambda *_: None)
    cli("approve", "prop_1")
    assert location.outcomes(location.play()) == dict.fromkeys("abc", "succeeded")
    assert (location.asked(), location.tick().requests) == (["/items", "/more"], [])


def test_a_gate_expires_with_nobody_looking(location, clock):
    location.write("p", GATE | {"timeout_minutes": 5}, ITEMS).load().launch("p")
    clock.now += timedelta(minutes=6)
    assert location.outcomes(location.play()) == {"a": "FAILURE"}
    assert (location.executions()[0].status, location.asked(), location.tick().requests) == ("expired", [], [])


def test_what_commands_ran_is_shown_one_run_at_a_time_and_not_run_again(location, cli):
    location.write("p", ITEMS, MORE, ITEMS).write("quiet", DETECT, monitor_config={}).load()
    location.api.on("/more", [], [], Answer(status=404))
    location.api.on("/items", [])
    for arguments in (["p", "--dry-run"], ["p"], ["p"], ["quiet"]):
        cli("run", *arguments)
    asked = location.asked()
    [request] = location.tick().requests
    under_way = location.add_run(request, "live")
    assert location.tick().requests == []
    location.instance.delete_run(under_way.run_id)
    assert location.outcomes(location.play()) == {"a": "succeeded", "b": "FAILURE"}
    assert location.outcomes(location.play()) == dict.fromkeys("abc", "succeeded")
    assert (location.tick().requests, location.asked()) == ([], asked)
    assert [each.status for each in location.executions()] == ["succeeded", "succeeded", "failed", "suppressed"]


def test_it_leaves_what_has_a_process_or_a_run_and_gives_up_in_the_end(location, cli):
    location.write("p", ITEMS).load()
    cli("run", "p", "--background")
    with holding(location.project, "exec_1"):
        assert location.tick().requests == []
    keys = set()
    while requests := location.tick().requests:
        keys.add(requests[0].tags["dagster/run_key"])
        run = location.add_run(requests[0], "live")
        assert location.tick().requests == []
        location.instance.report_run_failed(run)
    assert (len(keys), location.executions()[0].status) == (5, "failed")
    assert cli("execution", "retry", "exec_1").status == 0


def test_terminating_a_run_in_the_queue_cancels_once(location, cli, monkeypatch):
    location.write("p", ITEMS).load()
    cli("run", "p", "--background")
    location.add_run(location.tick().requests[0], "terminated")
    assert (location.tick().requests, location.executions()[0].status) == ([], "cancelled")
    monkeypatch.setattr("weirkeep.app.playbooks.steering.carry_on", lambda _, execution, __: execution)
    cli("execution", "retry", "exec_1")
    assert location.outcomes(location.play()) == {"a": "succeeded"}


def test_a_crowd_waits_in_the_store_and_a_new_playbook_for_its_job(location, cli):
    location.load().write("p", ITEMS)
    for _ in range(10):
        cli("run", "p", "--background")
    assert location.tick().requests == []
    requested = [(each.job_name, each.tags["weirkeep/execution"]) for each in location.load().tick().requests]
    assert requested == [("p", f"exec_{number}") for number in range(1, 9)]
