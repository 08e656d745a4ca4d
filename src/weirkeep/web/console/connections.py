"""Add, test, scan, change and remove connections."""

from collections import Counter
from typing import Any

from fastapi import Response
from starlette.datastructures import FormData

from weirkeep.app import connections, runs
from weirkeep.app.apart import apart
from weirkeep.app.documents.runs import run_json
from weirkeep.app.response.pipeline import scan_and_respond
from weirkeep.app.standing import table_standings
from weirkeep.catalog.patterns import Scope
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.records import Status
from weirkeep.core.typed import split_at_commas
from weirkeep.core.wording import counted
from weirkeep.warehouse.address import Address, without_secrets
from weirkeep.web.console.admission import Administrator, Editor, Viewer
from weirkeep.web.console.visit import Visit, page_router

router = page_router()
_RUNS_SHOWN = 5


@router.get("/connections")
def connections_page(visit: Viewer) -> Response:
    return visit.render("connections.html", connections=connections.list_connections(*visit.caller))


@router.post("/connections")
def connect(visit: Administrator) -> Response:
    visit.on_error(connections_page, visit)
    url, password = _take_secrets(visit)
    name, address, fields = visit.text("name"), _address(visit, url, password), _fields(visit)
    scope = Scope(fields.pop("include"), fields.pop("exclude"))
    report = connections.connect(*visit.caller, name, address, scope, **fields)
    return visit.done(f"/connections/{name}/discover", f"{name} answers, with {counted(report.total_tables, 'table')}.")


@router.get("/connections/{name}")
def connection_page(visit: Viewer, name: str) -> Response:
    connection, standings = visit.project.connection(name), table_standings(*visit.caller, name)
    return visit.render(
        "connection.html",
        connection=connection,
        tables=Counter(each.status for each in standings),
        last_scan=max((each.scanned_at for each in standings if each.scanned_at), default=None),
        runs=[run_json(run, visit.links) for run in runs.list_runs(*visit.caller, connection.ref)[:_RUNS_SHOWN]],
    )


@router.post("/connections/{name}/test")
def test(visit: Editor, name: str) -> Response:
    visit.on_error(connection_page, visit, name)
    reached = connections.try_connection(*visit.caller, name)
    said = f"{name} answers. It has {counted(reached.tables, 'table')} in scope, and its zone is {reached.timezone}."
    return visit.done(f"/connections/{name}", said)


@router.post("/connections/{name}/scan")
def scan(visit: Editor, name: str) -> Response:
    visit.on_error(connection_page, visit, name)
    counts = Counter(finding.status for finding in apart(scan_and_respond, *visit.caller, name))
    said = f"{counts[Status.FAIL]:,} failed, and {counts[Status.ERROR]:,} could not be made."
    return visit.done(f"/connections/{name}", f"Of {counted(counts.total(), 'check')}, {said}")


@router.post("/connections/{name}/backfill")
def backfill(visit: Editor, name: str) -> Response:
    visit.on_error(connection_page, visit, name)
    run = runs.request_backfill(*visit.caller, name, visit.whole_number("days") or 0)
    return visit.done(f"/connections/{name}", f"Asked Dagster for the backfill, as {run.id}.")


@router.post("/connections/{name}/edit")
def edit(visit: Administrator, name: str) -> Response:
    visit.on_error(connection_page, visit, name)
    url, password = _take_secrets(visit)
    if not url and (password or visit.text("password_env")):
        url = visit.project.connection(name).address(visit.project.vault).in_full()
    changes = {field: value for field, value in _fields(visit).items() if visit.altered(field)}
    if not url and not changes:
        return visit.done(f"/connections/{name}", "Nothing was changed.")
    connections.edit_connection(*visit.caller, name, _address(visit, url, password) if url else None, changes)
    return visit.done(f"/connections/{name}", f"Changed {name}.")


@router.post("/connections/{name}/remove")
def remove(visit: Administrator, name: str) -> Response:
    visit.on_error(connection_page, visit, name)
    if visit.text("confirmation") != name:
        raise InvalidInputError("Nothing was removed.", f"Type {name} to go ahead.", field="confirmation")
    connections.remove_connection(*visit.caller, name)
    return visit.done("/connections", f"Removed {name}.")


def _take_secrets(visit: Visit) -> tuple[str, str]:
    """A form that is shown again has the URL as it was typed, less any password."""
    url, password = visit.text("url"), str(visit.form.get("password", ""))
    visit.form = FormData({**visit.form, "url": without_secrets(url), "password": ""})
    return url, password


def _address(visit: Visit, url: str, password: str) -> Address:
    return connections.address_of(url, visit.text("password_env") or None, password or None)


def _fields(visit: Visit) -> dict[str, Any]:
    return {
        "include": split_at_commas([visit.text("include")]),
        "exclude": split_at_commas([visit.text("exclude")]),
        "timezone": visit.text("timezone") or None,
        "scan_minutes": visit.minutes("scan_minutes", "The time between scans"),
    }
