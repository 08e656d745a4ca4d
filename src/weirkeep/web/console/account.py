"""One's own password, time zone and tokens."""

from fastapi import Response

from weirkeep.app import sessions, users
from weirkeep.app.chat import people
from weirkeep.web.console.admission import Viewer
from weirkeep.web.console.sign_in import begin
from weirkeep.web.console.visit import Visit, page_router

router = page_router()


@router.get("/settings")
def account_page(visit: Viewer) -> Response:
    return visit.render("settings/account.html", timezone=people.preferences_of(*visit.caller).timezone)


@router.post("/settings/password")
def change_password(visit: Viewer) -> Response:
    visit.on_error(account_page, visit)
    current, password = (str(visit.form.get(name, "")) for name in ("current", "password"))
    session = sessions.change_password(visit.project, visit.session, current, password, visit.address)
    return begin(visit, session, "/settings", "Your password is set, and your other sessions have ended.")


@router.post("/settings/timezone")
def set_timezone(visit: Viewer) -> Response:
    visit.on_error(account_page, visit)
    zone = people.set_timezone(*visit.caller, visit.text("timezone")).timezone
    return visit.done("/settings", f"Chat and journals now go by {zone or 'the time zone of your browser'}.")


@router.get("/settings/tokens")
def tokens_page(visit: Viewer) -> Response:
    return _tokens(visit)


@router.post("/settings/tokens")
def create_token(visit: Viewer) -> Response:
    visit.on_error(_tokens, visit)
    days = visit.whole_number("days")
    return _tokens(visit, users.create_token(*visit.caller, visit.actor.name, visit.text("label"), days=days)[0])


@router.post("/settings/tokens/{given}/revoke")
def revoke_token(visit: Viewer, given: str) -> Response:
    visit.on_error(_tokens, visit)
    return visit.done("/settings/tokens", f"Revoked {users.revoke_token(*visit.caller, given).id}.")


def _tokens(visit: Visit, secret: str | None = None) -> Response:
    return visit.render("settings/tokens.html", tokens=users.list_tokens(*visit.caller), secret=secret)
