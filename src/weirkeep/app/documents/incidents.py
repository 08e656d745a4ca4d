"""Incidents as JSON."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from typing_extensions import TypedDict

from weirkeep.app.documents.evidence import AssessmentJson, EntryJson, assessment_json, entry_json
from weirkeep.app.documents.parts import TableJson, any_time_json, table_json, time_json
from weirkeep.core.records import Severity
from weirkeep.core.refs import Ref, RefKind
from weirkeep.runtime.incidents.incident import Incident

if TYPE_CHECKING:
    from weirkeep.app.incidents import IncidentReport


def any_table_json(ref: Ref) -> TableJson | None:
    return table_json(ref.table_name) if ref.kind is RefKind.TABLE else None


def name_if(ref: Ref, kind: RefKind) -> str | None:
    return ref.path[0] if ref.kind is kind else None


class IncidentJson(TypedDict):
    id: str
    status: str
    severity: Severity
    title: str
    owners: Sequence[str]
    reopened: int
    acknowledged_by: str | None
    assignee: str | None
    # Null for an incident that is not about a warehouse.
    connection: str | None
    connectors: list[str]
    root_ref: str
    root: TableJson | None
    affected: list[TableJson]
    measures: list[str]
    cause: str | None
    steps: Sequence[str]
    merged_into: str | None
    opened_at: str
    resolved_at: str | None
    snoozed_until: str | None


class ListedIncidentJson(IncidentJson):
    muted_by: str | None


def incident_json(incident: Incident) -> IncidentJson:
    return {
        "id": incident.id,
        "status": incident.status,
        "severity": incident.severity,
        "title": incident.title,
        "owners": incident.owners,
        "reopened": incident.reopened,
        "acknowledged_by": incident.acknowledged_by,
        "assignee": incident.assignee,
        "connection": name_if(incident.scope, RefKind.CONNECTION),
        "connectors": sorted(filter(None, {name_if(m.node, RefKind.CONNECTOR) for m in incident.members.values()})),
        "root_ref": str(incident.root),
        "root": any_table_json(incident.root),
        "affected": [table_json(ref.table_name) for ref in incident.affected],
        "measures": incident.measure_names,
        "cause": (incident.diagnosis or {}).get("cause"),
        "steps": (incident.diagnosis or {}).get("steps", []),
        "merged_into": f"inc_{incident.merged_into}" if incident.merged_into else None,
        "opened_at": time_json(incident.opened_at),
        "resolved_at": any_time_json(incident.resolved_at),
        "snoozed_until": any_time_json(incident.snoozed_until),
    }


class MemberJson(TypedDict):
    id: str
    table: TableJson | None
    column: str | None
    connector: str | None
    endpoint: str | None
    check: str
    severity: Severity | None
    message: str
    active: bool
    rationale: str
    confidence: float


def checks_json(incident: Incident) -> list[MemberJson]:
    return [
        {
            "id": member.evidence,
            "table": any_table_json(member.node),
            "column": None if member.node.kind is RefKind.CONNECTOR else member.part,
            "connector": name_if(member.node, RefKind.CONNECTOR),
            "endpoint": member.part if member.node.kind is RefKind.CONNECTOR else None,
            "check": member.check,
            "severity": member.severity,
            "message": member.message,
            "active": member.active,
            "rationale": member.rationale,
            "confidence": member.confidence,
        }
        for member in incident.failing_first
    ]


class ReportJson(IncidentJson):
    checks: list[MemberJson]
    diagnosis: Mapping[str, Any] | None
    assessment: AssessmentJson | None
    related: Sequence[Mapping[str, Any]]
    posted: list[dict[str, Any]]
    proposals: list[str]
    timeline: list[EntryJson]


def report_json(report: "IncidentReport") -> ReportJson:
    incident = report.incident
    return {
        **incident_json(incident),
        "checks": checks_json(incident),
        "diagnosis": incident.diagnosis,
        "assessment": assessment_json(report.assessment) if report.assessment else None,
        "related": incident.related or [],
        "posted": [{"id": signal.id, "trust": signal.trust, **signal.payload} for signal in report.posted],
        "proposals": [proposal.id for proposal in report.proposals],
        "timeline": [entry_json(entry) for entry in report.timeline],
    }
