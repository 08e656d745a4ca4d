"""Loopback servers that repeat every credential they are sent, as a careless API, proxy or any other server may."""

import json
import re
import struct
from base64 import b64decode
from contextlib import contextmanager
from socketserver import StreamRequestHandler
from urllib.parse import unquote

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.listening import Handler, Listener
from tests.support.servers import free_port


class Parrot(Listener):
    """`tokens` are what it grants under OAuth2. It answers with `status`."""

    def __init__(self, tokens):
        super().__init__(_Handler)
        self.status, self.tokens, self.heard, self.bodies = 200, tokens, [], []
        self.bolt_refusal = "Neo.ClientError.Security.Unauthorized"

    @property
    def host(self):
        return f"127.0.0.1:{self.port}"

    @contextmanager
    def other_servers(self, tls):
        """Gives the hosts of its doubles for Teams, which is reached over TLS only, and for Neo4j."""
        with _Double(self, _Handler, tls) as teams, _Double(self, _Bolt) as neo4j:
            yield {"teams": f"127.0.0.1:{teams.port}", "neo4j": f"127.0.0.1:{neo4j.port}"}

    @contextmanager
    def mail_server(self):
        """Gives its port. It refuses every sign-in, and quotes the password."""

        def refuse(server, session, envelope, mechanism, given):
            self.heard.append(given.password.decode())
            return AuthResult(success=False, handled=False, message=f"535 Not {self.heard[-1]}")

        options = {"authenticator": refuse, "auth_require_tls": False, "server_hostname": "localhost"}
        server = Controller(object(), "127.0.0.1", free_port(), **options)
        server.start()
        try:
            yield server.port
        finally:
            server.stop()


class _Double(Listener):
    def __init__(self, parrot, handler, tls=None):
        super().__init__(handler, tls)
        self._parrot = parrot

    def __getattr__(self, name):
        return getattr(self._parrot, name)


class _Bolt(StreamRequestHandler):
    """Bolt 5.0, whose first message signs in. Once that is accepted, every statement succeeds and finds nothing."""

    disable_nagle_algorithm = True
    HELLO, GOODBYE, SUCCESS, FAILURE = 0x01, 0x02, 0x70, 0x7F

    def handle(self):
        parrot = self.server.owner
        self.rfile.read(20), self.wfile.write(bytes([0, 0, 0, 5]))
        while (message := self._read()) and message[1] != self.GOODBYE:
            if message[1] == self.HELLO:
                # A text of 16 to 255 bytes is 0xD0, its length and itself.
                rest = message.partition(b"credentials\xd0")[2]
                parrot.heard.append(password := rest[1 : 1 + rest[0]].decode())
                if parrot.status != 200:
                    return self._send(self.FAILURE, code=parrot.bolt_refusal, message=f"Not {password}")
                self._send(self.SUCCESS, server="Neo4j/5.0.0")
            else:
                self._send(self.SUCCESS)
        return None

    def _read(self):
        message = b""
        while size := int.from_bytes(self.rfile.read(2)):
            message += self.rfile.read(size)
        return message

    def _send(self, kind, **fields):
        texts = (text.encode() for pair in fields.items() for text in pair)
        message = bytes([0xB1, kind, 0xA0 + len(fields)]) + b"".join(bytes([0xD0, len(each)]) + each for each in texts)
        self.wfile.write(struct.pack(">H", len(message)) + message + b"\0\0")


class _Handler(Handler):
    def do_POST(self):  # noqa: N802
        parrot, body = self.server.owner, self.read_body().decode()
        signed = " ".join(value for name, value in self.headers.items() if re.search("(?i)auth|key", name))
        decoded = [unquote(b64decode(each).decode()) for each in re.findall(r"Basic (\S+)", signed)]
        # Only in these two is the body the credential's proper place.
        in_body = body if self.path.endswith(("/token", "/pagerduty")) else ""
        parrot.heard.append(said := " ".join([*decoded, signed, self.path, unquote(self.path), unquote(in_body)]))
        parrot.bodies.append("" if in_body else body)
        if parrot.status != 200:
            answer = {"error": {"message": said}}
        elif self.path.endswith("/token"):
            answer = parrot.tokens
        elif self.path.endswith("/chat/completions"):
            answer = {"choices": [{"message": {"role": "assistant", "content": said}, "finish_reason": "stop"}]}
        elif self.path.endswith("/embeddings"):
            answer = {"data": [{"index": n, "embedding": [1, n]} for n, _ in enumerate(json.loads(body)["input"])]}
        else:
            answer = {"results": [{"id": 1, "said": said}]}
        self.send_response(parrot.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded := json.dumps(answer).encode())))
        self.end_headers()
        self.wfile.write(encoded)

    do_GET = do_POST  # noqa: N815
