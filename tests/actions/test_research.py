import json

import pytest

from tests.support.api_server import ApiServer, redirect
from tests.support.model_server import ModelServer, call, calls, says
from weirkeep.agents.executions.exposure import Exposure
from weirkeep.core.errors import ForbiddenError, NotFoundError
from weirkeep.runtime.loop import InvalidAnswerError

TOOLS = ["search_web_tool", "crawl_web_content_tool", "shop_items", "list_incidents", "shop_anywhere"]
SHOP = """
id: shop
type: rest_api
connection: {base_url: 'URL'}
endpoints:
  items: {path: /items}
  clear: {path: /items, method: DELETE}
  anywhere: {url_template: 'http://{host}/page', parameters: [{name: host}]}
"""
DONE = says("Found it.")


@pytest.fixture(scope="module")
def servers():
    with ApiServer() as shop, ApiServer() as web:
        shop.on("/items", [{"id": 1}])
        shop.on("/many", "word " * 1000 + "needle")
        shop.on("/moved", redirect(f"{web.url}/page"))
        web.on("/search", {"results": [{"url": f"{web.url}/page", "title": "River Fund"}]})
        for each in (shop, web):
            each.on("/page", "<p>A page</p>")
        yield shop, web


@pytest.fixture
def desk(steps_with, servers):
    with ModelServer() as model:
        network = {"allow": ["127.0.0.1"], "searxng_url": servers[1].url}
        run = steps_with(
            json.dumps({"model": model.settings(max_input_characters=3000).model_dump(), "network": network})
        )
        run.model, (run.shop, run.web) = model, servers
        run.write("connectors/shop.yaml", SHOP.replace("URL", run.shop.url))
        run.web.requests.clear()
        run.context["inputs"] = {"entity_name": "River Fund"}

        def research(*replies, **inputs):
            model.replies += replies
            return run("research_with_tools", **{"tools": TOOLS} | inputs)

        run.research = research
        yield run


def errors(found):
    return [each["error"] and "private data" in each["error"] for each in found["tool_calls"]]


def fetch(url):
    return call("crawl_web_content_tool", url=url)


def test_the_model_gets_the_inputs_and_only_its_tools(desk):
    found = desk.research(
        calls(call("shop_items"), call("shop_clear")), calls(call("search_web_tool", query="a")), DONE
    )
    first, _, last = desk.model.requests
    assert json.loads(first.messages[1]["content"]) == {"question": {"entity_name": "River Fund"}}
    assert [each["function"]["name"] for each in first.body["tools"]] == TOOLS
    items, cleared, hits = last.tool_results
    assert (items["results"], hits["results"][0]["title"]) == ([{"id": 1}], "River Fund")
    assert "no tool named 'shop_clear'" in cleared["error"]
    assert (found["findings"], errors(found), found["read_private_data"]) == ("Found it.", [None, None], False)


@pytest.mark.parametrize("name", ["shop_clear", "scan_tables", "call_connector", "detect_new_files", "llm_analyze"])
def test_a_tool_that_writes_or_is_a_step_cannot_be_allowed(desk, name):
    with pytest.raises(ForbiddenError, match=f"may not call {name}"):
        desk.research(tools=[name])


def test_an_unknown_tool_is_named(desk):
    with pytest.raises(NotFoundError, match="Did you mean 'shop_items'"):
        desk.research(tools=["shop_item"])


def test_the_rounds_end_and_the_last_answer_can_still_be_repaired(desk):
    asks, schema = calls(call("shop_items")), {"fields": [{"name": "n", "type": "integer"}]}
    assert desk.research(asks, says("One."), says({"n": 1}), max_rounds=1, output_schema=schema)["n"] == 1
    assert [each.body.get("tool_choice") for each in desk.model.requests] == [None, "none", "none"]
    with pytest.raises(InvalidAnswerError):
        desk.research(asks, asks, max_rounds=1)


def test_after_private_data_only_the_connectors_hosts_are_reached(desk):
    outside = [call("search_web_tool", query="a"), fetch(f"{desk.web.url}/page"), fetch(f"{desk.shop.url}/moved")]
    outside.append(call("shop_anywhere", host=desk.web.url.removeprefix("http://")))
    found = desk.research(calls(call("list_incidents")), calls(*outside, fetch(f"{desk.shop.url}/page")), DONE)
    assert (errors(found), desk.web.requests) == ([None, True, True, True, True, None], [])
    assert found["read_private_data"]


def test_what_a_credential_or_a_file_gave_is_private(desk):
    signed = f"connection: {{base_url: '{desk.shop.url}', auth: {{type: bearer, env_var: SHOP_KEY}}}}"
    desk.project.environ["SHOP_KEY"] = "a-key-for-the-shop"
    desk.write("connectors/a.yaml", f"id: a\ntype: rest_api\n{signed}\nendpoints: {{items: {{path: /items}}}}")
    desk.write("connectors/b.yaml", "id: b\ntype: file_parser\nendpoints: {items: {path: own.csv}}")
    desk.write("own.csv", "id,name\n1,Ada\n")
    for name in ("a_items", "b_items"):
        replies = calls(call(name)), calls(call("search_web", query="a")), DONE
        assert errors(desk.research(*replies, tools=[name, "search_web"])) == [None, True]


def test_calls_that_were_written_before_private_data_was_read_go_out(desk):
    assert errors(desk.research(calls(call("list_incidents"), fetch(f"{desk.web.url}/page")), DONE)) == [None, None]


@pytest.mark.parametrize(("exposure", "is_confined"), [(Exposure.PUBLIC, None), (Exposure.PRIVATE, True)])
def test_private_data_that_it_is_given_counts(desk, exposure, is_confined):
    desk.context["exposure"] = exposure
    assert errors(desk.research(calls(call("search_web_tool", query="a")), DONE)) == [is_confined]


def test_a_large_result_is_read_whole_and_condensed(desk):
    def condense_or_answer(request):
        if "tools" in request.body:
            return says(request.tool_results[0]["summary"])
        return says("needle" if "needle" in request.messages[1]["content"] else "nothing")

    assert desk.research(calls(fetch(f"{desk.shop.url}/many")), *[condense_or_answer] * 9)["findings"] == "needle"
    assert "condensed" in desk.notes
