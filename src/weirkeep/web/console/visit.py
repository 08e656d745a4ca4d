"""One request for a page: who asks, what they typed, and the ways to answer."""

import hashlib
import hmac
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from typing import Annotated, Any, ParamSpec, TypeVar
from urllib.parse import quote, unquote

from fastapi import APIRouter, Query
from starlette.datastructures import FormData, UploadFile
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response

from weirkeep.app.links import Links
from weirkeep.app.overview import Attention, attention
from weirkeep.app.owners import may_read
from weirkeep.app.playbooks.runner import Runner
from weirkeep.app.project import Project
from weirkeep.app.sessions import Session
from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import InvalidInputError, WeirkeepError, about_field
from weirkeep.core.paging import Window
from weirkeep.core.typed import parse_minutes
from weirkeep.core.wording import clipped
from weirkeep.web.api.callers import Caller
from weirkeep.web.console.rendering import templates, url
from weirkeep.web.errors import Refusal
from weirkeep.web.gate import cookie_name

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
PER_PAGE = 50
# At twelve bytes a character, it still fits a cookie.
_LONGEST_NOTICE = 330


def page_router() -> APIRouter:
    return APIRouter(include_in_schema=False)


def window(page: int, size: int = PER_PAGE) -> Window:
    return Window(size, (page - 1) * size)


@dataclass(frozen=True)
class Typed:
    """What to show in one form's fields: what was sent, if this is the form that was refused."""

    sent: FormData | None = None
    faults: Mapping[str, str] = field(default_factory=dict)
    is_editing: bool = False

    def value(self, name: str, otherwise: object = "") -> str:
        return str(self.sent.get(name, "")) if self.sent is not None else "" if otherwise is None else str(otherwise)

    def before(self, name: str, otherwise: Sequence[object]) -> Sequence[object]:
        return self.sent.getlist(f"was {name}") if self.sent is not None else otherwise

    def has(self, name: str, value: str, otherwise: bool) -> bool:
        return value in self.sent.getlist(name) if self.sent is not None else otherwise


