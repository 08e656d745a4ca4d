"""Watched tables, their checks and their history as JSON."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from typing_extensions import TypedDict

from weirkeep.app.documents.parts import TableJson, any_time_json, table_json, time_json
from weirkeep.core.records import Finding, Severity, Status
from weirkeep.core.refs import RefKind, TableName

if TYPE_CHECKING:
    from weirkeep.app.history import History
    from weirkeep.monitoring.monitor import Monitor
    from weirkeep.monitoring.sentinels.schema import Change
    from weirkeep.runtime.findings import StoredFinding


class MonitorJson(TableJson):
    connection: str
    role: str
    checks: Sequence[str]
    sla_minutes: int | None
    suggested_sla_minutes: int | None
    timestamp_column: str | None
    timezone: str | None
    scan_minutes: int | None
    volume_by: Literal["rows", "totals"]
    scanned_at: str | None


def monitor_json(monitor: "Monitor") -> MonitorJson:
    return {
        "connection": monitor.connection,
        **table_json(monitor.name),
        "role": monitor.role,
        "checks": monitor.checks,
        "sla_minutes": monitor.sla_minutes,
        "suggested_sla_minutes": monitor.suggested_sla_minutes,
        "timestamp_column": monitor.timestamp_column,
        "timezone": monitor.timezone,
        "scan_minutes": monitor.scan_minutes,
        "volume_by": "rows" if monitor.has_load_history else "totals",
        "scanned_at": monitor.scanned_at.isoformat() if monitor.scanned_at else None,
    }


class AcceptedTableJson(TableJson):
    changes: list[dict[str, Any]]


class AcceptedJson(TypedDict):
    accepted: list[AcceptedTableJson]


def accepted_json(accepted: Mapping[TableName, Sequence["Change"]]) -> AcceptedJson:
    return {"accepted": [{**table_json(t), "changes": [c._asdict() for c in found]} for t, found in accepted.items()]}


class CheckJson(TableJson):
    connection: str
    column: str | None
    check: str
    status: Status
    severity: Severity | None
    message: str
    details: Mapping[str, Any]
    checked_at: str


class ChecksJson(TypedDict):
    checks: list[CheckJson]


def finding_json(finding: Finding) -> CheckJson:
    return {
        "connection": finding.subject.path[0],
        **table_json(finding.subject.table_name),
        "column": finding.subject.column_name,
        "check": finding.check,
        "status": finding.status,
        "severity": finding.severity,
        "message": finding.message,
        "details": finding.details,
        "checked_at": time_json(finding.observed_at),
    }


def findings_json(findings: Iterable[Finding]) -> ChecksJson:
    return {"checks": [finding_json(finding) for finding in findings]}


class FindingJson(TypedDict):
    """A spell during which one check gave one verdict."""

    id: str
    subject: str
    table: TableJson | None
    column: str | None
    check: str
    type: str
    status: Status
    severity: Severity | None
    message: str
    details: Mapping[str, Any]
    signals: Sequence[str]
    began_at: str
    checked_at: str
    ended_at: str | None


def spell_json(stored: "StoredFinding") -> FindingJson:
    finding, subject = stored.finding, stored.finding.subject
    return {
        "id": stored.evidence_id,
        "subject": str(subject),
        "table": table_json(subject.table_name) if subject.kind in (RefKind.TABLE, RefKind.COLUMN) else None,
        "column": subject.column_name,
        "check": finding.check,
        "type": finding.type,
        "status": finding.status,
        "severity": finding.severity,
        "message": finding.message,
        "details": finding.details,
        "signals": finding.source_ids,
        "began_at": time_json(stored.began_at),
        "checked_at": time_json(finding.observed_at),
        "ended_at": any_time_json(stored.ended_at),
    }


class PointJson(TypedDict):
    time: str
    value: float
    expected_range: list[float] | None
    status: Status
    mark: str | None


class HistoryJson(TableJson):
    connection: str
    column: str | None
    metric: str
    points: list[PointJson]


def history_json(history: "History") -> HistoryJson:
    points: list[PointJson] = [
        {
            "time": point.time.isoformat(),
            "value": point.value,
            "expected_range": [point.band.low, point.band.high] if point.band else None,
            "status": point.status,
            "mark": point.mark,
        }
        for point in history.points
    ]
    return {
        "connection": history.monitor.connection,
        **table_json(history.monitor.name),
        "column": history.column,
        "metric": history.metric,
        "points": points,
    }
