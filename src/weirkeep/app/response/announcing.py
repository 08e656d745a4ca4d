"""Decides what people are told, by comparing each incident with what was last said about it.

So an alert that a snooze, a maintenance window or a crash held back goes out later, if it is still true.
"""

from collections.abc import Collection, Iterator
from datetime import timedelta
from typing import Any, Literal

from weirkeep.app.documents.incidents import checks_json, incident_json
from weirkeep.app.links import Links
from weirkeep.app.project import Project
from weirkeep.app.response.correlation import incident_lease
from weirkeep.app.response.scope import ResponseScope, WatchedScope
from weirkeep.app.response.scopes import Where, existing_scope, watched_scope_of, watched_scopes
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.records import Json, Severity
from weirkeep.core.refs import RefKind
from weirkeep.core.wording import counted, duration, listed
from weirkeep.monitoring.response.problems import faults_at_root
from weirkeep.runtime.alerts.outbox import Alert, enqueue
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.runtime.incidents.stored import awaiting_recovery_notice, change_incident, get_incident, load_incidents
from weirkeep.runtime.proposals import Stage, load_proposals
from weirkeep.runtime.roles import DIAGNOSIS, RECOVERY
from weirkeep.store.database import Transaction

Event = Literal["incident.opened", "incident.updated", "incident.resolved"]
_MOST_CHECKS_LISTED = 200
LONGEST_HOLD = timedelta(minutes=2)


def announce(project: Project, actor: Actor, where: Where) -> int:
    """Puts the alerts that are due into the outbox, and returns how many."""
    require(actor, Access.EDITOR, "send alerts")
    scope = watched_scope_of(project, where)
    with project.store.read() as transaction:
        if not any(unannounced(project, transaction, scope)):
            return 0
    with incident_lease(scope) as lease, lease.write() as transaction:
        return enqueue_unannounced(project, transaction, scope)


def due_announcements(project: Project) -> list[str]:
    scopes = watched_scopes(project)
    with project.store.read() as transaction:
        due = (pair for scope in scopes for pair in unannounced(project, transaction, scope))
        return [f"{event} {incident.id}/{incident.reopened} {incident.severity}" for event, incident in due]


def enqueue_unannounced(project: Project, transaction: Transaction, scope: WatchedScope) -> int:
    alerts, links = [], Links.read(project, transaction)
    for event, incident in list(unannounced(project, transaction, scope)):
        state = _state(incident)
        change_incident(transaction, incident, announced=None if event == "incident.resolved" else state)
        alerts += [_alert(event, state["thread"], incident, links.page(incident.ref))] if event else []
    enqueue(transaction, project.settings.alerts, alerts, project.clock())
    return len(alerts)


def unannounced(
    project: Project, transaction: Transaction, scope: WatchedScope
) -> Iterator[tuple[Event | None, Incident]]:
    """No event is a change to note without telling anyone. A recovery is never muted: people wait to hear of it."""
    for incident in awaiting_recovery_notice(transaction, scope.ref):
        survivor = incident
        while survivor.merged_into:
            survivor = get_incident(transaction, str(survivor.merged_into))
        if survivor.resolved_at:
            yield "incident.resolved", incident
    incidents = sorted(load_incidents(transaction, scope.ref), key=lambda each: -each.severity.rank)
    mended = _being_mended(project, transaction, scope) if incidents else set()
    for incident in incidents:
        if incident.healthy_since or muted_by(project, incident, scope) or _is_too_early(project, incident, mended):
            continue
        if not (said := incident.announced):
            yield "incident.opened", incident
        elif said != (state := _state(incident)):
            yield ("incident.updated" if _is_news(said, state) else None), incident


def _state(incident: Incident) -> dict[str, Any]:
    said, faults = incident.announced or {}, sorted(faults_at_root(incident))
    # While the same faults go on, getting better and worse again is no news.
    peak = Severity(said["severity"]) if said and set(said["faults"]) <= set(faults) else Severity.LOW
    return {
        # A reopening that nobody saw close goes on in the same thread.
        "thread": said.get("thread") or f"{incident.id}/{incident.reopened}",
        "severity": max(peak, incident.severity, key=lambda severity: severity.rank).value,
        "root": str(incident.root),
        "faults": faults,
        "owners": sorted({*said.get("owners", ()), *incident.owners}),
    }


