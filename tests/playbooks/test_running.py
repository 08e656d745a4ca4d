import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.support.api_server import Answer
from tests.support.playbooks import FETCH, SAVE, statuses, steps
from weirkeep.app import users
from weirkeep.app.outputs.notifying import list_notifications
from weirkeep.app.playbooks import steering
from weirkeep.app.playbooks.engine import advance
from weirkeep.app.playbooks.reports import list_executions, progress_of, report_of, show_step
from weirkeep.app.playbooks.starting import prepare, queue
from weirkeep.core.actors import COMMAND_LINE, Access
from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from weirkeep.core.paging import Window

ECHO = "name: echo, action: call_connector, connector: shop, endpoint: echo"
SHIP = "name: ship, action: call_connector, connector: shop, endpoint: ship"
DOWN = Answer({}, 503)


def transformed(name, source, operation):
    return f"{{name: {name}, action: transform_data, input_key: {source}, operations: [{operation}]}}"


def retried(bench, report):
    execution = steering.retry(bench.project, COMMAND_LINE, report.execution_id)
    return report_of(bench.project, steering.carry_on(bench.project, execution))


def test_values_keep_their_type_and_data_is_not_expanded_again(bench):
    large = transformed("large", "orders", "{type: filter, expression: 'total > {floor}'}")
    echo = f"{{{ECHO}, text: '{{large[0].buyer}} on {{today}}, {{large}}.count'}}"
    report = bench.run(
        steps(FETCH, large, echo, head="timezone: Pacific/Honolulu\ninputs: {floor: number}"), {"floor": "100"}
    )
    assert report.outputs["echo"]["results"] == [{"text": "Quayside {today} on 2026-06-09, 2"}]
    detail = show_step(bench.project, COMMAND_LINE, report.execution_id, "large")
    assert (detail.input["operations"][0]["expression"], detail.output["count"]) == ("total > (100)", 2)


def test_an_unquoted_reference_and_a_connectors_tool_name_work(bench):
    bench.run("steps:\n  - name: a\n    action: find_orders\n    inputs:\n      buyer: {who}\n", {"who": "Ash & Co"})
    assert bench.asked("/orders")[0].query == {"buyer": "Ash & Co"}


def test_inputs_are_typed_and_all_that_is_wrong_is_said_before_anything_runs(bench):
    head = "inputs: {ids: 'integer[]', since: {type: date, default: '{7_days_ago}'}, size: {enum: [small, large]}}"
    report = bench.run(steps(FETCH, head=head), {"ids": "1, 2", "size": "small"})
    assert report.inputs == {"ids": [1, 2], "since": "2026-06-03", "size": "small"}
    with pytest.raises(InvalidInputError) as raised:
        bench.run(None, {"since": "soon", "sise": "small", "ids": "a"})
    for said in ("Did you mean 'size'", "It needs the input size", "a date such as", "a list of the type integer[]"):
        assert said in raised.value.cause
    assert len(bench.asked("/orders")) == 1


def test_a_skipped_step_counts_as_empty(bench):
    report = bench.run(
        steps(FETCH.replace("name:", "condition: '1 > 2', name:"), SAVE, f"{{{ECHO}, text: 'n={{orders.count}}'}}")
    )
    assert (statuses(report)["fetch"], report.outputs["save"]["rows_inserted"]) == ("skipped", 0)
    assert report.outputs["echo"]["results"] == [{"text": "n=0"}]


def test_saved_rows_say_where_they_came_from(bench):
    keep = transformed("orders", "fetch", "{type: limit, count: 1}")
    bench.run(steps("{name: fetch, action: find_orders, buyer: Larkspur}", keep, SAVE))
    [(source, query, at)] = bench.kept("_source, _query, _timestamp")
    assert (source.startswith("shop"), query, at[:10]) == (True, "buyer=Larkspur", "2026-06-10")


