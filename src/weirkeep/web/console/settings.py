"""Users, alert destinations, the policy in force, the doctor, and the API's reference."""

from fastapi import Response

from weirkeep.app import alerts, sessions, users
from weirkeep.app.doctor.examining import examine
from weirkeep.app.documents.alerts import alerts_json
from weirkeep.core.actors import ROLES, Access
from weirkeep.core.errors import UnavailableError
from weirkeep.core.wording import counted
from weirkeep.runtime import roles
from weirkeep.web.console.admission import Administrator, Viewer
from weirkeep.web.console.reference import operations_by_tag
from weirkeep.web.console.visit import Visit, page_router

router = page_router()


@router.get("/settings/users")
def users_page(visit: Administrator) -> Response:
    return _users(visit)


@router.post("/settings/users")
def add_user(visit: Administrator) -> Response:
    visit.on_error(_users, visit)
    return _with_link(visit, users.add_user(*visit.caller, visit.text("name"), Access.of(visit.text("role"))).name)


@router.post("/settings/users/{name}/link")
def create_link(visit: Administrator, name: str) -> Response:
    visit.on_error(_users, visit)
    return _with_link(visit, name)


@router.post("/settings/users/{name}/access")
def change_user(visit: Administrator, name: str) -> Response:
    visit.on_error(_users, visit)
    access = Access.of(visit.text("role"))
    if visit.altered("role"):
        users.set_role(*visit.caller, name, access)
    for connection in visit.project.connections():
        if visit.altered("grants", connection.name):
            users.set_grant(*visit.caller, name, connection.name, granted=connection.name in visit.texts("grants"))
    has_stepped_down = name == visit.actor.name and access is not Access.ADMINISTRATOR
    return visit.done("/settings" if has_stepped_down else "/settings/users", f"Saved {name}.")


@router.post("/settings/users/{name}/remove")
def remove_user(visit: Administrator, name: str) -> Response:
    visit.on_error(_users, visit)
    return visit.done("/settings/users", f"Removed {users.remove_user(*visit.caller, name).name}.")


@router.get("/settings/alerts")
def alerts_page(visit: Viewer) -> Response:
    return visit.render("settings/alerts.html", **alerts_json(alerts.overview(*visit.caller)))


@router.post("/settings/alerts/test")
def test_destination(visit: Administrator) -> Response:
    visit.on_error(alerts_page, visit)
    problems = alerts.try_destinations(*visit.caller, visit.text("destination") or None)
    if failed := [f"{name} did not take the test: {problem}" for name, problem in problems.items() if problem]:
        raise UnavailableError(" ".join(failed))
    return visit.done("/settings/alerts", f"Sent a test to {counted(len(problems), 'destination')}.")


@router.get("/settings/policy")
def policy_page(visit: Viewer) -> Response:
    agents = (roles.CORRELATION, roles.DIAGNOSIS, roles.ASSESSMENT, roles.HEALTH, roles.RECOVERY)
    return visit.render("settings/policy.html", settings=visit.project.settings, agents=agents)


@router.get("/settings/doctor")
def doctor_page(visit: Administrator) -> Response:
    return visit.render("settings/doctor.html", checkup=None)


@router.post("/settings/doctor")
def run_doctor(visit: Administrator) -> Response:
    return visit.render("settings/doctor.html", checkup=examine(*visit.caller))


@router.get("/settings/api")
def reference_page(visit: Viewer) -> Response:
    return visit.render("settings/api.html", groups=operations_by_tag(visit.request.app.openapi()))


def _users(visit: Visit, link: tuple[str, str] | None = None) -> Response:
    names = [connection.name for connection in visit.project.connections()]
    found = users.list_users(*visit.caller)
    return visit.render("settings/users.html", users=found, roles=ROLES, connections=names, link=link)


def _with_link(visit: Visit, name: str) -> Response:
    """Shown at once and not after a redirect, so that the secret is stored nowhere on its way."""
    return _users(visit, (name, visit.links.sign_in(sessions.create_link(*visit.caller, name))))
