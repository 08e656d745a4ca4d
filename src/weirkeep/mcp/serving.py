"""Serves the tools over stdio, to whoever started the command, or over HTTP, to holders of a token."""

from collections.abc import Callable
from math import ceil
from typing import Any

import anyio
import uvicorn
from anyio import to_thread
from mcp.server import Server
from mcp.server.stdio import stdio_server
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from weirkeep.app.project import Project
from weirkeep.app.serving import LiveProject, listening
from weirkeep.app.users import actor_for_token
from weirkeep.core import limits
from weirkeep.core.actors import Actor
from weirkeep.core.errors import TooManyAttemptsError, WeirkeepError
from weirkeep.mcp.server import Request, build_server
from weirkeep.runtime.access.rates import RequestRate
from weirkeep.runtime.access.users import get_user

PATH = "/mcp"
_ACTOR = "weirkeep.actor"
_NO_TOKEN = "Send `Authorization: Bearer TOKEN` with a valid token. `weirkeep token create USER` makes one."


def serve_stdio(project: Project, who: Actor | str) -> None:
    """`who` may be a user's name. Returns when the client hangs up."""

    def actor_of(_: object) -> Actor:
        if isinstance(who, Actor):
            return who
        with project.store.read() as transaction:
            return get_user(transaction, who).actor

    # An unknown user is refused now, and not at the first call.
    actor_of(None)
    anyio.run(_over_stdio, build_server(LiveProject(project), actor_of))


async def _over_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def http_app(project: Project, host: str) -> ASGIApp:
    """It keeps no sessions, so every request stands on its own token."""

    def actor_of(request: Request) -> Actor:
        assert request.request is not None
        actor: Actor = request.request.scope[_ACTOR]
        return actor

    live, rate = LiveProject(project), RequestRate()
    tools = build_server(live, actor_of).streamable_http_app(
        streamable_http_path=PATH,
        json_response=True,
        stateless_http=True,
        host=host,
        max_request_body_size=limits.MCP_BODY_BYTES,
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
            try:
                actor = await to_thread.run_sync(actor_for_token, project, token.strip())
            except WeirkeepError:
                return await JSONResponse({"error": "The token could not be checked."}, 503)(scope, receive, send)
            if actor is None or scheme.lower() != "bearer":
                refusal = JSONResponse({"error": _NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})
                return await refusal(scope, receive, send)
            try:
                rate.count(actor.name, live.project.settings.console.most_requests_a_minute, project.clock())
            except TooManyAttemptsError as error:
                refusal = JSONResponse({"error": str(error)}, 429, {"Retry-After": str(ceil(error.seconds))})
                return await refusal(scope, receive, send)
            scope[_ACTOR] = actor
        return await tools(scope, receive, send)

    return guarded


def serve_http(project: Project, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. Port 0 takes any that is free."""
    with listening(host, port) as listener:
        config = uvicorn.Config(http_app(project, host), log_level="error", ws="none", timeout_graceful_shutdown=5)
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}{PATH}")
        uvicorn.Server(config).run([listener])
