import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.support.playbooks import CONNECTOR, FETCH, POLL, SAVE, steps
from weirkeep.app.actions.catalog import FAMILY_OF, all_actions
from weirkeep.app.actions.context import StepContext
from weirkeep.app.playbooks.library import open_playbooks
from weirkeep.app.playbooks.listing import playbook_schema
from weirkeep.app.tools import list_tools
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import NotFoundError

DOCS = Path(__file__).parents[2] / "docs"
ECHO = "name: echo, action: call_connector, connector: shop, endpoint: echo"


def test_all_problems_come_at_once_each_with_its_line(bench):
    found = bench.problems(
        """\
        execution_mode: deterministic
        run_contxt: background
        steps:
          - name: fetch
            action: call_connector
            connector: shop
            endpoint: orders
            inputs:
              byer: x
              min_total: lots
            output_key: orders
          - name: early
            action: transform_data
            inputs: {data: "{late}"}
            operations: [{type: limit, count: 1}]
          - {name: odd, action: transfrom_data, retries: 1, output_key: late}
          - {name: malformed, action: transform_data, retries: many}
          - name: save
            action: save_to_workspace
            condition: "{order.count} > 0 and {malformed.count} > 0"
            inputs:
              data: "{orders.count}"
          - {name: think, action: llm_analyze, instructions: x, inputs: {first: "{orders.results[0].totl}"}}
        """
    )
    expected = [
        (2, "Did you mean 'run_context'"),
        (9, "Did you mean 'buyer'"),
        (10, "'min_total' should be"),
        (14, "the step odd, which has not run by then"),
        (16, "Did you mean 'transform_data'"),
        (17, "should be a whole number"),
        (18, "'table_name' is missing"),
        (20, "Did you mean 'orders'"),
        (22, "takes a list of records, but {orders.count} is a number"),
        (23, "Did you mean 'total'"),
        (23, "uses a model, but the playbook is deterministic"),
    ]
    missed = [(n, said) for n, said in expected if not any(f"it.yaml, line {n}: " in p and said in p for p in found)]
    assert (missed, len(found)) == ([], len(expected)), "\n".join(found)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (steps(FETCH.replace("shop", "shopp")), "Did you mean 'shop'"),
        (steps(FETCH.replace("endpoint: orders", "endpoint: order")), "Did you mean 'orders'"),
        (steps(f"{{{ECHO}}}"), "'text' is missing"),
        (steps(f"{{{ECHO}, text: a, inputs: {{text: b}}}}"), "given 'text' twice"),
        (steps(f"{{{ECHO}, text: a, retrys: 2}}"), "Did you mean 'retries'"),
        (
            steps(FETCH, f"{{{ECHO}, text: '{{orders.results}}'}}"),
            "takes text, but {orders.results} is a list of records",
        ),
        (steps(FETCH, f"{{{ECHO}, text: a, for_each: orders.count}}"), "for_each needs a list"),
        (steps(FETCH, f"{{{ECHO}, text: '{{item.buyr}}', for_each: orders}}"), "Did you mean 'buyer'"),
        (steps(FETCH, f"{{{ECHO}, text: a, condition: 'orders.count >'}}"), "ends too soon"),
        (steps(FETCH, f"{{{ECHO}, text: a, condition: 'orders.count == many'}}"), "Put text in quotes"),
        (steps(FETCH, SAVE.replace("orders", "ordres")), "Did you mean 'orders'"),
        (steps(FETCH, FETCH), "Two steps are named fetch"),
        (steps(FETCH, head="inputs: [orders]"), "already names an input"),
        (steps(FETCH.replace("name:", "step_type: llm_task, name:")), "needs step_type: tool"),
        (steps(FETCH.replace("name:", "timeout_minutes: 5, name:")), "only for an approval step"),
        (steps("{name: ask, step_type: approval, preview_from: nothing}"), "no earlier step's output"),
        (steps("{name: ask, step_type: approval, promt: Go on}"), "Did you mean 'prompt'"),
        (steps("{name: nothing}"), "has no action"),
        (steps(FETCH, head="run_context: scheduled"), "needs a schedule"),
        (steps(FETCH, head="schedule: '0 9 31 2 *'"), "minute, hour, day"),
        (steps(FETCH, head="timezone: Mars/Olympus"), "name of a time zone"),
        (steps(POLL, head="monitor_config: {interval: soon}"), "such as 30m"),
        (steps(FETCH, head="approval_policy: auto_approve"), "only for scheduled and monitor"),
        (steps(FETCH, head="inputs: {n: {type: integer, default: few}}"), "The default does not fit"),
        (steps(FETCH, head="schedule: {cron: '@daily', inputs: {n: 1}}"), "It has no input 'n'"),
        (steps(f"{{{ECHO}, text: '{{n}}'}}", head="inputs: {n: 'record[]'}"), "takes text"),
        (steps("{name: self, action: run_playbook, playbook: it}"), "in a circle: it > it"),
        (steps("{name: r, action: research_with_tools, tools: [find_order]}"), "Did you mean 'find_orders'"),
        (steps(FETCH, head="output: {sections: [{title: A, source: order}]}"), "Did you mean 'orders'"),
        (steps(FETCH, head="output: {destinations: [{type: documnet}]}"), "document"),
        (steps(FETCH, "{name: t, action: transform_data, input_key: orders, operations: [{type: filtr}]}"), "'filter'"),
        (steps("{name: r, action: research_with_tools, tools: [find_orders, shop_ship]}"), "not call shop_ship"),
        ("steps: []", "at least 1"),
        ("- a list", "should hold 'key: value' lines"),
        ("steps: [5]", "should hold 'key: value' lines"),
    ],
    ids=lambda given: given[-30:],
)
def test_one_mistake_is_one_problem(bench, text, said):
    found = bench.problems(text)
    assert len(found) == 1 and said in found[0], found


