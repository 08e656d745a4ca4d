"""The monitoring tools. Those that only read are also in the one registry."""

from functools import partial
from typing import Any, Literal, get_type_hints

from pydantic import AliasChoices, BaseModel, Field, create_model

from weirkeep.agents.transforms.operations import Names
from weirkeep.agents.values import Arguments
from weirkeep.app.actions.context import StepContext
from weirkeep.app.documents.incidents import IncidentJson, ReportJson, incident_json, report_json
from weirkeep.app.documents.lineage import EdgeJson, ExposureJson, ReachedJson, walk_json
from weirkeep.app.documents.monitoring import CheckJson, PointJson, finding_json, history_json
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.records import Severity, Status
from weirkeep.core.wording import counted, listed
from weirkeep.runtime.tools import Effect, Tool


class _InConnection(Arguments):
    connection: str | None = Field(None, description="The connection, if it matters which")


class WhichIncidents(_InConnection):
    min_severity: Severity = Field(Severity.LOW, description="The least severity to list")
    include_resolved: bool = Field(False, description="Also those that are over")


class Incidents(BaseModel):
    results: list[IncidentJson]
    count: int


class WhichIncident(Arguments):
    incident_id: str = Field(validation_alias=AliasChoices("incident_id", "id"), description="Such as inc_12")


class Scan(_InConnection):
    tables: Names = Field([], description="Names or patterns; all watched tables by default")


class Checks(BaseModel):
    results: list[CheckJson]
    count: int
    failed: int
    errors: int = Field(description="The checks that could not be made")


class WhichHistory(_InConnection):
    table: str = Field(description="A watched table")
    column: str | None = Field(None, description="One of its columns")
    metric: str | None = Field(None, description="volume or freshness; with a column, its check")
    days: int = Field(35, ge=1, le=3660, description="How far back to go")


class Points(BaseModel):
    metric: str
    results: list[PointJson]
    count: int


class Trace(_InConnection):
    table: str = Field(description="The table to start from")
    column: str | None = Field(None, description="One of its columns")
    direction: Literal["upstream", "downstream"] = Field("downstream", description="Which way to go")
    depth: int | None = Field(None, ge=1, le=10_000, description="The most hops")


class Lineage(BaseModel):
    results: list[ReachedJson]
    count: int
    edges: list[EdgeJson]
    exposures: list[ExposureJson]
    unparsed: int = Field(description="Statements that could not be read, and so may hide edges")
    errors: list[str]


_REPORT_FIELDS: dict[str, Any] = {name: (kind, ...) for name, kind in get_type_hints(ReportJson).items()}
IncidentReport = create_model("IncidentReport", **_REPORT_FIELDS)


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    scanning = "Check watched tables now, update incidents and send their alerts."
    return [
        *monitoring_tools(step.project, step.actor, refresh=not step.dry_run),
        Tool("scan_tables", scanning, Effect.APPLY, Scan, Checks, partial(_scan, step)),
    ]


def monitoring_tools(project: Project, actor: Actor, *, refresh: bool = True) -> list[Tool[Any, Any]]:
    """`refresh` brings incidents up to date first, so that scans that have stopped show."""
    listing = "List the open incidents, the worst first."
    showing = "Give one incident with its checks, diagnosis, assessment and timeline."
    recalling = "Give a table's or a column's daily values, each with the range that was expected."
    tracing = "List what a table or a column is built from, or what is built from it."
    incidents, incident = (partial(run, project, actor, refresh) for run in (_incidents, _incident))
    return [
        Tool("list_incidents", listing, Effect.READ, WhichIncidents, Incidents, incidents),
        Tool("get_incident", showing, Effect.READ, WhichIncident, IncidentReport, incident),
        Tool("table_history", recalling, Effect.READ, WhichHistory, Points, partial(_history, project, actor)),
        Tool("trace_lineage", tracing, Effect.READ, Trace, Lineage, partial(_lineage, project, actor)),
    ]


def _incidents(project: Project, actor: Actor, refresh: bool, asked: WhichIncidents) -> Incidents:
    from weirkeep.app.incidents import list_incidents

    found = list_incidents(project, actor, asked.connection, resolved_too=asked.include_resolved, refresh=refresh)
    results = [incident_json(each) for each in found if each.severity.rank >= asked.min_severity.rank]
    return Incidents(results=results, count=len(results))


def _incident(project: Project, actor: Actor, refresh: bool, asked: WhichIncident) -> BaseModel:
    from weirkeep.app.incidents import show_incident

    return IncidentReport.model_validate(report_json(show_incident(project, actor, asked.incident_id, refresh=refresh)))


def _scan(step: StepContext, asked: Scan) -> Checks:
    from weirkeep.app.response.pipeline import scan_and_respond
    from weirkeep.app.scanning import select_monitors, watched_connections

    require(step.actor, Access.EDITOR, "scan")
    if step.dry_run:
        for connection in watched_connections(step.project, asked.connection):
            tables = counted(len(select_monitors(step.project, connection, asked.tables or ["*.*"])), "table")
            step.note(f"Would scan {tables} of {connection.name}, and update its incidents.")
        return Checks(results=[], count=0, failed=0, errors=0)
    step.checkpoint()
    found = scan_and_respond(step.project, step.actor, asked.connection, asked.tables)
    failed, errors = (sum(each.status is status for each in found) for status in (Status.FAIL, Status.ERROR))
    step.note(f"Made {counted(len(found), 'check')}: {failed:,} failed, and {errors:,} could not be made.")
    return Checks(results=[finding_json(each) for each in found], count=len(found), failed=failed, errors=errors)


def _history(project: Project, actor: Actor, asked: WhichHistory) -> Points:
    from weirkeep.app.history import metric_history

    history = metric_history(project, actor, asked.connection, asked.table, asked.column, asked.metric, asked.days)
    return Points(metric=history.metric, results=history_json(history)["points"], count=len(history.points))


def _lineage(project: Project, actor: Actor, asked: Trace) -> Lineage:
    from weirkeep.app.lineage import connection_names, follow
    from weirkeep.catalog.lineage.walks import Direction

    name, *others = connection_names(project, actor, asked.connection)
    if others:
        fix = f"Give one of {listed([name, *others])} as the connection."
        raise InvalidInputError("There are several connections.", fix, field="connection")
    direction = Direction(asked.direction)
    walk = walk_json(direction, *follow(project, actor, name, asked.table, asked.column, direction, asked.depth))
    results = walk.get("upstream") or walk.get("downstream") or []
    return Lineage.model_validate({**walk, "results": results, "count": len(results)})