def test_a_step_is_retried_with_one_idempotency_key(bench):
    bench.api.on("/ship", DOWN, DOWN, {"shipped": True})
    report = bench.run(steps(f"{{{SHIP}, retries: 2, retry_delay_seconds: 0}}"))
    assert (report.status, report.steps[0].attempts, len(report.steps[0].notes)) == ("succeeded", 3, 2)
    bench.run()
    first, second, third, other = (request.headers["Idempotency-Key"] for request in bench.asked("/ship"))
    assert first == second == third != other


def test_a_retry_goes_on_from_the_failed_step_with_the_definition_that_it_started_with(bench):
    bench.api.on("/ship", DOWN, {"shipped": True})
    failed = bench.run(steps(FETCH, f"{{{SHIP}}}", SAVE))
    assert (failed.status, statuses(failed)) == ("failed", {"fetch": "succeeded", "ship": "failed", "save": "pending"})
    bench.define("broken: [")
    assert (retried(bench, failed).status, bench.kept(), len(bench.asked("/orders"))) == ("succeeded", [1, 2, 3], 1)
    with pytest.raises(ConflictError, match="its status is succeeded"):
        retried(bench, failed)


def test_on_failure_continue_goes_past_the_step_and_says_so(bench):
    bench.api.on("/ship", DOWN)
    report = bench.run(steps(FETCH, f"{{{SHIP}, on_failure: continue}}", SAVE))
    assert (report.status, bench.kept(), "The step ship failed" in report.message) == ("succeeded", [1, 2, 3], True)


def test_a_step_ends_at_its_time_limit(bench):
    release = Event()
    bench.api.on("/orders", lambda _: release.wait(20) and [])
    report = bench.run(steps(FETCH.replace("name:", "timeout_seconds: 0.1, name:"), SAVE))
    release.set()
    assert (report.status, "limit of 0.1 s" in report.message) == ("failed", True)


def test_a_running_step_can_be_cancelled_and_then_retried(bench):
    release = Event()
    bench.api.on("/orders", lambda _: release.wait(20) and bench.orders)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(bench.run, steps(FETCH, SAVE))
        while not bench.asked("/orders") and not running.done():
            time.sleep(0.01)
        steering.cancel(bench.project, COMMAND_LINE, "exec_1")
        report = running.result()
    release.set()
    assert (report.status, statuses(report)) == ("cancelled", {"fetch": "cancelled", "save": "pending"})
    assert (retried(bench, report).status, bench.kept()) == ("succeeded", [1, 2, 3])


def test_a_repeated_step_redoes_only_the_item_that_failed(bench):
    bench.api.on("/ship", {"n": 1}, DOWN, {"n": 2})
    failed = bench.run(
        steps(FETCH, f"{{{SHIP}, for_each: orders, as: order, order: '{{order.id}}', condition: order.total > 100}}")
    )
    assert failed.message.startswith("The step ship failed. Item 3 of 3:")
    report = retried(bench, failed)
    assert [request.body for request in bench.asked("/ship")] == [b'{"order": 2}', b'{"order": 3}', b'{"order": 3}']
    assert report.outputs["ship"]["results"] == [{"n": 1}, {"n": 2}]


def test_one_playbook_runs_another_and_a_retry_reaches_into_it(bench):
    bench.api.on("/ship", DOWN, {})
    bench.define(steps(f"{{{ECHO}, text: '{{word}}'}}", f"{{{SHIP}}}"), "inner")
    call = "{name: call, action: run_playbook, playbook: inner, inputs: {word: '{today}'}}"
    failed = bench.run(steps(call, SAVE.replace("orders", "call.outputs.echo")))
    bench.define("broken: [", "inner")
    report = retried(bench, failed)
    assert (failed.status, report.status, report.called) == ("failed", "succeeded", ["exec_2"])
    assert (bench.kept("text"), len(bench.asked("/echo"))) == (["2026-06-10"], 1)


