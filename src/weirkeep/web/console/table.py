"""One table: its checks, charts, schema history and settings."""

from datetime import date
from typing import Annotated, Any

from fastapi import Query, Response

from weirkeep.app import enrolment, evidence, inbox, incidents, learning, table_settings
from weirkeep.app.apart import apart
from weirkeep.app.baselines import accept_schemas, digest_of
from weirkeep.app.history import column_metrics, find_monitor, freshness_history, metric_history, table_history
from weirkeep.app.links import console_path
from weirkeep.app.response.pipeline import scan_and_respond, update_incidents
from weirkeep.app.status import findings_of
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.paging import Window
from weirkeep.core.records import Status
from weirkeep.core.wording import counted
from weirkeep.monitoring.detector import Mark
from weirkeep.monitoring.monitor import CHECKS, SCHEMA, Monitor
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.chart import history_chart
from weirkeep.web.console.differences import lines_of_changes
from weirkeep.web.console.rendering import url
from weirkeep.web.console.visit import Visit, page_router

router = page_router()
TableInQuery = Annotated[str, Query(alias="name")]
Days = Annotated[int, Query(ge=1, le=366)]
_PAST = Window(20)


@router.get("/connections/{connection}/table")
def table_page(visit: Viewer, connection: str, table: TableInQuery, days: Days = 35) -> Response:
    try:
        owner, monitor = find_monitor(visit.project, connection, table)
    except NotFoundError as error:
        if error.field != "table":
            raise
        return visit.done(url("/lineage", connection=connection, table=table))
    name, ref = str(monitor.name), monitor.ref
    changed = evidence.list_findings(*visit.caller, _PAST, ref, check=SCHEMA, status=Status.FAIL, ended_too=True)
    open_incidents = incidents.list_incidents(*visit.caller, connection, refresh=False)
    findings, choices = findings_of(*visit.caller, owner, monitor), column_metrics(monitor)
    failing = [(f.subject.column_name, f.check) for f in findings if f.status is Status.FAIL]
    column = next((pair for pair in (*failing, *choices) if pair in choices), None)
    histories = [history(*visit.caller, connection, name, days) for history in (table_history, freshness_history)]
    return visit.render(
        "table.html",
        monitor=monitor,
        findings=findings,
        digest_of=digest_of,
        markable=learning.is_markable,
        incidents=[i for i in open_incidents if ref in (i.root, *i.affected, *(m.node for m in i.active))],
        charts=[history_chart(history) for history in histories],
        choices=choices,
        column=column,
        column_chart=column and history_chart(metric_history(*visit.caller, connection, name, *column, days)),
        schema_history=[(spell, lines_of_changes(spell.finding.details)) for spell in changed.items],
        activity=inbox.audit_trail(*visit.caller, _PAST, ref).items,
        all_checks=CHECKS,
        days=days,
    )


@router.get("/connections/{connection}/table/column")
def column_chart(visit: Viewer, connection: str, table: TableInQuery, series: str, days: Days = 35) -> Response:
    metric, _, column = series.partition(" ")
    chart = history_chart(metric_history(*visit.caller, connection, table, column, metric, days))
    return visit.render("parts/column_chart.html", column_chart=chart)


@router.post("/connections/{connection}/table/settings")
def change(visit: Editor, connection: str, table: TableInQuery) -> Response:
    monitor = _begin(visit, connection, table)
    typed: dict[str, Any] = {
        "checks": [c for c in CHECKS if c in (visit.texts("checks") if visit.altered("checks", c) else monitor.checks)],
        "sla_minutes": visit.minutes("sla_minutes", "The SLA"),
        "scan_minutes": visit.minutes("scan_minutes", "The time between scans"),
        "timestamp_column": str(visit.form.get("timestamp_column", "")) or None,
        "timezone": visit.text("timezone") or None,
        "volume_basis": visit.choice("volume_basis", ("", "rows", "totals")) or None,
    }
    if not (fields := {name: value for name, value in typed.items() if visit.altered(name)}):
        return _back(visit, monitor, "Nothing was changed.")
    done = table_settings.configure(*visit.caller, connection, [str(monitor.name)], fields)
    return _back(visit, monitor, " ".join(["Saved.", *done.warnings]))


@router.post("/connections/{connection}/table/mark")
def mark(visit: Editor, connection: str, table: TableInQuery) -> Response:
    monitor, verdict = _begin(visit, connection, table), visit.choice("verdict", (*Mark, "undo"))
    try:
        day = date.fromisoformat(visit.text("day")) if visit.text("day") else None
    except ValueError:
        raise InvalidInputError("That is no day.", "Write it as 2026-03-01.", field="day") from None
    kind = None if verdict == "undo" else Mark(verdict)
    check, column = visit.text("check") or None, str(visit.form.get("column", "")) or None
    done = learning.mark(*visit.caller, connection, str(monitor.name), kind, check=check, column=column, day=day)
    said = f"Marked as {verdict.replace('_', ' ')}." if kind else f"Took back {counted(done.marks, 'mark')}."
    return _back(visit, monitor, said)


@router.post("/connections/{connection}/table/accept")
def accept(visit: Editor, connection: str, table: TableInQuery) -> Response:
    monitor = _begin(visit, connection, table)
    accepted = accept_schemas(*visit.caller, connection, [str(monitor.name)], shown=visit.text("shown"))
    return _back(visit, monitor, "These columns are now the baseline." if accepted else "Nothing differs.")


@router.post("/connections/{connection}/table/scan")
def scan(visit: Editor, connection: str, table: TableInQuery) -> Response:
    monitor = _begin(visit, connection, table)
    apart(scan_and_respond, *visit.caller, connection, [str(monitor.name)], full=True)
    return _back(visit, monitor, "Scanned.")


@router.post("/connections/{connection}/table/unenroll")
def unenroll(visit: Editor, connection: str, table: TableInQuery) -> Response:
    monitor = _begin(visit, connection, table)
    enrolment.unenroll(*visit.caller, connection, [str(monitor.name)])
    update_incidents(*visit.caller, connection)
    return visit.done("/tables", f"No longer watching {monitor.name}.")


def _begin(visit: Visit, connection: str, table: str) -> Monitor:
    monitor = find_monitor(visit.project, connection, table)[1]
    visit.on_error(table_page, visit, connection, table)
    return monitor


def _back(visit: Visit, monitor: Monitor, notice: str) -> Response:
    update_incidents(*visit.caller, monitor.connection)
    return visit.done(console_path(monitor.ref) or "/tables", notice)
