"""How each connector is doing, probing it now, and its overrides as a patch."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.connectors.library import connector_ref, open_connector, require_use
from weirkeep.app.connectors.probing import send_probes
from weirkeep.app.connectors.records import Records
from weirkeep.app.project import Project
from weirkeep.app.response.pipeline import consult_model, respond, update_incidents
from weirkeep.app.response.scopes import has_connectors, watched_scope_of
from weirkeep.connectors.health.calls import PastCall
from weirkeep.connectors.health.problems import connectors_in
from weirkeep.connectors.health.verdicts import UNCONFIRMED
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.records import Finding, Severity, Status
from weirkeep.core.refs import ALL_CONNECTORS
from weirkeep.core.wording import listed
from weirkeep.runtime.incidents.stored import load_incidents
from weirkeep.runtime.proposals import Stage, load_proposals

Standing = Literal["failing", "degraded", "unknown", "healthy"]
_CALLS_SHOWN = 20


class CallView(BaseModel):
    endpoint: str
    at: datetime
    probe: bool
    status: int | None
    latency_ms: float | None
    duration_ms: float
    count: int
    error: str | None


class EndpointHealth(BaseModel):
    name: str
    status: Standing
    message: str
    # Whether probes are sent to it.
    probed: bool
    # The types of the findings that fail.
    findings: list[str]


class OverrideView(BaseModel):
    id: str
    proposal_id: str
    summary: str
    approved_by: str | None
    expires_at: datetime | None


class ConnectorHealth(BaseModel):
    id: str
    status: Standing
    message: str
    severity: Severity | None
    checked_at: datetime | None
    endpoints: list[EndpointHealth]
    # The newest first.
    calls: list[CallView]
    incident_id: str | None
    waiting_proposals: list[str]
    overrides: list[OverrideView]


def connector_health(
    project: Project, actor: Actor, name: str | None = None, *, refresh: bool = False
) -> list[ConnectorHealth]:
    """Of one or all, from the stored calls: no source is asked. `refresh` first brings the incidents up to date."""
    require(actor, Access.VIEWER, "see connectors")
    if refresh and has_connectors(project):
        update_incidents(project, actor, ALL_CONNECTORS)
    with project.store.read() as transaction:
        records = Records(project, transaction)
        incidents = sorted(load_incidents(transaction, ALL_CONNECTORS), key=lambda each: -each.severity.rank)
        waiting = load_proposals(transaction, ALL_CONNECTORS, [Stage.PROPOSED])
        found = [
            _health(records, each) for each in (records.names if name is None else [records.written.find(name).id])
        ]
    for health in found:
        health.incident_id = next((each.id for each in incidents if health.id in connectors_in(each)), None)
        health.waiting_proposals = [each.id for each in waiting if each.target == connector_ref(health.id)]
    return found


def probe_connectors(project: Project, actor: Actor, name: str | None = None) -> list[ConnectorHealth]:
    """Probes one, or all that the actor may use. Then the agents respond, and the alerts that are due go out."""
    require(actor, Access.EDITOR, "probe connectors")
    if name is not None:
        require_use(actor, open_connector(project, name))
    if has_connectors(project):
        send_probes(project, actor, None if name is None else [name])
        scope = watched_scope_of(project, ALL_CONNECTORS)
        respond(project, actor, scope)
        deliver_alerts(project, actor)
        consult_model(project, [scope])
    return connector_health(project, actor, name)


def _health(records: Records, name: str) -> ConnectorHealth:
    findings = sorted(records.findings(name), key=lambda finding: finding.urgency)
    histories = records.histories(name) if records.is_usable(name) else []
    endpoints = []
    for history in histories:
        own = [finding for finding in findings if finding.subject == history.ref]
        status, message = _standing(own, history.unprobed or "")
        failing = [finding.type for finding in own if finding.status is Status.FAIL]
        endpoints.append(
            EndpointHealth(
                name=history.name, status=status, message=message, probed=not history.unprobed, findings=failing
            )
        )
    status, message = _standing(
        findings, f"None of its endpoints is probed. {endpoints[0].message if endpoints else ''}"
    )
    if status == "healthy" and (unchecked := [each.name for each in endpoints if each.status == "unknown"]):
        message += f" Not checked: {listed(unchecked)}."
    elif status != "healthy" and findings and len(endpoints) > 1:
        message = f"{findings[0].subject.path[-1]}: {message}"
    calls = sorted((call for history in histories for call in history.every_call), key=lambda call: call.at)[::-1]
    overrides = [
        OverrideView(
            id=each.id,
            proposal_id=each.proposal.id,
            summary=each.proposal.summary,
            approved_by=each.proposal.decided_by,
            expires_at=each.expires_at,
        )
        for each in records.in_force(name)
    ]
    return ConnectorHealth(
        id=name,
        status=status,
        message=message,
        severity=findings[0].severity if findings else None,
        checked_at=calls[0].at if calls else None,
        endpoints=endpoints,
        calls=list(map(_view, calls[:_CALLS_SHOWN])),
        incident_id=None,
        waiting_proposals=[],
        overrides=overrides,
    )


def _standing(worst_first: list[Finding], otherwise: str) -> tuple[Standing, str]:
    if not worst_first:
        return "unknown", otherwise
    worst = worst_first[0]
    if worst.status is Status.PASS:
        return "healthy", "It answers as usual."
    if worst.status is Status.ERROR:
        return "degraded" if worst.type == UNCONFIRMED else "unknown", worst.message
    return "failing" if worst.severity is Severity.HIGH else "degraded", worst.message


def _view(call: PastCall) -> CallView:
    return CallView(at=call.at, **call.seen.model_dump(include=set(CallView.model_fields)))
