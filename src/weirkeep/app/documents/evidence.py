"""Signals, assessments and the audit log as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from typing_extensions import TypedDict

from weirkeep.app.documents.parts import time_json
from weirkeep.core.records import Severity, Signal
from weirkeep.runtime.assessments import Assessment
from weirkeep.runtime.audit import Entry


class AssessmentJson(TypedDict):
    id: str
    scope: str
    risk_level: Severity
    summary: str
    key_risks: Sequence[str]
    evidence: Sequence[str]
    recommendations: Sequence[str]
    missing_data: Sequence[str]
    created_at: str
    actor: str
    method: str
    fallback_reason: str | None


def assessment_json(assessment: Assessment) -> AssessmentJson:
    return {
        "id": assessment.id,
        "scope": assessment.scope.path[0] or "estate",
        "risk_level": assessment.risk_level,
        "summary": assessment.summary,
        "key_risks": assessment.key_risks,
        "evidence": assessment.evidence,
        "recommendations": assessment.recommendations,
        "missing_data": assessment.missing_data,
        "created_at": assessment.created_at.isoformat(),
        "actor": assessment.actor,
        "method": assessment.method,
        "fallback_reason": assessment.fallback_reason,
    }


class EntryJson(TypedDict):
    at: str
    actor: str
    action: str
    subject: str
    message: str
    evidence: Sequence[str]
    details: Mapping[str, Any]


def entry_json(entry: Entry) -> EntryJson:
    return {
        "at": time_json(entry.at),
        "actor": entry.actor,
        "action": entry.action,
        "subject": str(entry.subject),
        "message": entry.message,
        "evidence": entry.evidence,
        "details": entry.details,
    }


class SignalJson(TypedDict):
    id: str
    type: str
    source: str
    occurred_at: str
    payload: Mapping[str, Any]
    actor: str
    severity: Severity | None
    trust: float


def signal_json(signal: Signal) -> SignalJson:
    return {
        "id": signal.id,
        "type": signal.type,
        "source": str(signal.source),
        "occurred_at": time_json(signal.occurred_at),
        "payload": signal.payload,
        "actor": signal.actor,
        "severity": signal.severity,
        "trust": signal.trust,
    }
