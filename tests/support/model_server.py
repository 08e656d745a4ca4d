"""An OpenAI-compatible server on loopback that plays back scripted replies.

with ModelServer(calls(call("list_warehouse_schemas")), says({"proposals": []})) as server:
    Gateway(open_client(server.settings()), server.settings())
"""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal

from tests.support.listening import Handler, Listener
from weirkeep.core.settings import ModelSettings

# Not OPENAI_API_KEY, so that a developer's real key is never picked up.
KEY_VARIABLE = "WEIRKEEP_TEST_MODEL_KEY"
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
_call_numbers = count(1)


@dataclass(frozen=True)
class Request:
    path: str
    # Names are in lower case.
    headers: dict[str, str]
    body: dict[str, Any]

    @property
    def messages(self) -> list[dict[str, Any]]:
        return self.body["messages"]

    @property
    def tool_results(self) -> list[Any]:
        return [json.loads(message["content"]) for message in self.messages if message["role"] == "tool"]


@dataclass(frozen=True)
class Response:
    """A body that is not text is sent as JSON. `stall` and `drip` never finish."""

    body: Any = ""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    fault: Literal["stall", "drip", "drip_headers", "hang_up", "half_body"] | None = None


def completion(message: dict[str, Any], usage: Any = USAGE, finish_reason: str = "stop") -> Response:
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}
    return Response(body | ({"usage": usage} if usage else {}))


def says(answer: Any, usage: Any = USAGE) -> Response:
    """A final answer. Anything but text is written as JSON."""
    return completion({"content": answer if isinstance(answer, str) else json.dumps(answer)}, usage)


def call(tool: str, /, **arguments: Any) -> dict[str, Any]:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"id": f"call_{next(_call_numbers)}", "type": "function", "function": function}


def calls(*tool_calls: Any) -> Response:
    return completion({"content": None, "tool_calls": list(tool_calls)}, finish_reason="tool_calls")


def fails(status: int, message: str = "Scripted failure", headers: Mapping[str, str] | None = None) -> Response:
    return Response({"error": {"message": message}}, status, headers or {})


Scripted = Response | Callable[[Request], Response]


class ModelServer(Listener):
    """Gives the replies in order, and `then` ever after. `replies` may be extended while it runs."""

    def __init__(self, *replies: Scripted, then: Scripted | None = None) -> None:
        super().__init__(_Handler)
        self.replies = list(replies)
        self.requests: list[Request] = []
        self._then = then or fails(400, "The script has no more replies")
        self._lock = threading.Lock()

    @property
    def url(self) -> str:
        return f"{super().url}/v1"

    def settings(self, **changes: Any) -> ModelSettings:
        return ModelSettings(**{"name": "scripted", "base_url": self.url, "api_key_env": KEY_VARIABLE} | changes)

    def reply_to(self, request: Request) -> Response:
        with self._lock:
            self.requests.append(request)
            reply = self.replies.pop(0) if self.replies else self._then
        return reply(request) if callable(reply) else reply


class _Handler(Handler):
    def do_POST(self) -> None:  # noqa: N802
        body = json.loads(self.read_body())
        headers = {name.lower(): value for name, value in self.headers.items()}
        with suppress(ConnectionError):
            self._send(self.server.owner.reply_to(Request(self.path, headers, body)))

    def _send(self, response: Response) -> None:
        is_text = isinstance(response.body, str)
        body = (response.body if is_text else json.dumps(response.body)).encode()
        if response.fault == "stall":
            self.server.stopped.wait()
        if response.fault in ("stall", "hang_up"):
            return
        # With no Date header, since the tests' clock is not the machine's.
        self.send_response_only(response.status)
        self.send_header("Content-Type", "text/html" if is_text else "application/json")
        for name, value in response.headers.items():
            self.send_header(name, value)
        if response.fault == "drip_headers":
            self.flush_headers()
            self.wfile.write(b"X-Padding:")
        else:
            if response.fault != "drip":
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if response.fault else body)
        while response.fault in ("drip", "drip_headers") and not self.server.stopped.wait(0.02):
            self.wfile.write(b" ")
