"""What people do with incidents."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from weirkeep.app.project import Project
from weirkeep.app.response.pipeline import update_incidents
from weirkeep.app.response.scope import WatchedScope
from weirkeep.app.response.scopes import existing_scope, scope_of, watched_scopes
from weirkeep.catalog.patterns import select_tables
from weirkeep.catalog.snapshot import load_catalog
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError, InvalidInputError
from weirkeep.core.records import Signal
from weirkeep.core.refs import Ref
from weirkeep.core.wording import duration
from weirkeep.monitoring.stored import watermarks
from weirkeep.runtime.assessments import Assessment, latest_assessments
from weirkeep.runtime.audit import Entry, read_log, record
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.runtime.incidents.stored import change_incident, get_incident, load_incidents
from weirkeep.runtime.proposals import Proposal, Stage, load_proposals
from weirkeep.runtime.signals import POSTED, store_signals

TRUST_IN_AN_OPERATOR = 0.9
_EVER = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class IncidentReport:
    incident: Incident
    assessment: Assessment | None
    posted: list[Signal]
    proposals: list[Proposal]
    timeline: list[Entry]


def list_incidents(
    project: Project, actor: Actor, name: str | None = None, *, resolved_too: bool = False, refresh: bool = True
) -> list[Incident]:
    """The worst first. `refresh` brings them up to date, so that scans that have stopped show even with no daemon."""
    require(actor, Access.VIEWER, "see incidents")
    found = []
    for scope in watched_scopes(project) if name is None else [scope_of(project, name)]:
        if refresh:
            update_incidents(project, actor, scope)
        with project.store.read() as transaction:
            found += load_incidents(transaction, scope.ref, resolved_since=_EVER if resolved_too else None)
    return sorted(found, key=lambda i: (bool(i.resolved_at), 0 if i.resolved_at else -i.severity.rank, -i.number))


def show_incident(project: Project, actor: Actor, given: str, *, refresh: bool = True) -> IncidentReport:
    require(actor, Access.VIEWER, "see incidents")
    with project.store.read() as transaction:
        ref = get_incident(transaction, given).scope
    if (scope := existing_scope(project, ref)) and refresh:
        update_incidents(project, actor, scope)
    with project.store.read() as transaction:
        incident = get_incident(transaction, given)
        nodes = {member.node for member in incident.active}
        return IncidentReport(
            incident,
            next(iter(latest_assessments(transaction, incident.ref)), None),
            scope.dossiers(transaction).posted_about(incident) if isinstance(scope, WatchedScope) else [],
            [p for p in load_proposals(transaction, ref, [Stage.PROPOSED]) if p.target in nodes],
            read_log(transaction, subject=incident.ref),
        )


def acknowledge(project: Project, actor: Actor, given: str) -> Incident:
    return _change(project, actor, given, "acknowledged", "Acknowledged.", acknowledged_by=actor.name)


def assign(project: Project, actor: Actor, given: str, assignee: str) -> Incident:
    """To nobody, if `assignee` is empty."""
    assignee = _within_limit("assignee", assignee, 200) if assignee.strip() else ""
    return _change(project, actor, given, "assigned", f"Assigned to {assignee or 'nobody'}.", assignee=assignee or None)


def snooze(project: Project, actor: Actor, given: str, minutes: int | None) -> Incident:
    """None wakes it."""
    until = project.clock() + timedelta(minutes=minutes) if minutes else None
    message = f"Snoozed for {duration(minutes)}." if minutes else "No longer snoozed."
    return _change(project, actor, given, "snoozed", message, snoozed_until=until)


def add_note(project: Project, actor: Actor, given: str, text: str, trust: float = TRUST_IN_AN_OPERATOR) -> Signal:
    require(actor, Access.EDITOR, "add a note")
    with project.store.read() as transaction:
        incident = get_incident(transaction, given)
    return _post(project, actor, incident.scope, "operator.note", incident.ref, actor.name, text, trust)


def post_signal(
    project: Project, actor: Actor, name: str, table: str | None, origin: str, text: str, trust: float
) -> Signal:
    """Another system's word about a table or a whole connection. It is evidence, and opens no incident."""
    require(actor, Access.EDITOR, "post a signal")
    connection = project.connection(name)
    subject = connection.ref
    if table:
        with project.store.read() as transaction:
            known = {*load_catalog(transaction, connection), *(m.name for m in watermarks(transaction, connection))}
        found, *others = select_tables([table], known, among=f"table of {name}", fix=f"Run `weirkeep deltas {name}`.")
        if others:
            raise InvalidInputError(f"'{table}' matches {len(others) + 1} tables.", "Name one, or leave --table out.")
        subject = Ref.table(name, found)
    return _post(
        project, actor, connection.ref, "external.report", subject, _within_limit("origin", origin, 200), text, trust
    )


def _post(
    project: Project, actor: Actor, scope: Ref, kind: str, subject: Ref, origin: str, text: str, trust: float
) -> Signal:
    if not 0 <= trust <= 1:
        raise InvalidInputError(f"Trust cannot be {trust}.", "Give a number from 0 to 1.", field="trust")
    text, now = _within_limit("text", text, limits.NOTE_CHARACTERS), project.clock()
    signal = Signal(kind, subject, now, {"origin": origin, "message": text}, actor.name, trust=trust)
    with project.store.write() as transaction:
        store_signals(transaction, scope, POSTED, [signal])
        record(transaction, Entry(now, actor.name, "signal.posted", subject, text, [signal.id], {"trust": trust}))
    return signal


def _change(project: Project, actor: Actor, given: str, action: str, message: str, **values: object) -> Incident:
    require(actor, Access.EDITOR, "change an incident")
    with project.store.write() as transaction:
        incident = get_incident(transaction, given)
        if incident.resolved_at:
            fix = f"It goes on as inc_{incident.merged_into}." if incident.merged_into else "There is nothing to do."
            raise ConflictError(f"{incident.id} is {incident.status}.", fix)
        change_incident(transaction, incident, **values)
        record(transaction, Entry(project.clock(), actor.name, f"incident.{action}", incident.ref, message))
        return get_incident(transaction, given)


def _within_limit(field: str, text: str, most: int) -> str:
    if not 0 < len(text.strip()) <= most:
        raise InvalidInputError(
            f"The {field} has {len(text.strip()):,} characters.", f"Give from 1 to {most:,}.", field=field
        )
    return text.strip().replace("\0", "").encode(errors="replace").decode()
