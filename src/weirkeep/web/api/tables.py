"""Watched tables: their settings, scans, checks and history."""

from datetime import date
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import Field
from typing_extensions import TypedDict

from weirkeep.app import enrolment, learning, runs, status, table_settings
from weirkeep.app.apart import apart
from weirkeep.app.baselines import accept_schemas
from weirkeep.app.documents import monitoring as documents
from weirkeep.app.documents.parts import TableJson, table_json
from weirkeep.app.documents.runs import RunJson, run_json
from weirkeep.app.history import metric_history
from weirkeep.app.links import Links
from weirkeep.app.response.pipeline import scan_and_respond
from weirkeep.catalog.patterns import matches
from weirkeep.core.errors import InvalidInputError, about_field
from weirkeep.core.records import Severity, Status
from weirkeep.core.sections import Minutes
from weirkeep.monitoring.backfill import MOST_DAYS
from weirkeep.monitoring.detector import Mark
from weirkeep.runtime.runs import RunStatus
from weirkeep.web.api.callers import ConnectionInPath, Editor, Id, Viewer
from weirkeep.web.api.connections import EnrolledJson, TablePatterns, enrolled_json
from weirkeep.web.api.routing import Body, Paging, api_router
from weirkeep.web.gate import API

router = api_router("Tables")
Pattern = Annotated[str | None, Query(description="SCHEMA.TABLE; * and ? are wildcards.")]


class _Watching(Body):
    checks: list[Literal["schema", "freshness", "volume", "columns"]] = Field(default_factory=list, min_length=1)
    sla_minutes: Minutes | None = Field(None, description="null lets it be learned.")
    scan_minutes: Minutes | None = None


class Enrolment(_Watching):
    tables: list[str] = Field(default_factory=list, description="SCHEMA.TABLE; * and ? are wildcards.")
    all: bool = Field(False, description="Every proposal that is not marked to skip, in place of `tables`.")


class TableChange(_Watching, TablePatterns):
    timestamp_column: str | None = Field(None, description="'auto' for discovery's, null for none.")
    timezone: str | None = None
    volume_by: Literal["rows", "totals"] | None = None


class ScanOptions(Body):
    tables: list[str] = Field(default_factory=list)
    full: bool = Field(False, description="Read every table, even if it is unchanged or large.")


class Backfill(Body):
    days: int = Field(90, ge=1, le=MOST_DAYS)
    tables: list[str] = Field(default_factory=list)


class Marking(Body):
    table: str
    verdict: Literal["expected", "new_normal", "undo"]
    check: str | None = None
    column: str | None = None
    day: date | None = Field(None, description="Mark the loads of an earlier day, in place of the present alarms.")


class UnenrolledJson(TypedDict):
    unenrolled: list[TableJson]


class MarkedJson(documents.ChecksJson):
    marks: int


@router.get("/tables")
def list_tables(
    caller: Viewer, paging: Paging, connection: str | None = None, table: Pattern = None, role: str | None = None
) -> list[documents.MonitorJson]:
    monitors = status.list_monitors(*caller, connection)
    found = [m for m in monitors if role in (None, m.role) and (table is None or matches(table, m.name))]
    return paging.of(found, documents.monitor_json)


@router.post("/connections/{id}/enroll")
def enroll(caller: Editor, connection: ConnectionInPath, wish: Enrolment) -> EnrolledJson:
    if wish.all == bool(wish.tables):
        raise InvalidInputError("Say which tables to enrol, in one way.", "Give `tables` or `all`.", field="tables")
    with about_field("tables"):
        return enrolled_json(enrolment.enroll(*caller, connection.name, wish.tables or None, _fields(wish)))


@router.post("/connections/{id}/unenroll")
def unenroll(caller: Editor, connection: ConnectionInPath, chosen: TablePatterns) -> UnenrolledJson:
    """Stops watching the tables, and forgets their history."""
    with about_field("tables"):
        names = enrolment.unenroll(*caller, connection.name, chosen.tables)
    return {"unenrolled": list(map(table_json, names))}


