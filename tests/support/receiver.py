"""A loopback HTTP server that keeps what it is sent, and can be down, slow or refusing.

with Receiver() as receiver:
    settings = f"alerts: [{{webhook: '{receiver.url}'}}]"
    ...
    assert receiver.events == ["incident.opened"]
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message

from tests.support.listening import Handler, Listener


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(Listener):
    def __init__(self, tls=None):
        super().__init__(_Handler, tls)
        # A status, or a function from the request to one.
        self.status = 200
        self.reply_headers = {}
        # While this is set, the answer comes a byte at a time and never ends.
        self.dripping = False
        self.requests, self.accepted = [], []

    @property
    def url(self):
        return f"{super().url}/hook"

    @property
    def events(self):
        return [request.json["event"] for request in self.accepted]

    @property
    def incidents(self):
        return [request.json["incident"] for request in self.accepted]


class _Handler(Handler):
    def answer(self):
        receiver, body = self.server.owner, self.read_body()
        receiver.requests.append(request := Request(self.command, self.path, self.headers, body))
        with suppress(OSError):
            self._drip() if receiver.dripping else self._reply(receiver, request)

    do_GET = do_POST = answer  # noqa: N815

    def _reply(self, receiver, request):
        status = receiver.status(request) if callable(receiver.status) else receiver.status
        if status < 300:
            receiver.accepted.append(request)
        # Slack says "ok". Errors echo the path, as many servers' pages do.
        body = b"ok" if status < 300 else f"Cannot serve {request.path}".encode()
        self.send_response(status)
        for name, value in {**receiver.reply_headers, "content-length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def _drip(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nx-drip: ")
        while not self.server.stopped.wait(0.02):
            self.wfile.write(b".")
