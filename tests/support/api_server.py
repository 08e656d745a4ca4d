"""A loopback HTTP server whose answers a test scripts.

with ApiServer() as api:
    api.on("/gifts", {"results": []})                       # JSON; text is HTML; bytes go as they are
    api.on("/gifts", Answer(status=503), {"results": []})   # in turn, and the last one from then on
    api.on("/gifts", lambda request: {"page": request.query["page"]})
    api.on("*", Answer("gone", 410, {"Sunset": "..."}))     # every other path
    ...
    assert api.requests[0].query == {"page": "1"}
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from tests.support.listening import Handler, Listener
from tests.support.receiver import Request

ALLOW_LOOPBACK = "network:\n  allow: [127.0.0.1]\n"


@dataclass(frozen=True)
class Answer:
    # An iterator of bytes is sent piece by piece, and its end closes the connection.
    body: Any = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    # Closes the connection after this many bytes of the body, or with -1 before any answer.
    break_after: int | None = None


def redirect(location, status=302):
    return Answer(status=status, headers={"Location": location})


class ApiRequest(Request):
    """`path` includes the query, and `route` does not."""

    @property
    def route(self):
        return self.path.partition("?")[0]

    @property
    def query_pairs(self):
        return parse_qsl(self.path.partition("?")[2], keep_blank_values=True)

    @property
    def query(self):
        return dict(self.query_pairs)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))


class _Handler(Handler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.read_body()
        self.close_connection = True
        if not self.server.stopped.is_set():
            answer = self.server.owner.answer(ApiRequest(self.command, self.path, self.headers, body))
            with suppress(OSError):
                self._send(answer)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = answer  # noqa: N815

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def _send(self, answer):
        if answer.break_after == -1:
            return
        body, kind = _encoded(answer.body)
        headers = {"content-type": kind, **({"content-length": len(body)} if isinstance(body, bytes) else {})}
        self.send_response(answer.status)
        for name, value in (headers | {name.lower(): value for name, value in answer.headers.items()}).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        for piece in [body[: answer.break_after]] if isinstance(body, bytes) else body:
            self.wfile.write(piece)
        self.close_connection = answer.break_after is not None or not isinstance(body, bytes)


def _encoded(body):
    if isinstance(body, bytes | Iterator):
        return body, "application/octet-stream"
    if isinstance(body, str):
        return body.encode(), "text/html; charset=utf-8"
    return json.dumps(body).encode(), "application/json"


class ApiServer(Listener):
    def __init__(self, tls=None):
        super().__init__(_Handler, tls)
        self.requests, self._scripts = [], {}

    def on(self, route, *answers):
        self._scripts[route] = list(answers)

    def reset(self):
        self._scripts.clear()
        self.requests.clear()

    def answer(self, request):
        self.requests.append(request)
        script = self._scripts.get(request.route) or self._scripts.get("*") or [Answer({"error": "no such path"}, 404)]
        step = script.pop(0) if len(script) > 1 else script[0]
        given = step(request) if callable(step) else step
        return given if isinstance(given, Answer) else Answer(given)
