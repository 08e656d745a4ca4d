"""`ask` with a scripted model: its plans are checked before they run."""

import json
from contextlib import contextmanager

import pytest

from tests.support.model_server import ModelServer, call, calls, fails, says
from tests.support.questioning import WITHOUT_GRANT, with_settings
from weirkeep.app.semantic.asking import ask
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.semantic_settings import SemanticSettings
from weirkeep.runtime.audit import read_log

QUESTION = "How many tickets had more than four covers?"
FORGETS_THE_RULE = "SELECT count(*) AS n FROM orders WHERE covers > 4"
RIGHT = f"{FORGETS_THE_RULE} AND status <> 'voided'"
LARGE_TICKETS = sum(1 + n % 6 > 4 and n % 7 != 0 for n in range(1, 121))


@pytest.fixture
def scripted(restaurant):
    @contextmanager
    def with_replies(*replies, **sections):
        with ModelServer(*replies) as server, with_settings(restaurant[0], model=server.settings(), **sections) as made:
            yield made, server.requests

    return with_replies


def facts(request):
    return json.loads(request.messages[1]["content"])


def test_a_planned_query_gets_the_rules_and_goes_on_record(scripted):
    plan = {"query": {"metrics": ["order_count"], "where": ["orders__covers > 4"]}}
    with scripted(calls(call("get_business_rules", tables=["orders"]), call("query")), says(plan)) as (
        project,
        requests,
    ):
        answer = ask(project, COMMAND_LINE, QUESTION)
        with project.store.read() as transaction:
            logged = [entry.actor for entry in read_log(transaction, action="model.called")]
    assert (answer.planned_by, answer.result.rows, answer.clarification) == ("model", [[LARGE_TICKETS]], None)
    assert answer.result.rules_applied == ["voided_excluded"]
    assert "orders__covers" in facts(requests[0])["dimensions"]["order_count"]
    rules, refusal = requests[1].tool_results
    assert rules["rules"][0]["name"] == "voided_excluded" and "no tool named 'query'" in refusal["error"]
    assert logged[:2] == ["agent:analyst"] * 2


def test_sql_that_breaks_a_rule_is_sent_back(scripted):
    with scripted(says({"sql": FORGETS_THE_RULE}), says({"sql": RIGHT})) as (project, requests):
        answer = ask(project, COMMAND_LINE, QUESTION)
    assert (answer.result.rows, answer.result.sql, answer.repairs) == ([[LARGE_TICKETS]], RIGHT, 1)
    assert "voided_excluded" in answer.result.rules_applied
    assert "voided" in facts(requests[1])["failed_attempts"][0]["problem"]


def test_a_value_that_the_warehouses_error_quotes_does_not_reach_the_model(scripted):
    with scripted(says({"sql": "SELECT CAST(dish AS integer) FROM order_items"}), says({"sql": RIGHT})) as (
        project,
        requests,
    ):
        ask(project, COMMAND_LINE, QUESTION)
    problem = facts(requests[1])["failed_attempts"][0]["problem"]
    assert "convert" in problem and not any(dish in problem for dish in ("soup", "pie", "tart"))


def test_after_two_repairs_it_asks_the_person(scripted, restaurant):
    plans = {"sql": "DELETE FROM orders"}, {"query": {"metrics": ["invented"]}}, {"sql": "SELECT 42"}, {"sql": RIGHT}
    with scripted(*map(says, plans)) as (project, requests):
        answer = ask(project, COMMAND_LINE, QUESTION)
    assert (answer.result, answer.repairs, len(requests)) == (None, 2, 3)
    assert "after 2 repairs" in answer.notes[0] and "more than four" in answer.clarification
    assert restaurant[1].sql("SELECT count(*) FROM orders") == [(120,)]


def test_the_models_sql_has_the_row_limit(scripted):
    plan = says({"sql": "SELECT dish FROM order_items"})
    with scripted(plan, semantic=SemanticSettings(most_rows=3)) as (project, _):
        result = ask(project, COMMAND_LINE, "list the dishes").result
    assert (len(result.rows), result.truncated) == (3, True) and "first 3 rows" in result.warnings[-1].message


def test_a_model_may_ask_back_and_a_failing_one_leaves_the_rules_question(scripted):
    with scripted(says({"clarification": "Net or gross?"}), fails(401)) as (project, _):
        first, second = (ask(project, COMMAND_LINE, "sales by city") for _ in range(2))
    assert first.clarification == "Net or gross?"
    assert "net_sales, gross_sales" in second.clarification and "HTTP 401" in second.notes[0]


def test_a_clear_question_needs_the_model_only_to_stand_alone(scripted):
    with scripted(says({"question": "seats in York"})) as (project, requests):
        answer = ask(project, COMMAND_LINE, "and the other city?", ["seats in Leeds"])
    assert (answer.planned_by, answer.result.rows, len(requests)) == ("rules", [[60]], 1)


def test_no_model_is_asked_for_someone_who_may_read_no_rows(scripted):
    with scripted(says({"sql": RIGHT})) as (project, requests), pytest.raises(ForbiddenError):
        ask(project, WITHOUT_GRANT, "sales by city")
    assert requests == []
