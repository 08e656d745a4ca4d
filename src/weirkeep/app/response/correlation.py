"""The Correlation agent's stage: from a scope's findings to its incidents."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from weirkeep.app.project import Project
from weirkeep.app.response.scope import ResponseScope, WatchedScope
from weirkeep.app.response.scopes import Where, watched_scope_of
from weirkeep.app.semantic.watching import name_measures
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.refs import Ref
from weirkeep.runtime.audit import Entry, record
from weirkeep.runtime.incidents.correlation import trace
from weirkeep.runtime.incidents.lifecycle import Event, Lifecycle
from weirkeep.runtime.incidents.stored import (
    change_incident,
    correlated_values,
    has_open,
    load_incidents,
    save_correlated,
)
from weirkeep.runtime.policy import POLICY
from weirkeep.runtime.roles import CORRELATION
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease


def incident_lease(scope: ResponseScope) -> AbstractContextManager[Lease]:
    """Not the scan's lease, since a scan that hangs must still become an incident."""
    return scope.lease_on("the incidents of")


def correlate(project: Project, actor: Actor, where: Where) -> list[Event]:
    require(actor, Access.VIEWER, "see incidents")
    scope = watched_scope_of(project, where)
    scope.catch_up()
    if not CORRELATION.may_run(project.settings.policy):
        project.reporter.notice("policy.agents leaves out correlation, so there are no incidents and no alerts.")
        with project.store.write() as transaction:
            close_incidents(transaction, scope.ref, POLICY, project.clock(), "Correlation was switched off.")
        return []
    with project.store.read() as transaction:
        if not has_open(transaction, scope.ref) and not scope.situation(transaction).is_troubled:
            return []
    with incident_lease(scope) as lease:
        return _advance(project, lease, scope)


def close_incidents(transaction: Transaction, scope: Ref, actor: str, now: datetime, why: str) -> None:
    for incident in load_incidents(transaction, scope):
        change_incident(transaction, incident, resolved_at=now)
        record(transaction, Entry(now, actor, "incident.resolved", incident.ref, why))


def _advance(project: Project, lease: Lease, scope: WatchedScope) -> list[Event]:
    settings, now = project.settings.incidents, project.clock()
    with project.store.read() as transaction:
        situation, setting = scope.situation(transaction), scope.setting(transaction)
        lately = now - timedelta(minutes=settings.reopen_within_minutes)
        incidents = load_incidents(transaction, scope.ref, resolved_since=lately)
    before, problems = {incident: correlated_values(incident) for incident in incidents}, situation.problems
    links = trace(list(problems.values()), setting.world)
    events = Lifecycle(scope.ref, incidents, problems, links, situation.is_unknown, settings, now).advance()
    for incident in incidents:
        if not incident.resolved_at:
            setting.describe(incident)
    name_measures(project, scope.ref, [incident for incident in incidents if not incident.resolved_at])
    with lease.write() as transaction:
        save_correlated(transaction, [i for i in incidents if i not in before or before[i] != correlated_values(i)])
        _carry_over_what_people_said(transaction, events)
        said = (
            Entry(now, CORRELATION.actor, f"incident.{e.action}", e.incident.ref, e.message, e.evidence) for e in events
        )
        record(transaction, *said)
    return events


def _carry_over_what_people_said(transaction: Transaction, events: Sequence[Event]) -> None:
    """A snooze was meant for the incident as it was, and must not hide what it has become."""
    reopened = {event.incident for event in events if event.action == "reopened"}
    for event in events:
        incident, survivor = event.incident, event.survivor
        if survivor:
            change_incident(transaction, incident, merged_into=survivor.number)
            survivor.assignee = survivor.assignee or incident.assignee
            survivor.acknowledged_by = survivor.acknowledged_by or incident.acknowledged_by
            taken = {"assignee": survivor.assignee, "acknowledged_by": survivor.acknowledged_by}
            change_incident(transaction, survivor, **taken, snoozed_until=None)
        elif event.action == "reopened":
            change_incident(transaction, incident, acknowledged_by=None)
        elif event.action == "traced" or (event.action == "worsened" and incident in reopened):
            change_incident(transaction, incident, snoozed_until=None)