def test_a_dry_run_reads_and_says_what_it_would_write(bench):
    gate = "{name: ask, step_type: approval, prompt: 'Keep {orders.count}?'}"
    report = bench.run(
        steps(FETCH, gate, SAVE, f"{{{SHIP}, order: 7}}", head="output: {save_to: document}"), dry_run=True
    )
    assert [step.notes[0].split()[0] for step in report.steps[1:]] == ["Would"] * 4
    assert (report.status, bench.kept(), bench.gates, bench.asked("/ship")) == ("succeeded", [], [], [])


def test_a_step_that_needs_a_model_is_refused_before_the_first(bench):
    with pytest.raises(InvalidInputError, match=r"Set model\.name"):
        bench.run(steps(FETCH, "{name: think, action: llm_analyze, instructions: Sum up, inputs: [orders]}"))
    assert bench.api.requests == []


def test_steps_can_be_taken_one_at_a_time_and_a_background_end_is_announced(bench):
    bench.define(steps(FETCH, SAVE))
    start = prepare(bench.project, COMMAND_LINE, "it", context="background", trigger_key="once")
    execution = queue(bench.project, start)
    assert (execution.status, queue(bench.project, start).id) == ("queued", execution.id)
    for _ in range(2):
        halfway = progress_of(bench.project, advance(bench.project, execution, until="fetch"))
    assert (halfway.interrupted, statuses(halfway)["save"], len(bench.asked("/orders"))) == (True, "pending", 1)
    assert advance(bench.project, execution).status == "succeeded"
    assert [each.title for each in list_notifications(bench.project, COMMAND_LINE, Window(5)).items] == ["it succeeded"]


def test_an_editors_execution_is_theirs_and_ends_with_their_role(bench):
    editor, other = (users.add_user(bench.project, COMMAND_LINE, name, Access.EDITOR).actor for name in ("one", "two"))
    report = bench.run(steps(FETCH, SAVE, "{name: ask, step_type: approval}", f"{{{SHIP}}}"), actor=editor)
    assert (bench.kept(actor=editor), bench.kept(actor=other), bench.kept()) == ([1, 2, 3], [], [])
    assert [list_executions(bench.project, each, Window(5)).total for each in (editor, other, COMMAND_LINE)] == [
        1,
        0,
        1,
    ]
    for refused in (lambda: steering.cancel(bench.project, other, "exec_1"), lambda: bench.approve(other)):
        with pytest.raises(NotFoundError):
            refused()
    viewer = users.set_role(bench.project, COMMAND_LINE, "one", Access.VIEWER).actor
    bench.approve()
    assert ("may no longer run playbooks" in bench.again(report).message, bench.asked("/ship")) == (True, [])
    with pytest.raises(ForbiddenError):
        bench.run(actor=viewer)


def test_a_number_that_json_lacks_is_null_for_the_next_step_and_in_the_store(bench, monkeypatch):
    output = {"results": [{"id": float("inf")}, {"id": 2}]}
    monkeypatch.setattr("weirkeep.app.playbooks.attempts._called", lambda _step, _context, given: output | given)
    report = bench.run(steps(FETCH, SAVE))
    assert report.outputs["orders"]["results"] == report.outputs["save"]["data"]["results"] == [{"id": None}, {"id": 2}]


def test_a_model_steps_bookkeeping_is_on_no_page_though_a_sources_field_of_that_name_is(bench):
    found = "{findings: Fine, tool_calls: [{tool: peek}], read_private_data: true}"
    chats = [f"{{type: chat, data: {each}}}" for each in (found, f"[{found}]", "[{id: 1, tool_calls: 77}]")]
    chats += [f"{{type: chat, summary_only: true, data: {found}}}"]
    reply = bench.run(steps(f"{{name: say, action: route_output, destinations: [{', '.join(chats)}]}}")).reply
    assert [reply.count(each) for each in ("Fine", "77", "peek", "private")] == [3, 1, 0, 0]
