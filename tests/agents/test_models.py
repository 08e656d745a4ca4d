import json

import pytest

from tests.support.agents import profile
from tests.support.api_server import ApiServer
from tests.support.model_server import ModelServer, call, calls, says
from tests.support.playbooks import FETCH, steps
from weirkeep.agents.executions.exposure import Exposure
from weirkeep.app.actions.toolbox import MOST_OFFERED

PRIVATE = "{name: data, action: list_incidents}"
PUBLIC = FETCH.replace("orders}", "data}")
THINK = "{name: idea, action: llm_analyze, given: '{data}'}"
FOLLOW = "{name: page, action: fetch_page, url: '{idea.analysis}'}"
RESEARCH = "{name: look, action: research_with_tools, tools: [fetch_page], query: '{topic}'}"
PACKS = {"tool_packs": ["web", "monitoring"]}


@pytest.fixture(scope="module")
def servers():
    with ApiServer() as web, ModelServer(then=says("Done.")) as model:
        yield web, model


@pytest.fixture
def lab(office, servers):
    office.web, office.model = web, model = servers
    web.reset()
    model.requests.clear()
    model.replies.clear()
    web.on("/search", {"results": [{"url": f"{web.url}/page", "title": "River Fund"}]})
    for each in (web, office.api):
        each.on("/page", "<p>A page</p>")
    network = {"allow": ["127.0.0.1"], "searxng_url": web.url}
    office.write("weirkeep.yaml", json.dumps({"model": model.settings().model_dump(), "network": network}))
    office.project.settings = office.project.with_fresh_settings().settings
    office.project.environ["WEIRKEEP_EMBEDDINGS"] = "off"
    return office


def offered(request):
    return [each["function"]["name"] for each in request.body["tools"]]


def test_its_model_prompt_and_rounds_are_its_own(lab):
    keys = {"model_preference": "larger", "system_prompt_additions": "Answer in Welsh.", "max_research_rounds": 1}
    lab.agent("ann", profile("{name: a, action: research_with_tools, tools: granted, max_rounds: 9}", **keys))
    lab.model.replies += [calls(call("find_orders"), call("search_web", query="a"))]
    assert lab.call("ann", inputs={"query": "Who buys?"}).status == "succeeded"
    first, last = lab.model.requests
    assert (first.body["model"], first.messages[0]["content"][:16]) == ("larger", "Answer in Welsh.")
    assert (offered(first), last.body["tool_choice"]) == (["find_orders", "shop_echo", "query_journal"], "none")
    assert (last.tool_results[0]["count"], "no tool named" in last.tool_results[1]["error"]) == (3, True)
    assert lab.project.settings.model.name != "larger"


def test_of_many_tools_it_is_offered_the_nearest(lab):
    endpoints = {f"part{n}": {"path": "/x", "description": f"Lists ledger section {n}"} for n in range(30)}
    endpoints["zz"] = {"path": "/x", "description": "Gives the rainfall of a town"}
    lab.write(
        "connectors/wide.yaml",
        json.dumps({"id": "wide", "type": "rest_api", "connection": {"base_url": lab.api.url}, "endpoints": endpoints}),
    )
    lab.agent("ann", "handle: clerk\ndata_sources: [wide]\ntool_packs: [web, monitoring, warehouse, knowledge_graph]")
    lab.api.on("/x", [{"balance": 7}])
    searches = [
        call("find_tools", need=need) for need in ("wide_part29, shop_ship, query_workspace", "find the shortest path")
    ]
    lab.model.replies += [calls(call("wide_part29"), *searches), calls(call("wide_part29"))]
    assert "Done." in lab.call("ann", inputs={"query": "How much rainfall did Bergen have?"}).reply
    first, second, last = lab.model.requests
    names = offered(first)
    assert (names[0], names[MOST_OFFERED:]) == ("wide_zz", ["find_tools"])
    assert {"ask", "search_web"} < set(names)
    assert "wide_part29" in first.body["tools"][-1]["function"]["description"]
    added = set(offered(second)) - set(names)
    assert (added > {"wide_part29", "shortest_paths"}, added & {"shop_ship", "query_workspace"}) == (True, set())
    assert ("error" in last.tool_results[0], last.tool_results[-1]["results"]) == (True, [{"balance": 7}])


def test_it_shows_its_model_no_file_unless_granted(lab):
    lab.user("root", "administrator")
    lab.write("notes.txt", "The safe is behind the clock.")
    step = "{name: a, action: llm_analyze, files: [{file_id: notes.txt}]}"
    lab.agent("root", profile(step))
    assert "Add files to its tool_packs" in lab.call("root").message
    lab.edit("root", profile(step, tool_packs=["files"]))
    lab.call("root")
    assert ["behind the clock" in str(each.body) for each in lab.model.requests] == [True]


