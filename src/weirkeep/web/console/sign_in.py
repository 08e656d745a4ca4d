"""Signing in and out."""

import re
from typing import Annotated

from fastapi import Query, Response

from weirkeep.app import sessions
from weirkeep.app.sessions import Session
from weirkeep.web.console.admission import Anyone, Viewer
from weirkeep.web.console.visit import Visit, page_router

router = page_router()
Next = Annotated[str, Query(alias="next")]


@router.get("/sign-in")
def sign_in_page(visit: Anyone, wanted: Next = "/") -> Response:
    if visit.session and not visit.refusal:
        return visit.done(_local(wanted))
    return _with_form_cookie(visit, visit.render("sign_in.html", wanted=_local(wanted)))


@router.post("/sign-in")
def sign_in(visit: Anyone, wanted: Next = "/") -> Response:
    visit.on_error(sign_in_page, visit, wanted)
    session = sessions.sign_in(visit.project, visit.text("name"), str(visit.form.get("password", "")), visit.address)
    return begin(visit, session, _local(wanted))


@router.get("/sign-in/link")
def link_page(visit: Anyone) -> Response:
    """Its script posts the secret, which is in the address's fragment."""
    return _with_form_cookie(visit, visit.render("sign_in_link.html"))


@router.post("/sign-in/link")
def use_link(visit: Anyone) -> Response:
    visit.on_error(sign_in_page, visit)
    return begin(visit, sessions.sign_in_by_link(visit.project, visit.text("link").rpartition("#")[2]), "/")


@router.post("/sign-out")
def sign_out(visit: Viewer) -> Response:
    sessions.sign_out(visit.project, visit.session)
    response = visit.done("/sign-in", "You are signed out.")
    visit.set_cookie(response, "session", "", 0)
    return response


def begin(visit: Visit, session: Session, path: str, notice: str = "") -> Response:
    response = visit.done(path, notice)
    visit.set_cookie(response, "session", session.secret, round(visit.project.settings.console.session_hours * 3600))
    return response


def _with_form_cookie(visit: Visit, response: Response) -> Response:
    if not visit.session:
        visit.set_cookie(response, "form", visit.csrf_secret)
    return response


def _local(path: str) -> str:
    """Browsers read //host and /\\host as another site."""
    return path if re.fullmatch(r"/(?![/\\])[!-~]*", path) else "/"
