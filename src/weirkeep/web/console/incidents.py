"""Incidents, and taking them on."""

from fastapi import Response

from weirkeep.app import incidents, users
from weirkeep.app.lineage_map import map_of_tables
from weirkeep.app.response.announcing import muted_by
from weirkeep.app.standing import table_standings
from weirkeep.core.refs import RefKind
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.graph import Drawing, draw
from weirkeep.web.console.overview import then_refresh_incidents
from weirkeep.web.console.visit import PageNumber, Visit, page_router, window

router = page_router()


@router.get("/incidents")
def incidents_page(visit: Viewer, show: str = "", q: str = "", severity: str = "", page: PageNumber = 1) -> Response:
    every = incidents.list_incidents(*visit.caller, resolved_too=show == "over", refresh=False)
    found = [
        each
        for each in every
        if bool(each.resolved_at) == (show == "over") and severity in ("", each.severity)
        if show != "mine" or (each.assignee or "").lower() == visit.actor.name
        if q.casefold() in f"{each.id} {each.scope.path[0]} {each.title}".casefold()
    ]
    chosen = {"show": show, "q": q, "severity": severity}
    response = visit.render("incidents.html", found=window(page).of(found), window=window(page), chosen=chosen)
    return then_refresh_incidents(visit, response)


@router.get("/incidents/{given}")
def incident_page(visit: Viewer, given: str) -> Response:
    report = incidents.show_incident(*visit.caller, given, refresh=False)
    response = visit.render(
        "incident.html",
        report=report,
        incident=report.incident,
        muted_by=muted_by(visit.project, report.incident),
        drawing=_drawing(visit, report.incident),
        people=users.user_names(*visit.caller),
    )
    return then_refresh_incidents(visit, response)


@router.post("/incidents/{given}/acknowledge")
def acknowledge(visit: Editor, given: str) -> Response:
    visit.on_error(incident_page, visit, given)
    return _back(visit, incidents.acknowledge(*visit.caller, given), "Acknowledged.")


@router.post("/incidents/{given}/assign")
def assign(visit: Editor, given: str) -> Response:
    visit.on_error(incident_page, visit, given)
    changed = incidents.assign(*visit.caller, given, visit.text("assignee"))
    return _back(visit, changed, f"Assigned to {changed.assignee or 'nobody'}.")


@router.post("/incidents/{given}/snooze")
def snooze(visit: Editor, given: str) -> Response:
    visit.on_error(incident_page, visit, given)
    changed = incidents.snooze(*visit.caller, given, visit.minutes("minutes", "A snooze"))
    return _back(visit, changed, "Snoozed. Its recovery is still announced." if changed.snoozed_until else "Awake.")


@router.post("/incidents/{given}/note")
def add_note(visit: Editor, given: str) -> Response:
    visit.on_error(incident_page, visit, given)
    incidents.add_note(*visit.caller, given, visit.text("text"))
    return _back(visit, incidents.show_incident(*visit.caller, given).incident, "Added to the evidence.")


def _back(visit: Visit, incident: Incident, notice: str) -> Response:
    return visit.done(f"/incidents/{incident.id}", notice)


def _drawing(visit: Visit, incident: Incident) -> Drawing | None:
    refs = (incident.root, *(member.node for member in incident.failing_first), *incident.affected)
    tables = [ref.table_name for ref in refs if ref.kind is RefKind.TABLE]
    if not tables or incident.scope not in [connection.ref for connection in visit.project.connections()]:
        return None
    name = incident.scope.path[0]
    found = map_of_tables(*visit.caller, name, tables)
    affected = () if incident.resolved_at else {ref.table_name for ref in incident.affected}
    return draw(found, table_standings(*visit.caller, name, found.tables), affected) if found.edges else None