@dataclass
class Visit:
    request: HTTPConnection
    form: FormData = field(default_factory=FormData)
    refusal: Refusal | None = None
    _again: Callable[[], Response] | None = None

    @property
    def project(self) -> Project:
        project: Project = self.request.state.project
        return project

    @property
    def runner(self) -> Runner:
        runner: Runner = self.request.state.site.runner
        return runner

    @property
    def session(self) -> Session:
        session: Session = self.request.state.session
        return session

    @property
    def actor(self) -> Actor:
        return self.session.user.actor

    @property
    def caller(self) -> Caller:
        return Caller(self.project, self.actor)

    @property
    def can_edit(self) -> bool:
        return self.actor.access >= Access.EDITOR

    @property
    def is_administrator(self) -> bool:
        return self.actor.access is Access.ADMINISTRATOR

    @property
    def address(self) -> str:
        return self.request.client.host if self.request.client else ""

    @cached_property
    def now(self) -> datetime:
        return self.project.clock()

    @cached_property
    def links(self) -> Links:
        return Links.of(self.project)

    @cached_property
    def attention(self) -> Attention:
        return attention(*self.caller)

    @cached_property
    def csrf_secret(self) -> str:
        """Before there is a session, that of a cookie which the sign-in page sets."""
        return self.session.secret if self.session else self.cookie("form") or secrets.token_urlsafe(32)

    @property
    def csrf(self) -> str:
        return hmac.new(self.csrf_secret.encode(), b"csrf", hashlib.sha256).hexdigest()

    @property
    def notice(self) -> str:
        return unquote(self.cookie("notice"))

    def may_read(self, owner: str) -> bool:
        return may_read(*self.caller, owner)

    def here(self, path: str | None = None, /, **changes: object) -> str:
        """This address, with another path or other values in its query."""
        query = {name: self.request.query_params.getlist(name) for name in self.request.query_params}
        return url(path or quote(self.request.scope["path"]), **(query | changes))

    def text(self, name: str) -> str:
        return str(self.form.get(name, "")).strip()

    def sent_file(self, name: str) -> tuple[str, bytes]:
        """Its name and its content."""
        if not isinstance(sent := self.form.get(name), UploadFile) or not sent.filename:
            raise InvalidInputError("No file was chosen.", "Choose one.", field=name)
        with sent.file as opened:
            return sent.filename, opened.read()

    def texts(self, name: str) -> Sequence[str]:
        return [str(value) for value in self.form.getlist(name)]

    def minutes(self, name: str, label: str) -> int | None:
        with about_field(name):
            return parse_minutes(label, given) if (given := self.text(name)) else None

    def whole_number(self, name: str) -> int | None:
        if (given := self.text(name)) and not re.fullmatch("[0-9]{1,9}", given):
            raise InvalidInputError(f"The {name} must be a whole number.", "Write digits only.", field=name)
        return int(given) if given else None

    def choice(self, name: str, choices: Sequence[str]) -> str:
        if (given := self.text(name)) not in choices:
            raise InvalidInputError(f"The {name} must be one of {', '.join(filter(None, choices))}.", field=name)
        return given

    def altered(self, name: str, value: str | None = None) -> bool:
        """Whether the person changed the field, or one of its ticks. The rest may be stale by now, and is not saved."""
        now, before = self.texts(name), self.texts(f"was {name}")
        return set(now) - {""} != set(before) - {""} if value is None else (value in now) != (value in before)

    def typed(self, action: str, is_editing: bool) -> Typed:
        if not self.refusal or self.text("_form") != action:
            return Typed(is_editing=is_editing)
        return Typed(self.form, {fault["field"]: fault["message"] for fault in self.refusal.faults}, is_editing)

    def on_error(self, page: Callable[Arguments, Response], *given: Arguments.args, **named: Arguments.kwargs) -> None:
        """The page that holds the form. If what follows is refused, it is shown again with what was typed."""
        self._again = partial(page, *given, **named)

    def cookie(self, purpose: str) -> str:
        return self.request.cookies.get(cookie_name(self.request, purpose), "")

    def set_cookie(self, response: Response, purpose: str, value: str, seconds: int | None = None) -> None:
        public = self.project.settings.console.url or ""
        secure = self.request.url.scheme == "https" or public == f"https://{self.request.headers['host']}"
        # Not strict, or a link in an alert would always lead to the sign-in page.
        name = cookie_name(self.request, purpose)
        response.set_cookie(name, value, seconds, httponly=True, samesite="lax", secure=secure)

    def render(self, template: str, /, **values: Any) -> Response:
        status, headers = (self.refusal.status, self.refusal.headers) if self.refusal else (200, None)
        response = HTMLResponse(templates.get_template(template).render(visit=self, **values), status, headers)
        if self.notice and "hx-request" not in self.request.headers:
            self.set_cookie(response, "notice", "", 0)
        return response

    def done(self, path: str, notice: str = "") -> Response:
        response = RedirectResponse(path, 303)
        if notice:
            self.set_cookie(response, "notice", quote(clipped(notice, _LONGEST_NOTICE), safe=""), 60)
        return response

    def refuse(self, refusal: Refusal) -> Response:
        self.refusal = refusal
        if self._again:
            with suppress(WeirkeepError):
                return self._again()
        # A refusal may be that the state cannot be read, which the navigation needs.
        with suppress(WeirkeepError):
            return self.render("error.html", frame="page.html" if self.session else "plain.html")
        return self.render("error.html", frame="plain.html")


def error_page(request: HTTPConnection, refusal: Refusal) -> Response:
    if refusal.status == 405 and request.scope["method"] == "GET":
        # A form's address, opened again. Its page lies above it.
        return RedirectResponse(Visit(request).here(quote(request.scope["path"].rpartition("/")[0]) or "/"), 303)
    visit: Visit = getattr(request.state, "visit", None) or Visit(request)
    return visit.refuse(refusal)
