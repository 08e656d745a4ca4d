"""Incidents and assessments."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from weirkeep.app import inbox, incidents
from weirkeep.app.documents import incidents as documents
from weirkeep.app.documents.evidence import AssessmentJson, SignalJson, assessment_json, signal_json
from weirkeep.app.response.announcing import muted_by
from weirkeep.app.response.estate import assess_everything
from weirkeep.core.errors import about_field
from weirkeep.core.records import Severity
from weirkeep.core.sections import Minutes
from weirkeep.web.api.callers import Editor, Id, Viewer
from weirkeep.web.api.routing import Body, Paging, api_router

router = api_router("Incidents")


class Assignment(Body):
    assignee: str | None = Field(description="null for nobody.")


class Snooze(Body):
    minutes: Minutes | None = Field(description="null wakes it.")


class Note(Body):
    text: str
    trust: float = Field(incidents.TRUST_IN_AN_OPERATOR, ge=0, le=1)


@router.get("/incidents")
def list_incidents(
    caller: Viewer,
    paging: Paging,
    connection: str | None = None,
    severity: Severity | None = None,
    assignee: str | None = None,
    everything: Annotated[bool, Query(alias="all", description="Also those that are over.")] = False,
) -> list[documents.ListedIncidentJson]:
    """The open ones, worst first."""
    found = incidents.list_incidents(*caller, connection, resolved_too=everything)
    return paging.of(
        [each for each in found if severity in (None, each.severity) and assignee in (None, each.assignee)],
        lambda each: {**documents.incident_json(each), "muted_by": muted_by(caller.project, each)},
    )


@router.get("/incidents/{id}")
def show_incident(caller: Viewer, given: Id) -> documents.ReportJson:
    """With its checks, diagnosis, assessment and timeline."""
    with about_field("id"):
        return documents.report_json(incidents.show_incident(*caller, given))


@router.post("/incidents/{id}/acknowledge")
def acknowledge(caller: Editor, given: Id) -> documents.IncidentJson:
    with about_field("id"):
        return documents.incident_json(incidents.acknowledge(*caller, given))


@router.post("/incidents/{id}/assign")
def assign(caller: Editor, given: Id, said: Assignment) -> documents.IncidentJson:
    with about_field("id"):
        return documents.incident_json(incidents.assign(*caller, given, said.assignee or ""))


@router.post("/incidents/{id}/snooze")
def snooze(caller: Editor, given: Id, said: Snooze) -> documents.IncidentJson:
    """Holds back its alerts, except that of its recovery."""
    with about_field("id"):
        return documents.incident_json(incidents.snooze(*caller, given, said.minutes))


@router.post("/incidents/{id}/notes")
def add_note(caller: Editor, given: Id, note: Note) -> SignalJson:
    with about_field("id"):
        return signal_json(incidents.add_note(*caller, given, note.text, note.trust))


@router.get("/assessments")
def list_assessments(
    caller: Viewer, paging: Paging, about: Annotated[str | None, Query(description="An incident, or 'estate'.")] = None
) -> list[AssessmentJson]:
    """The newest first."""
    return paging.of(inbox.list_assessments(*caller, paging.window, about), assessment_json)


@router.post("/assessments")
def assess(caller: Editor) -> AssessmentJson:
    """Assesses the whole estate now."""
    return assessment_json(assess_everything(*caller))
