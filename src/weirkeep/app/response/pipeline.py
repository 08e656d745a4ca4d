"""All the stages in a row, for whoever is waiting. Dagster runs the same ones as assets and ops."""

from collections.abc import Sequence

from weirkeep.app import scanning
from weirkeep.app.alerts import deliver_alerts, send_heartbeat
from weirkeep.app.project import Project
from weirkeep.app.response.announcing import announce
from weirkeep.app.response.connection_scope import ConnectionScope
from weirkeep.app.response.correlation import correlate
from weirkeep.app.response.proposing import propose, review_proposals
from weirkeep.app.response.reasoning import assess_incidents, awaiting_reasoning, diagnose_incidents
from weirkeep.app.response.recovering import recover
from weirkeep.app.response.scope import WatchedScope
from weirkeep.app.response.scopes import Where, scope_of, watched_scope_of
from weirkeep.app.retention.pruning import prune_if_due
from weirkeep.catalog.connections import Connection
from weirkeep.core.actors import Actor
from weirkeep.core.records import Finding
from weirkeep.runtime.findings import current_findings
from weirkeep.runtime.incidents.stored import has_open, load_incidents
from weirkeep.runtime.policy import approving_rule
from weirkeep.runtime.proposals import Stage, load_proposals
from weirkeep.runtime.roles import ASSESSMENT, CORRELATION, DIAGNOSIS, HEALTH, RECOVERY


def scan_and_respond(
    project: Project, actor: Actor, name: str | None = None, patterns: Sequence[str] = (), *, full: bool = False
) -> list[Finding]:
    findings = scanning.scan(project, actor, name, patterns, full=full)
    scanned = {finding.subject.path[0] for finding in findings}
    connections = [connection for connection in project.connections(name) if connection.name in scanned]
    for connection in connections:
        if changed := respond(project, actor, connection.name):
            findings = _as_they_are_now(project, connection, findings, changed)
    _notice_unknown_connections(project)
    deliver_alerts(project, actor)
    send_heartbeat(project, actor)
    consult_model(project, [ConnectionScope.of(project, connection) for connection in connections])
    prune_if_due(project, actor)
    return findings


def respond(project: Project, actor: Actor, where: Where) -> set[tuple[str, ...]]:
    """Policy comes first, so that what it mends at once alerts nobody. Returns the paths of the targets changed."""
    scope = watched_scope_of(project, where)
    scope.catch_up()
    propose(project, actor, scope)
    review_proposals(project, actor, scope)
    changed = {proposal.target.path for proposal in recover(project, actor, scope)}
    update_incidents(project, actor, scope)
    announce(project, actor, scope)
    return changed


def update_incidents(project: Project, actor: Actor, where: Where) -> None:
    if isinstance(scope := scope_of(project, where), WatchedScope):
        correlate(project, actor, scope)
        diagnose_incidents(project, actor, scope)
        assess_incidents(project, actor, scope)


def overdue_response(project: Project, where: Where) -> list[str]:
    """What the passing of time, a person's command or a run that was cut short has left for the stages to do."""
    scope, policy, now = watched_scope_of(project, where), project.settings.policy, project.clock()
    with project.store.read() as transaction:
        waiting = load_proposals(transaction, scope.ref, [Stage.PROPOSED])
        due = [proposal.id for proposal in waiting if proposal.expires_at <= now or approving_rule(proposal, policy)]
        if not CORRELATION.may_run(policy):
            return due
        incidents = load_incidents(transaction, scope.ref)
        due += scope.overdue(transaction, incidents)
        hold = 60 * project.settings.incidents.flapping_hold_minutes
        due += [i.id for i in incidents if i.healthy_since and (now - i.healthy_since).total_seconds() >= hold]
        for role in (DIAGNOSIS, ASSESSMENT):
            if role.may_run(policy):
                due += [basis for _, basis in awaiting_reasoning(transaction, scope, role.name)]
    return due


def _notice_unknown_connections(project: Project) -> None:
    settings = project.settings
    named = {rule.connection for rule in settings.policy.auto_apply}
    named |= {window.connection for window in settings.maintenance} | {entry.connection for entry in settings.owners}
    for name in sorted(filter(None, named - {connection.name for connection in project.connections()})):
        project.reporter.notice(f"weirkeep.yaml has a rule for the connection '{name}', which does not exist.")


def _as_they_are_now(
    project: Project, connection: Connection, findings: list[Finding], tables: set[tuple[str, ...]]
) -> list[Finding]:
    with project.store.read() as transaction:
        renewed = [
            s.finding for s in current_findings(transaction, connection.ref) if s.finding.subject.path[:3] in tables
        ]
    kept = [finding for finding in findings if finding.subject.path[:3] not in tables]
    return sorted([*kept, *renewed], key=lambda finding: finding.urgency)


def consult_model(project: Project, scopes: Sequence[WatchedScope]) -> None:
    if not project.settings.model.name:
        return
    with project.store.read() as transaction:
        troubled = [scope for scope in scopes if has_open(transaction, scope.ref)]
    if not troubled:
        return
    # The model's client library takes most of a second to load.
    from weirkeep.app.response.consulting import consult, open_reasoner

    with open_reasoner(project) as reasoner, project.reporter.progress(f"Asking {project.settings.model.name}"):
        for scope in troubled:
            for role in (CORRELATION, DIAGNOSIS, ASSESSMENT, HEALTH, RECOVERY):
                consult(project, scope, role, reasoner)