def test_a_model_step_is_wired_by_its_output_schema(bench):
    think = (
        "{name: think, action: llm_analyze, instructions: x, output_schema: {fields: [{name: tags, type: 'string[]'}]}}"
    )
    assert bench.problems(steps(think, f"{{{ECHO}, text: '{{item}}', for_each: think.tags}}")) == []
    assert "Did you mean 'tags'" in bench.problems(steps(think, f"{{{ECHO}, text: '{{think.tag}}'}}"))[0]
    assert "takes a list of records" in bench.problems(steps(think, SAVE.replace("orders", "think.tags")))[0]


def test_an_undeclared_variable_is_an_input_and_one_near_a_known_name_is_remarked_on(bench):
    bench.define(steps(FETCH, f"{{{ECHO}, text: '{{who}} {{yesturday}}'}}"))
    entry = open_playbooks(bench.project).find("it")
    assert [each.name for each in entry.plan.inputs] == ["who", "yesturday"]
    assert [each.fix for each in entry.warnings] == ["Did you mean 'yesterday'?"]


def test_a_broken_file_and_a_changed_connector_affect_only_their_own(bench):
    bench.define(steps(FETCH), "good")
    bench.define("steps: [", "broken")
    bench.define(steps(FETCH, head="id: twin"), "first")
    bench.define(steps(FETCH, head="id: twin"), "second")
    assert [plan.id for plan in open_playbooks(bench.project).plans] == ["good"]
    with pytest.raises(NotFoundError, match=r"cannot be read\. playbooks/broken\.yaml, line 1"):
        open_playbooks(bench.project).get("its-own-id")
    bench.write("connectors/shop.yaml", "id: shop\ntype: nonsense")
    assert open_playbooks(bench.project).plans == []


def test_the_catalog_names_every_action(bench):
    assert sorted(tool.name for tool in all_actions(StepContext(bench.project, COMMAND_LINE))) == sorted(FAMILY_OF)


def test_the_published_schema_is_current_and_takes_the_manuals_examples(bench):
    schema = playbook_schema(bench.project, COMMAND_LINE)
    assert schema == json.loads((DOCS / "playbook.schema.json").read_text()), "Run `make schema`."
    examples = re.findall(r"```yaml\n# (playbooks/\S+)\n(.*?)```", (DOCS / "playbooks.md").read_text(), re.DOTALL)
    for name, text in examples:
        bench.write(name, text)
        jsonschema.validate(yaml.safe_load(text), schema)
    entries = open_playbooks(bench.project).entries
    assert [str(problem) for entry in entries for problem in entry.problems] == []
    assert len(entries) == len(examples) > 2
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"steps": [{"name": "a", "on_failure": "shrug"}]}, schema)


def test_a_later_steps_name_is_a_forward_reference_where_records_are_wanted(bench):
    [problem] = bench.problems(steps(SAVE.replace("orders", "fetch"), FETCH))
    assert "the step fetch, which has not run by then" in problem


@pytest.mark.parametrize(("table", "count"), [("kept", 1), ("'kept_{item.id}'", 0)])
def test_a_repeated_step_may_not_replace_one_table_again_and_again(bench, table, count):
    each, into = "for_each: '{orders}', data: ['{item}']", f"mode: replace, table_name: {table}"
    save = f"{{name: a, action: save_to_workspace, {each}, {into}}}"
    route = f"{{name: b, action: route_output, {each}, destinations: [{{type: table, config: {{{into}}}}}]}}"
    assert ["would erase" in found for found in bench.problems(steps(FETCH, save, route))] == [True] * 2 * count


def test_a_tools_schema_is_built_once_and_follows_its_connector(bench, monkeypatch):
    first = list_tools(bench.project, COMMAND_LINE)
    with monkeypatch.context() as patch:
        patch.delattr("pydantic.BaseModel.model_json_schema")
        assert list_tools(bench.project, COMMAND_LINE) == first
    bench.write("connectors/shop.yaml", CONNECTOR.replace("URL", bench.api.url).replace("min_total", "floor"))
    [changed] = (each for each in list_tools(bench.project, COMMAND_LINE) if each.name == "find_orders")
    assert "floor" in changed.takes["properties"]