def _is_news(said: Json, state: Json) -> bool:
    change = Severity(state["severity"]).rank - Severity(said["severity"]).rank
    # The end of the grave fault matters even though a slight one keeps the incident open.
    relieved = change < 0 and bool(state["faults"])
    grown = any(set(state[part]) - set(said[part]) for part in ("faults", "owners"))
    return change > 0 or relieved or grown or state["root"] != said["root"]


def muted_by(
    project: Project, incident: Incident, scope: ResponseScope | None = None
) -> Literal["snooze", "maintenance"] | None:
    now = project.clock()
    if incident.snoozed_until and now < incident.snoozed_until:
        return "snooze"
    if not (windows := [window for window in project.settings.maintenance if window.is_open(now)]):
        return None
    scope = scope or existing_scope(project, incident.scope)
    is_covered = isinstance(scope, WatchedScope) and any(scope.is_covered(incident, window) for window in windows)
    return "maintenance" if is_covered else None


def _is_too_early(project: Project, incident: Incident, mended: Collection[str]) -> bool:
    """A new incident waits a moment for its diagnosis, and for correlation to catch up with an approved mend."""
    if incident.announced or project.clock() - incident.opened_at > LONGEST_HOLD:
        return False
    faults = faults_at_root(incident).values()
    undiagnosed = DIAGNOSIS.may_run(project.settings.policy) and not incident.diagnosis
    return undiagnosed or (bool(faults) and all(member.evidence in mended for member in faults))


def _being_mended(project: Project, transaction: Transaction, scope: WatchedScope) -> set[str]:
    """The evidence that approved proposals answer."""
    stages = [Stage.APPLIED, Stage.VERIFIED, *([Stage.APPROVED] if RECOVERY.may_run(project.settings.policy) else [])]
    return {cited for proposal in load_proposals(transaction, scope.ref, stages) for cited in proposal.evidence}


def _alert(event: Event, thread: str, incident: Incident, url: str | None) -> Alert:
    refs = {incident.root, *incident.affected, *(member.node for member in incident.members.values())}
    tables = sorted(ref.table_name for ref in refs if ref.kind is RefKind.TABLE)
    lead = {"incident.opened": incident.severity, "incident.updated": f"now {incident.severity}"}.get(event, "resolved")
    connection = incident.scope.path[0]
    title = f"[{lead}] {connection}: {incident.title}"
    payload = {**incident_json(incident), "checks": checks_json(incident)[:_MOST_CHECKS_LISTED], "url": url}
    body = "\n".join([*_lines(event, incident), f"More: weirkeep incident show {incident.id}"])
    return Alert(event, thread, incident.severity, connection, tables, incident.owners, title, body, payload)


def _lines(event: Event, incident: Incident) -> Iterator[str]:
    if event == "incident.resolved":
        lasted = duration(((incident.resolved_at or incident.opened_at) - incident.opened_at).total_seconds() / 60)
        yield (
            f"It was part of inc_{incident.merged_into}, which is over."
            if incident.merged_into
            else f"It is over, after {lasted}."
        )
        return
    diagnosis = incident.diagnosis or {}
    yield diagnosis.get("cause") or incident.active[0].message
    yield from (f"Reported by {report}" for report in diagnosis.get("reports", ()))
    if names := [ref.label for ref in incident.affected]:
        yield f"It affects {counted(len(names), 'table')}: {listed(names, 8)}."
    if names := incident.measure_names:
        yield f"It affects {counted(len(names), 'measure')}: {listed(names, 8)}."
    if incident.reopened:
        yield f"It has come back {counted(incident.reopened, 'time')}."
    yield from (f"{number}. {step}" for number, step in enumerate(diagnosis.get("steps", ()), 1))