@router.patch("/connections/{id}/tables")
def change_tables(caller: Editor, connection: ConnectionInPath, change: TableChange) -> list[documents.MonitorJson]:
    """Changes the fields that are given. A new timestamp or zone starts the load history afresh."""
    with about_field("tables"):
        done = table_settings.configure(*caller, connection.name, change.tables, _fields(change))
    return list(map(documents.monitor_json, done.monitors))


@router.post("/connections/{id}/accept")
def accept(caller: Editor, connection: ConnectionInPath, chosen: TablePatterns) -> documents.AcceptedJson:
    """Takes the tables' present columns as their new baseline."""
    with about_field("tables"):
        return documents.accepted_json(accept_schemas(*caller, connection.name, chosen.tables))


@router.post("/connections/{id}/scan")
def scan(caller: Editor, connection: ConnectionInPath, options: ScanOptions | None = None) -> documents.ChecksJson:
    """Checks the watched tables now, updates incidents and sends alerts. It waits for a scan that is under way."""
    options = options or ScanOptions()
    with about_field("tables" if options.tables else "id"):
        found = apart(scan_and_respond, *caller, connection.name, options.tables, full=options.full)
    return documents.findings_json(found)


@router.get("/checks")
def list_checks(
    caller: Viewer,
    paging: Paging,
    connection: str | None = None,
    table: Pattern = None,
    check: str | None = None,
    wanted: Annotated[Status | None, Query(alias="status")] = None,
    severity: Severity | None = None,
) -> list[documents.CheckJson]:
    """The last result of each check, worst first. One that never ran, or stopped running, is an error."""
    found = [
        each
        for each in status.latest_findings(*caller, connection)
        if check in (None, each.check) and wanted in (None, each.status) and severity in (None, each.severity)
        if table is None or matches(table, each.subject.table_name)
    ]
    return paging.of(found, documents.finding_json)


@router.get("/connections/{id}/history")
def history(
    caller: Viewer,
    connection: ConnectionInPath,
    table: str,
    column: str | None = None,
    metric: Annotated[str | None, Query(description="volume or freshness; with `column`, its check.")] = None,
    days: Annotated[int, Query(ge=1, le=MOST_DAYS)] = 35,
) -> documents.HistoryJson:
    with about_field("column"):
        return documents.history_json(metric_history(*caller, connection.name, table, column, metric, days))


@router.post("/connections/{id}/marks")
def mark(caller: Editor, connection: ConnectionInPath, said: Marking) -> MarkedJson:
    """Tells a monitor that its alarm was expected, or is the new normal."""
    kind = None if said.verdict == "undo" else Mark(said.verdict)
    with about_field("table"):
        done = learning.mark(
            *caller, connection.name, said.table, kind, check=said.check, column=said.column, day=said.day
        )
    return {"marks": done.marks, **documents.findings_json(done.findings)}


@router.post("/connections/{id}/backfill", status_code=202)
def backfill(caller: Editor, connection: ConnectionInPath, response: Response, wish: Backfill | None = None) -> RunJson:
    """Asks Dagster to rebuild load history. Follow the run at the `Location` of the answer."""
    wish = wish or Backfill()
    run = runs.request_backfill(*caller, connection.name, wish.days, wish.tables)
    response.headers["Location"] = f"{API}/runs/{run.id}"
    return run_json(run, Links.of(caller.project))


@router.get("/runs")
def list_runs(
    caller: Viewer, paging: Paging, wanted: Annotated[RunStatus | None, Query(alias="status")] = None
) -> list[RunJson]:
    links = Links.of(caller.project)
    return paging.of([r for r in runs.list_runs(*caller) if wanted in (None, r.status)], lambda r: run_json(r, links))


@router.get("/runs/{id}")
def get_run(caller: Viewer, given: Id) -> RunJson:
    with about_field("id"):
        return run_json(runs.get_run(*caller, given), Links.of(caller.project))


def _fields(body: Body) -> dict[str, Any]:
    fields = {name: value for name, value in body.given.items() if name not in ("tables", "all")}
    if "volume_by" in fields:
        fields["volume_basis"] = fields.pop("volume_by")
    return fields | (
        {"timestamp_column": table_settings.DISCOVERED} if fields.get("timestamp_column") == "auto" else {}
    )
