import io
import re

import pytest

from tests.support.agents import profile
from tests.support.chatting import BY_BUYER, GATE, TAKES
from tests.support.model_server import ModelServer, says
from tests.support.playbooks import FETCH, SAVE
from tests.support.served import HOSTILE, served, words
from tests.support.servers import eventually
from weirkeep.app.chat import talking

CHART = "{name: chart, action: create_chart, input_key: orders, x: buyer, y: [total]}"


@pytest.fixture
def site(desk):
    with served(desk.project) as running:
        yield running


def once_it_says(read, text):
    return eventually(lambda: text in (found := read()) and found, what=text)


def test_the_api_answers_when_it_is_done(desk, site):
    api, other = site.api("editor"), site.api("viewer")
    desk.agent("editor", profile(BY_BUYER.replace("fetch,", "fetch, output_key: orders,"), GATE, CHART, head=TAKES))
    assert api.post("/chat", json={"message": "@clerk go"}).json()["missing"] == ["buyer"]
    turn = api.post("/chat", json={"message": "Acme"}).json()
    (gate,) = turn["gates"]
    assert api.post(f"/proposals/{gate['proposal_id']}/approve", json={"hash": gate["hash"]}).status_code == 200
    address = f"/chat/conversations/{turn['conversation_id']}"
    assert "![total by buyer](data:image/svg+xml" in api.get(f"{address}/turns/{turn['turn_id']}").json()["reply"]
    asked = api.post("/chat", json={"message": "when did you last run?"}, headers={"Time-Zone": "Asia/Tokyo"})
    assert "today at 18:30" in asked.json()["reply"]
    assert api.put("/chat/preferences", json={"timezone": "Asia/Tokio"}).status_code == 422
    assert [len(api.get("/agents/clerk/journal", params={"q": q}).json()) for q in ("larkspur", "%")] == [1, 0]
    assert [other.get(path).status_code for path in (address, "/agents/clerk/journal")] == [404, 404]
    assert (len(api.get(address).json()), api.delete(address).status_code, api.get(address).status_code) == (
        3,
        200,
        404,
    )


def test_the_page_streams_a_gate_and_then_the_answer_also_after_a_restart(desk, site):
    person = site.person("editor")
    desk.orders[0] = desk.orders[0] | {"buyer": HOSTILE}
    desk.agent("editor", profile(FETCH, GATE, SAVE, name="Clerk", description="Keeps orders"))
    assert re.search(r"Keeps orders.*My Agents.*Clerk @ Run Journal", person.read("/chat"))
    # Stored and never run, as if the server had stopped there.
    talking.say(desk.project, desk.user("editor"), "@clerk go")
    page = once_it_says(lambda: person.get("/chat/conv_1").text, "Approve")
    action, shown = re.search(r'action="([^"]*/decide[^"]*)".*?name="hash" value="(\w+)"', page, re.DOTALL).groups()
    assert person.submit(action, {"decision": "approve", "hash": "other"}).status_code == 409
    assert person.submit(action, {"decision": "approve", "hash": shown}).url.path == "/chat/conv_1"
    assert "<script>" not in once_it_says(lambda: person.get("/chat/conv_1/turns/1").text, "Saved 3 rows")
    refused = person.submit("/chat/conv_1", {"message": "@clerc keep this"})
    assert (refused.status_code, "Did you mean '@clerk'?" in words(refused), "keep this" in refused.text) == (
        404,
        True,
        True,
    )
    # At the top of a long conversation nobody would see it.
    assert "Did you mean" not in refused.text.partition("data-chat")[0]
    person.cookies.set("weirkeep_timezone", "Asia%2FTokyo")
    assert "18:30 clerk succeeded" in person.read("/journal?agent=clerk&period=today")
    person.submit("/settings/timezone", {"timezone": "Europe/Oslo"})
    assert "11:30 clerk" in person.read("/journal")


def test_a_models_markdown_is_sanitised(desk, site):
    person = site.person("editor")
    said = f"**Bold** <img src=x onerror=alert(1)> ![a]({desk.api.url}/a.png) [b](javascript:alert(1))"
    with ModelServer(says(said)) as model:
        desk.with_model(model)
        desk.agent("editor", profile(FETCH, "{name: think, action: llm_analyze, input_key: orders}"))
        desk.say("editor", "@clerk go")
    page = person.get("/chat/conv_1/turns/1").text
    assert "<strong>Bold</strong>" in page
    assert not re.search(r'<img[^>]*(src|onerror)|href="javascript', page)


def test_the_terminal_asks_for_inputs_and_decisions(desk, cli, monkeypatch):
    desk.write("agents/clerk.yaml", profile(BY_BUYER.replace("fetch,", "fetch, output_key: orders,"), GATE, head=TAKES))
    monkeypatch.setattr("sys.stdin", io.StringIO("/agents\n@clerc go\n@clerk go\nAcme\nyes\n/quit\n"))
    talk = cli("chat")
    assert "Did you mean '@clerk'?" in talk.err
    assert re.search(
        r"@analyst.*I need buyer.*Keep 3\?.*Approve\?.*O'Hare Foods +300.*review: approved", talk.out, re.DOTALL
    )
    assert cli("chat", "what about Zenith?", "--json").json["status"] == "waiting"
    assert "fetch: 3 records" in cli("chat", "@clerk", "what have you done in the past hour?").out
    assert [each["title"] for each in cli("journal", "clerk", "--json").json] == ["clerk, with buyer = Acme, floor = 0"]
    assert (cli("journal", "clerk", "--period", "soon").status, len(cli("chat", "--list", "--json").json)) == (2, 1)
