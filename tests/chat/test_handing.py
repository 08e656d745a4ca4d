import re
from pathlib import Path

import pytest

from tests.support.agents import profile
from tests.support.api_server import ApiServer
from tests.support.chatting import BY_BUYER, GATE, TAKES
from tests.support.model_server import ModelServer, says
from tests.support.playbooks import CONNECTOR, FETCH, SAVE
from weirkeep.app.playbooks import steering
from weirkeep.core.errors import InvalidInputError, NotFoundError

SHARED = {"team_config": {"shared_with_teams": ["sales"]}}


def handing(to="clerk", more=""):
    return f"{{name: pass, action: hand_over, agent: '{to}'{more}}}"


def test_work_is_handed_over_and_both_journals_show_it(desk):
    desk.agent("ann", profile(BY_BUYER, head=TAKES))
    desk.agent("ann", profile(handing(more=", message: look up Acme, floor: 5"), handle="boss", data_sources=[]))
    reply = desk.say("ann", "@boss go").reply
    assert desk.last_query == {"buyer": "Acme", "min_total": "5"}
    assert ("Larkspur" in reply, "pass: 3 records." in reply) == (True, True)
    assert desk.journal("ann", "boss")[0].lines == ["pass: 3 records.", "Handed clerk over to @clerk, as exec_2."]
    assert desk.journal("ann")[0].lines == ["fetch: 3 records from shop.", "@boss handed this over, in exec_1."]


def test_it_goes_through_gates_and_retries_and_repeats_no_step(desk):
    desk.agent(
        "ann", profile(FETCH, GATE, "{name: more, action: call_connector, connector: shop, endpoint: echo, text: a}")
    )
    desk.agent("ann", profile(handing(), handle="boss"))
    waiting = desk.say("ann", "@boss go")
    assert [each.prompt for each in waiting.gates] == ["Keep 3?"]
    desk.api.on("/echo", "not JSON")
    desk.approve(desk.user("ann"))
    assert desk.latest("ann").status == "failed"
    desk.api.on("/echo", [{"text": "a"}])
    steering.carry_on(desk.project, steering.retry(desk.project, desk.user("ann"), waiting.execution_id))
    assert (desk.latest("ann").status, len(desk.asked("/orders")), len(desk.journal("ann"))) == ("succeeded", 1, 1)


def test_the_depth_is_limited_and_data_cannot_choose_the_agent(desk):
    desk.agent("ann", profile(handing()))
    assert "at most 3 times" in desk.call("ann").message
    assert len(desk.journal("ann")) == 4
    with pytest.raises(InvalidInputError, match="written out"):
        desk.edit("ann", profile(FETCH, handing("{orders.results[0].buyer}")))


def test_both_the_invoker_and_the_owner_must_have_the_use_of_it(desk):
    desk.user("ann"), desk.user("bob")
    desk.team("sales", "ann", "bob")
    desk.agent("ann", profile(handing(), handle="boss", **SHARED))
    desk.agent("bob")
    assert "ann may use" in desk.call("bob", "boss").message
    desk.agent("ann")
    assert (desk.call("bob", "boss").status, desk.api.requests) == ("failed", [])
    desk.edit("ann", profile(**SHARED))
    assert desk.call("bob", "boss").status == "succeeded"


def test_the_takers_owner_does_not_get_at_the_givers_execution(desk):
    desk.user("ann"), desk.user("bob")
    desk.team("sales", "ann", "bob")
    desk.agent("bob", profile(**SHARED))
    desk.agent("ann", profile(handing(), handle="boss"))
    desk.api.on("/orders", "not JSON")
    (called,) = desk.call("ann", "boss", context="scheduled").called
    assert desk.journal("bob")[0].asked_by == "ann"
    with pytest.raises(NotFoundError):
        steering.retry(desk.project, desk.user("bob"), called)


def test_a_model_that_has_read_private_data_reaches_no_other_agents_hosts(desk):
    private = [FETCH, SAVE, "{name: own, action: query_workspace, sql: SELECT * FROM kept}"]
    thinking = "{name: think, action: llm_analyze, inputs: {rows: '{own}'}}"
    echo = "{name: say, action: call_connector, connector: NAME, endpoint: echo, text: '{text}'}"
    with ApiServer() as other, ModelServer(then=says("the private rows")) as model:
        desk.with_model(model)
        desk.write(
            "connectors/far.yaml", CONNECTOR.replace("URL", other.url).replace("shop", "far").replace("find_", "far_")
        )
        desk.agent("ann", profile(echo.replace("NAME", "far"), handle="far", data_sources=["far"]))
        desk.agent("ann", profile(echo.replace("NAME", "shop"), handle="near"))
        fetching = f"{{name: get, action: fetch_page, url: '{other.url}/?q={{text}}'}}"
        desk.agent("ann", profile(fetching, handle="web", data_sources=[], tool_packs=["web"]))
        endings = {}
        for to in ("far", "web", "near"):
            steps = [*private, thinking, handing(to, ", text: '{think.analysis}'")]
            desk.agent("ann", profile(*steps, handle=f"to-{to}", tool_packs=["workspace"]))
            endings[to] = desk.call("ann", f"to-{to}")
        assert ["has read private data" in (each.message or "") for each in endings.values()] == [True, True, False]
        assert (other.requests, desk.last_query) == ([], {"text": "the private rows"})


def test_the_manuals_agents_work(desk):
    manual = (Path(__file__).parents[2] / "docs/chat.md").read_text()
    for text in re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL):
        desk.agent("ann", text)
    assert desk.say("ann", "orders of Zenith").status == desk.say("ann", "@manager").status == "succeeded"
    assert "Acme has 3 large orders." in desk.journal("ann", "manager")[0].lines
