import socket
from contextlib import ExitStack
from datetime import UTC, datetime

import openai
import pytest

from tests.support.model_server import KEY_VARIABLE, ModelServer, Response, calls, completion, fails, says
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, UnavailableError, WeirkeepError
from weirkeep.llm.gateway import LONGEST_WAIT_SECONDS, BudgetError, Gateway, Usage
from weirkeep.llm.messages import user_message

KEY = "sk-very/secret-0123456789"
HI = [user_message("hi")]
NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)


@pytest.fixture
def waits():
    return []


@pytest.fixture
def serve(waits):
    """Gateways on a plain client with the SDK's own retries left on, as Dagster supplies it."""
    with ExitStack() as stack:

        def start(*replies, then=None, **changes):
            server = stack.enter_context(ModelServer(*replies, then=then))
            settings = server.settings(**changes)
            client = stack.enter_context(openai.OpenAI(api_key=KEY, base_url=settings.base_url))
            return server, Gateway(client, settings, sleep=waits.append, clock=lambda: NOW)

        yield start


def test_asks_the_configured_model_and_adds_up_its_tokens(serve):
    server, gateway = serve(says("one"), says("two"))
    assert [gateway.ask(HI).text, gateway.ask(HI).text] == ["one", "two"]
    assert server.requests[0].path == "/v1/chat/completions"
    assert server.requests[0].body == {"model": "scripted", "messages": HI}
    assert gateway.usage == Usage(calls=2, input_tokens=200, output_tokens=20)


def test_needs_a_model_name(serve):
    with pytest.raises(InvalidInputError, match=r"model\.name"):
        serve(name=None)


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": None}, "lots"])
def test_estimates_tokens_that_the_server_did_not_count(serve, usage):
    _, gateway = serve(says("word " * 400, usage))
    gateway.ask([user_message("word " * 800)])
    assert gateway.usage.input_tokens == pytest.approx(1000, rel=0.1)
    assert gateway.usage.output_tokens == pytest.approx(500, rel=0.1)


def test_sends_nothing_that_the_budget_cannot_cover(serve):
    server, gateway = serve(then=says("more"), token_budget=225)
    gateway.ask(HI)
    gateway.ask(HI)
    with pytest.raises(BudgetError, match=r"220 are spent.*model\.token_budget"):
        gateway.ask(HI)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "failure",
    [
        fails(408),
        fails(429),
        fails(500),
        Response("<html><title>Bad Gateway</title></html>", 502),
        Response("", 503),
        Response(fault="hang_up"),
        Response(says("lost").body, fault="half_body"),
        Response({"choices": []}),
        Response({"choices": None}),
        Response({"error": {"code": 502, "message": "The provider is down"}}),
    ],
)
def test_retries_a_transient_failure(serve, failure):
    _, gateway = serve(failure, says("fine"))
    assert gateway.ask(HI).text == "fine"
    assert gateway.usage.calls == 1


def test_backs_off_and_gives_up_after_the_configured_retries(serve, waits):
    server, gateway = serve(then=fails(503, "Overloaded"), retries=3)
    with pytest.raises(UnavailableError, match=r"HTTP 503 \(4 attempts\): Overloaded\."):
        gateway.ask(HI)
    assert len(server.requests) == 4
    assert len(waits) == 3
    assert waits[0] < waits[1] < waits[2]


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("86400", LONGEST_WAIT_SECONDS), ("Mon, 02 Mar 2026 12:00:09 GMT", 9), ("soon", 0.44), ("-5", 0.44)],
)
def test_honours_retry_after_up_to_a_cap(serve, waits, header, seconds):
    _, gateway = serve(fails(429, headers={"Retry-After": header}), says("fine"))
    gateway.ask(HI)
    assert waits == [pytest.approx(seconds, abs=0.07)]


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        (fails(401), KEY_VARIABLE),
        (fails(404, "No such model"), r"No such model\. Check model\.name"),
        (fails(400, "Tools are not supported"), "can call tools"),
        (Response({"error": {"code": "insufficient_quota"}}, 429), "credit"),
        (Response({"detail": "Not Found"}, 404), "HTTP 404: Not Found"),
        (Response("<!doctype html><title>Sign in</title>"), r"web page titled 'Sign in'.*model\.base_url"),
        (Response({"error": "Unexpected endpoint"}), "Unexpected endpoint"),
        (Response([1, 2]), "other than a chat completion"),
        (Response("x" * (limits.MODEL_REPLY_BYTES + 1)), "more than 16 MB"),
    ],
)
def test_does_not_retry_what_would_fail_again(serve, failure, expected):
    server, gateway = serve(then=failure)
    with pytest.raises(InvalidInputError, match=expected):
        gateway.ask(HI)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "endless",
    [Response(fault="stall"), Response(fault="drip"), Response(fault="drip_headers"), Response("", 500, fault="drip")],
)
def test_gives_up_on_a_reply_that_never_ends(serve, endless):
    _, gateway = serve(endless, timeout_seconds=0.2, retries=0)
    with pytest.raises(UnavailableError, match=r"within 0\.2 s.*model\.timeout_seconds"):
        gateway.ask(HI)


def test_a_server_that_is_down_is_named_without_the_urls_password(serve):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}"
        _, gateway = serve(base_url=f"http://me:hunter2@{address}/v1")
        with pytest.raises(UnavailableError, match=f"at {address} could not be reached") as raised:
            gateway.ask(HI)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "echo",
    [
        fails(401, f"Incorrect key: {KEY}"),
        fails(500, "x" * 280 + KEY),
        Response(f"<html><title>Bearer {KEY}</title></html>", 403),
        Response("Bearer " + KEY.replace("/", "%2F")),
        Response({"error": {"message": KEY}}),
    ],
)
def test_an_error_never_holds_the_key(serve, echo):
    _, gateway = serve(echo, retries=0)
    with pytest.raises(WeirkeepError, match=r"\[key\]") as raised:
        gateway.ask(HI)
    assert "secret" not in str(raised.value)
    assert raised.value.__context__ is None


def test_a_reply_never_holds_the_key(serve):
    _, gateway = serve(says(f"You sent {KEY}"))
    assert gateway.ask(HI).text == "You sent [key]"


@pytest.mark.parametrize(
    ("content", "text"), [(None, ""), ([{"type": "text", "text": "a"}, {"type": "thinking"}, {"text": "b"}], "ab")]
)
def test_reads_content_in_any_form(serve, content, text):
    _, gateway = serve(completion({"content": content, "tool_calls": None}))
    assert gateway.ask(HI).text == text


@pytest.mark.parametrize(
    ("given", "read"),
    [('{"a": 1}', {"a": 1}), ({"a": 1}, {"a": 1}), ("", {}), (None, {}), ('{"a": ', None), ("[1]", None), (7, None)],
)
def test_reads_arguments_in_any_form(serve, given, read):
    _, gateway = serve(calls({"id": "1", "function": {"name": "f", "arguments": given}}))
    assert gateway.ask(HI).tool_calls[0].arguments == read


def test_every_tool_call_gets_an_id_of_its_own(serve):
    _, gateway = serve(calls({"id": "same"}, {"id": "same"}, {"id": None}, {"id": ""}, {}))
    ids = [call.id for call in gateway.ask(HI).tool_calls]
    assert ids[0] == "same"
    assert len(set(ids)) == 5
    assert all(ids)
