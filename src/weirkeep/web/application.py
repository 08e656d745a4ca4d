"""Puts the API and the console together."""

import logging
from functools import cache
from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute

from weirkeep.core.errors import WeirkeepError
from weirkeep.web import api, console, events, metrics
from weirkeep.web.console.assets import Assets
from weirkeep.web.console.visit import error_page
from weirkeep.web.errors import FaultJson, Refusal
from weirkeep.web.gate import API, Gate, is_for_programs
from weirkeep.web.site import Site

_DESCRIPTION = f"""\
Every route but `/health` needs `Authorization: Bearer TOKEN`. Lists are plain arrays, paged by `limit` and `offset`,
with their whole length in `X-Total-Count`. A WebSocket at `{API}/events` carries events."""
_WORDING = {404: "Nothing is at this address.", 405: "This address does not take that method."}


def create_app(site: Site) -> FastAPI:
    app = FastAPI(
        title="Weirkeep",
        version=version("weirkeep"),
        description=_DESCRIPTION,
        openapi_url=f"{API}/openapi.json",
        # These pages load scripts from another host. The console has its own.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.routes.extend(_routes())
    app.mount("/static", Assets())
    for kind in (WeirkeepError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _on_error)
    app.state.durations = metrics.request_durations()
    app.add_middleware(Gate, site=site, answer=_answer)
    app.add_middleware(metrics.Timing, durations=app.state.durations)
    app.add_exception_handler(Exception, _on_error)
    return app


@cache
def _routes() -> list[BaseRoute]:
    """They hold nothing of a project's, and take half a second to prepare."""
    every = APIRouter(generate_unique_id_function=lambda route: route.name)
    for router in (*api.ROUTERS, events.router, metrics.router, *console.ROUTERS):
        every.include_router(router)
    return every.routes


def _on_error(request: Request, error: Exception) -> Response:
    match error:
        case WeirkeepError():
            refusal = Refusal.of(error)
        case RequestValidationError():
            refusal = Refusal.of_validation(error.errors())
        case HTTPException():
            message = _WORDING.get(error.status_code) or f"{error.detail.rstrip('.')}."
            faults: list[FaultJson] = [{"field": "body", "message": message}] if error.status_code == 400 else []
            refusal = Refusal(error.status_code, message, faults, error.headers or {})
        case _:
            logging.getLogger("weirkeep").error("%s %s failed.", request.method, ascii(request.scope["path"]))
            refusal = Refusal(500, f"Unexpected {type(error).__name__}. This is a bug; the server's log has the rest.")
    return _answer(request, refusal)


def _answer(request: HTTPConnection, refusal: Refusal) -> Response:
    if is_for_programs(request):
        return JSONResponse(refusal.to_json(), refusal.status, refusal.headers)
    return error_page(request, refusal)
