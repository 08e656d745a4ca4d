import pytest
from pydantic import BaseModel

from tests.support.model_server import ModelServer, call, calls, completion, says
from weirkeep.core.errors import UnavailableError
from weirkeep.llm.client import open_client
from weirkeep.llm.gateway import Gateway
from weirkeep.runtime.loop import MOST_CALLS_PER_ROUND, MOST_RESULT_CHARACTERS, Agent, InvalidAnswerError, run_agent
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import Effect, Tool, ToolRegistry


class Text(BaseModel):
    text: str


class Total(BaseModel):
    total: int


def unavailable(_):
    raise UnavailableError("The shop is shut.", "Come back later.")


def crash(_):
    raise RuntimeError("password=hunter2")


TOOLS = ToolRegistry(
    [
        Tool("shout", "Makes text loud.", Effect.READ, Text, Text, lambda given: Text(text=given.text.upper())),
        Tool("shut", "Fails.", Effect.READ, Text, Text, unavailable),
        Tool("crash", "Has a bug.", Effect.READ, Text, Text, crash),
        Tool("erase", "Changes things.", Effect.APPLY, Text, Text, lambda _: pytest.fail("A forbidden tool ran")),
    ]
)
DONE = says({"total": 3})


def run(server, rounds=5):
    with server, open_client(server.settings()) as client:
        agent = Agent("Be brief.", TOOLS, ActionLevel.READ_ONLY, Total, rounds)
        return run_agent(agent, "Count.", Gateway(client, server.settings()))


def test_offers_the_allowed_tools_and_answers_each_call_in_order():
    first, second = call("shout", text="a"), call("shout", text="b")
    server = ModelServer(calls(first, second), DONE)
    assert run(server) == Total(total=3)
    offered = {tool["function"]["name"]: tool["function"] for tool in server.requests[0].body["tools"]}
    assert list(offered) == ["shout", "shut", "crash"]
    assert offered["shout"]["parameters"]["required"] == ["text"]
    messages = server.requests[1].messages
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "tool", "tool"]
    assert messages[2]["tool_calls"] == [first, second]
    assert [message["tool_call_id"] for message in messages[3:]] == [first["id"], second["id"]]
    assert server.requests[1].tool_results == [{"text": "A"}, {"text": "B"}]


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        (call("shoot", text="a"), "Did you mean 'shout'?"),
        (call("shout", txt="a"), "text: Field required"),
        (call("erase", text="a"), "read-only does not allow erase"),
        (call("shut", text="a"), "The shop is shut. Come back later."),
        (call("crash", text="a"), "crash failed unexpectedly (RuntimeError)."),
        ({"function": {"name": "shout", "arguments": '{"text": '}}, "not a valid JSON object"),
    ],
)
def test_a_bad_call_fails_alone_and_the_model_is_told(bad, told):
    server = ModelServer(calls(bad, call("shout", text="a")), DONE)
    assert run(server) == Total(total=3)
    failed, succeeded = server.requests[1].tool_results
    assert told in failed["error"]
    assert "hunter2" not in failed["error"]
    assert succeeded == {"text": "A"}


def test_a_malformed_call_goes_back_well_formed():
    server = ModelServer(calls({"function": {"name": "shout", "arguments": "{oops"}}), DONE)
    run(server)
    *_, asked, result = server.requests[1].messages
    function = {"name": "shout", "arguments": "{}"}
    assert asked["tool_calls"] == [{"id": result["tool_call_id"], "type": "function", "function": function}]


def test_an_oversized_result_is_cut_and_says_so():
    server = ModelServer(calls(call("shout", text="a" * 2 * MOST_RESULT_CHARACTERS)), DONE)
    run(server)
    shown, notice = server.requests[1].messages[-1]["content"].split("\n")
    assert len(shown) == MOST_RESULT_CHARACTERS
    assert notice.startswith("[Cut:")


def test_a_flood_of_calls_is_answered_but_not_all_run():
    server = ModelServer(calls(*(call("shout", text="a") for _ in range(MOST_CALLS_PER_ROUND + 1))), DONE)
    run(server)
    *ran, refused = server.requests[1].tool_results
    assert ran == [{"text": "A"}] * MOST_CALLS_PER_ROUND
    assert "Not run" in refused["error"]


def test_the_last_round_demands_an_answer_and_ends_the_loop():
    server = ModelServer(then=calls(call("shout", text="a")))
    with pytest.raises(InvalidAnswerError, match="within 3 rounds"):
        run(server, rounds=3)
    assert [request.body.get("tool_choice") for request in server.requests] == [None, None, "none"]
    assert "final answer" in server.requests[-1].messages[-1]["content"]


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"total": 3}\n```',
        'Here {as asked}:\n```\n{"total": 3, "note": "``` }"}\n```\nAnything else? {}',
        '<think>Perhaps {"total": 1, "or</think>{"total": 3}',
        'First {"total": 1}, but on reflection {"total": 3}',
    ],
)
def test_finds_the_answer_whatever_surrounds_it(text):
    assert run(ModelServer(says(text))) == Total(total=3)


@pytest.mark.parametrize(
    ("invalid", "told"),
    [
        (says({"total": "many"}), "total: Input should be a valid integer"),
        (says("About three."), "no JSON object"),
        (says('{"parts": [{"total": 1}, {"tot'), "no JSON object"),
        (says('<think>Perhaps {"total": 1}'), "no JSON object"),
        (says('{"a":' * 5000), "no JSON object"),
        (completion({"content": None}), "no JSON object"),
        (completion({"content": '{"tot'}, finish_reason="length"), "cut off"),
    ],
)
def test_an_invalid_answer_may_be_repaired(invalid, told):
    server = ModelServer(invalid, DONE)
    assert run(server) == Total(total=3)
    assert told in server.requests[1].messages[-1]["content"]


@pytest.mark.parametrize(("rounds", "requests"), [(5, 2), (1, 1)])
def test_there_is_one_repair_and_only_within_the_round_limit(rounds, requests):
    server = ModelServer(then=says("No idea."))
    with pytest.raises(InvalidAnswerError, match="not valid"):
        run(server, rounds)
    assert len(server.requests) == requests
