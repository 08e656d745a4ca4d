from tests.support.api_server import Answer
from tests.support.playbooks import FETCH, POLL, SAVE, steps

GATE = "{name: ask, step_type: approval, prompt: 'Keep {orders.count} for {who}?', preview_from: orders}"


def test_from_checking_through_a_gate_to_the_saved_rows(bench, cli):
    bench.define(steps(FETCH, GATE, SAVE, head="schedule: '0 9 * * 1'"))
    checked = cli("playbook", "check")
    assert (checked.status, "nothing gives it who" in checked.out) == (0, True)
    assert "at 0 9 * * 1" in cli("playbook", "list").out and "Next: Mon" in cli("playbook", "show", "it").out
    assert cli("run", "it").status == 2
    assert "`weirkeep approve prop_1`" in cli("run", "it", "--input", "who=a=b").out
    assert cli("inbox", "--json").json[0]["execution_id"] == "exec_1"
    assert all(said in cli("inbox", "prop_1").out for said in ("Keep 3 for a=b?", "O'Hare Foods"))
    assert [cli("approve", "prop_1").status for _ in range(2)] == [0, 2]
    shown = cli("execution", "show", "exec_1", "--json").json
    assert (shown["status"], shown["outputs"]["save"]["rows_inserted"]) == ("succeeded", 3)
    assert '"table_name": "kept"' in cli("execution", "show", "1", "--step", "save").out
    assert "exec_1" in cli("execution", "list", "it", "--status", "succeeded").out


def test_a_failure_exits_1_and_names_the_way_on(bench, cli):
    bench.api.on("/orders", Answer({}, 503), bench.orders)
    bench.define(steps(POLL, head="run_context: monitor"))
    failed = cli("run", "it")
    assert (failed.status, "`weirkeep execution retry exec_1`" in failed.out) == (1, True)
    retried = cli("execution", "retry", "exec_1")
    assert (retried.status, "Larkspur Deli" in retried.out) == (0, True)
    assert "2026-06-09" in cli("watermark", "list").out
    assert [cli("watermark", "reset", "it", "--json").status for _ in range(2)] == [0, 2]


def test_a_background_execution_waits_for_dagster_and_can_be_cancelled(bench, cli):
    bench.define(steps(FETCH))
    assert cli("run", "it", "--background", "--json").json["status"] == "queued"
    assert (cli("execution", "cancel", "exec_1", "--json").json["status"], bench.api.requests) == ("cancelled", [])


def test_a_file_is_checked_wherever_it_lies(bench, cli):
    bench.write("draft.yaml", steps(FETCH.replace("call_", "cal_")))
    checked = cli("playbook", "check", "draft.yaml")
    assert (checked.status, checked.out.startswith("draft.yaml:3: Error: There is no action")) == (2, True)


def test_actions_and_the_schema_are_printed(cli):
    assert "table_name" in cli("playbook", "actions", "save_to_workspace").out
    assert "Step" in cli("playbook", "schema").json["$defs"]
