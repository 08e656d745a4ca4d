"""Loopback servers that repeat every credential they are sent, as a careless API, proxy, model or mail server may."""

import json
import re
from base64 import b64decode
from contextlib import contextmanager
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

    @property
    def host(self):
        return f"127.0.0.1:{self.port}"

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