@pytest.mark.parametrize(
    ("playbook", "is_confined"),
    [
        ((PUBLIC, THINK, FOLLOW), False),
        ((PRIVATE, THINK, FOLLOW), True),
        ((PRIVATE, "{name: idea, action: llm_analyze, given: nothing}", FOLLOW), False),
        ((PRIVATE, THINK, "{name: b, action: fetch_page, for_each: ['{idea.analysis}'], url: '{item}'}"), True),
        ((PRIVATE, THINK, "{name: b, action: search_web, query: '{idea.analysis}'}"), True),
        ((PRIVATE, THINK, "{name: b, action: wrap_page, url: '{idea.analysis}'}"), True),
        ((PRIVATE, THINK, "{name: b, action: run_playbook, playbook: follows, url: '{idea.analysis}'}"), True),
        (
            (
                PRIVATE,
                "{name: b, action: run_playbook, playbook: thinks, data: '{data}'}",
                FOLLOW.replace("{idea", "{b.outputs.idea"),
            ),
            True,
        ),
        (
            (
                PUBLIC,
                "{name: b, action: run_playbook, playbook: thinks, data: '{data}'}",
                FOLLOW.replace("{idea", "{b.outputs.idea"),
            ),
            False,
        ),
        (
            (
                PRIVATE,
                THINK,
                "{name: b, action: transform_data, data: [{u: '{idea.analysis}'}], "
                "operations: [{type: limit, count: 1}]}",
                FOLLOW.replace("idea.analysis", "b.results[0].u"),
            ),
            True,
        ),
    ],
    ids=[
        "public",
        "private",
        "not shown",
        "repeated",
        "search",
        "wrapped",
        "into a call",
        "out of a call",
        "public call",
        "passed on",
    ],
)
def test_the_words_of_a_model_that_read_private_data_reach_no_other_host(lab, playbook, is_confined):
    lab.write(
        "connectors/wrap.yaml",
        "id: wrap\ntype: existing_tool\nendpoints: {page: {tool: fetch_page, parameters: [{name: url}]}}",
    )
    lab.define(steps("{name: page, action: fetch_page, url: '{url}'}"), "follows")
    lab.define(steps(THINK, head="inputs: {data: any}"), "thinks")
    lab.agent("ann", profile(*playbook, data_sources=["shop", "wrap"], **PACKS))
    lab.model.replies += [says(f"{lab.web.url}/page")]
    done = lab.call("ann")
    assert ("has read private data" in (done.message or ""), not lab.web.requests) == (is_confined, is_confined)


def test_its_own_connectors_hosts_stay_in_reach_also_without_an_agent(lab):
    lab.agent("ann", profile(PRIVATE, THINK, FOLLOW, **PACKS))
    lab.model.replies += [says(f"{lab.api.url}/page")] * 3
    reports = lab.call("ann"), lab.run(steps(FETCH, PRIVATE, THINK, FOLLOW)), lab.run(steps(PRIVATE, THINK, FOLLOW))
    assert [each.status for each in reports] == ["succeeded", "succeeded", "failed"]


@pytest.mark.parametrize(
    ("before", "options", "is_confined"),
    [
        ((), {}, False),
        ((PRIVATE,), {}, False),
        ((PRIVATE, THINK), {}, True),
        ((), {"exposure": Exposure.PRIVATE}, True),
        ((), {"context": "incident"}, True),
    ],
)
def test_research_starts_confined_after_private_inputs_or_an_earlier_model(lab, before, options, is_confined):
    lab.agent("ann", profile(*before, RESEARCH, **PACKS))
    lab.model.replies += [*[says("Hm.")] * (THINK in before), calls(call("fetch_page", url=f"{lab.web.url}/page"))]
    assert lab.call("ann", inputs={"topic": "rivers"}, **options).status == "succeeded"
    assert (not lab.web.requests) == is_confined


@pytest.mark.parametrize("gaps", [[], ["Who audits it?"]])
def test_the_researcher_goes_back_for_its_gaps(lab, gaps):
    again = [calls(call("search_web", query="auditor")), says("An auditor.")] * bool(gaps)
    lab.model.replies += [
        calls(call("search_web", query="fund")),
        says("A fund."),
        says({"gaps": gaps}),
        *again,
        says("# All of it"),
    ]
    done = lab.call("ann", "researcher", {"query": "What is the River Fund?"})
    assert (done.status, done.reply) == ("succeeded", "## All of it")
    assert [each.query["q"] for each in lab.web.requests] == ["fund", "auditor"][: 1 + len(gaps)]
    assert ("An auditor." in str(lab.model.requests[-1].body)) == bool(gaps)
