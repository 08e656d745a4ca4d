"""What every request passes first: its host, its origin, its sender, their rate, and its size. Few paths are open."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from weirkeep.app.project import Project
from weirkeep.app.sessions import find_session
from weirkeep.app.users import actor_for_token
from weirkeep.core import limits
from weirkeep.core.actors import Actor
from weirkeep.core.errors import TooManyAttemptsError, WeirkeepError
from weirkeep.web.errors import Refusal
from weirkeep.web.site import LOOPBACK, Site

API = "/api/v1"
OPEN_PATHS = (f"{API}/health", "/sign-in", "/sign-in/link")
_UPLOAD = re.compile(rf"({API})?/(teams/[^/]+/files|documents)")
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    # Under no-referrer, browsers send a form's origin as "null".
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NO_TOKEN = Refusal(
    401,
    "This needs a valid token. Send `Authorization: Bearer TOKEN`; `weirkeep token create USER` makes one.",
    headers={"WWW-Authenticate": "Bearer"},
)


def is_for_programs(request: HTTPConnection) -> bool:
    """These paths take a token and never a cookie, so no other site can call them in a user's name."""
    path: str = request.scope["path"]
    return path.startswith("/api/") or path == "/metrics"


def cookie_name(request: HTTPConnection, purpose: str) -> str:
    """Browsers share cookies between ports, and two projects may be served side by side."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"weirkeep_{purpose}" + (f"_{port}" if port.isdecimal() else "")


def identify(request: HTTPConnection, project: Project) -> Actor | None:
    if is_for_programs(request):
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return actor_for_token(project, token.strip()) if scheme.lower() == "bearer" else None
    secret = request.cookies.get(cookie_name(request, "session"))
    request.state.session = session = find_session(project, secret) if secret else None
    return session.user.actor if session else None


class Gate:
    def __init__(self, app: ASGIApp, site: Site, answer: Callable[[HTTPConnection, Refusal], Response]) -> None:
        self.app, self.site, self.answer = app, site, answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, send = HTTPConnection(scope), _with_headers(send)
        refusal = await run_in_threadpool(self._admit, request)
        if scope["type"] == "websocket":
            return await (send({"type": "websocket.close"}) if refusal else self.app(scope, receive, send))
        if not refusal:
            most = _most_body_bytes(request)
            if (body := await _read_within(request, receive, most)) is not None:
                return await self.app(scope, _replaying(body, receive), send)
            cause = f"The body is larger than {most:,} bytes. Send less at a time, or raise console.most_body_bytes."
            refusal = Refusal(413, cause, [{"field": "body", "message": cause}])
        if refusal.status == 401 and not is_for_programs(request):
            return await _to_sign_in(request)(scope, receive, send)
        return await (await run_in_threadpool(self.answer, request, refusal))(scope, receive, send)

    def _admit(self, request: HTTPConnection) -> Refusal | None:
        state, path = request.state, request.scope["path"]
        state.site, state.project, state.actor, state.session = self.site, self.site.project, None, None
        if refusal := self._wrong_host(request) or _wrong_origin(request):
            return refusal
        if path.startswith("/static/"):
            return None
        try:
            state.actor = identify(request, state.project)
            if state.actor:
                most = state.project.settings.console.most_requests_a_minute
                self.site.request_rate.count(state.actor.name, most, state.project.clock())
        except TooManyAttemptsError as error:
            return Refusal.of(error)
        except WeirkeepError:
            return Refusal(503, "Weirkeep's state cannot be read. Run `weirkeep status` on the server for the cause.")
        return None if state.actor or path in OPEN_PATHS else _NO_TOKEN

    def _wrong_host(self, request: HTTPConnection) -> Refusal | None:
        """A page on another site can point its own name at this address, but the request then carries that name."""
        settings, given = request.state.project.settings.console, request.headers.get("host", "")
        known = {*LOOPBACK, self.site.bound_to, *settings.hosts, urlsplit(settings.url or "").netloc}
        if given and _without_port(given) in set(map(_without_port, known)):
            return None
        return Refusal(421, "Weirkeep does not answer under this host name. Set console.url or console.hosts.")


def _without_port(host: str) -> str:
    name, colon, port = host.lower().rpartition(":")
    return name if colon and port.isdecimal() else host.lower()


def _wrong_origin(request: HTTPConnection) -> Refusal | None:
    origin, is_socket = request.headers.get("origin"), request.scope["type"] == "websocket"
    if not is_socket and request.scope["method"] in _SAFE_METHODS:
        return None
    # Browsers always give a socket's origin. A form that gives none still has to bring its CSRF token.
    if origin is None and (is_for_programs(request) or not is_socket):
        return None
    host = request.headers["host"].lower()
    if origin and origin.lower() in (f"http://{host}", f"https://{host}", request.state.project.settings.console.url):
        return None
    return Refusal(403, "The request comes from another site. Behind a proxy, set console.url.")


def _to_sign_in(request: HTTPConnection) -> Response:
    if "hx-request" in request.headers:
        return Response(status_code=401, headers={"HX-Refresh": "true"})
    wanted = quote(request.scope["path"]) + (
        f"?{query}" if (query := request.scope["query_string"].decode("latin-1")) else ""
    )
    return RedirectResponse("/sign-in" + (f"?next={quote(wanted, safe='/')}" if wanted != "/" else ""), 303)


def _most_body_bytes(request: HTTPConnection) -> int:
    most: int = request.state.project.settings.console.most_body_bytes
    is_upload = request.state.actor and _UPLOAD.fullmatch(request.scope["path"])
    # Base64 in lines takes 37% more.
    return most + limits.DOCUMENT_BYTES * 7 // 5 if is_upload else most


async def _read_within(request: HTTPConnection, receive: Receive, most: int) -> Message | None:
    stated = request.headers.get("content-length", "0")
    if not stated.isdecimal() or len(stated) > 18 or int(stated) > most:
        return None
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > most:
            return None
        if not message.get("more_body"):
            return {"type": "http.request", "body": bytes(body)}
    return message


def _replaying(first: Message, receive: Receive) -> Receive:
    waiting = [first]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


def _with_headers(send: Send) -> Send:
    async def sending(message: Message) -> Any:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return sending
