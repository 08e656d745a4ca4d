"""The Diagnosis and Assessment agents' stages, on rules alone."""

from collections.abc import Iterator

from weirkeep.app.project import Project
from weirkeep.app.response.correlation import incident_lease
from weirkeep.app.response.scope import WatchedScope
from weirkeep.app.response.scopes import Where, watched_scope_of
from weirkeep.core.actors import Access, Actor, require
from weirkeep.monitoring.response.dossier import Dossier, basis_of
from weirkeep.runtime.assessments import save_assessment
from weirkeep.runtime.audit import Entry, record
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.runtime.incidents.stored import has_open, load_incidents, note_reasoned
from weirkeep.runtime.roles import ASSESSMENT, DIAGNOSIS, Role
from weirkeep.store.database import Transaction


def diagnose_incidents(project: Project, actor: Actor, where: Where) -> int:
    """Each open incident whose evidence has changed. Returns how many."""
    scope, done = watched_scope_of(project, where), 0
    for transaction, dossier, basis in _with_new_evidence(project, actor, scope, DIAGNOSIS):
        incident, diagnosis = dossier.incident, scope.diagnose(dossier)
        note_reasoned(transaction, incident, DIAGNOSIS.name, basis, diagnosis=diagnosis)
        if diagnosis["cause"] != (incident.diagnosis or {}).get("cause"):
            said = (incident.ref, diagnosis["cause"], dossier.evidence)
            record(transaction, Entry(project.clock(), DIAGNOSIS.actor, "incident.diagnosed", *said))
        done += 1
    return done


def assess_incidents(project: Project, actor: Actor, where: Where) -> int:
    scope, done = watched_scope_of(project, where), 0
    for transaction, dossier, basis in _with_new_evidence(project, actor, scope, ASSESSMENT):
        steps = (dossier.incident.diagnosis or {}).get("steps", [])
        save_assessment(transaction, scope.assess(dossier, steps))
        note_reasoned(transaction, dossier.incident, ASSESSMENT.name, basis)
        done += 1
    return done


def unreasoned(transaction: Transaction, scope: WatchedScope, agent: str) -> Iterator[tuple[Dossier, str]]:
    """The worst first, each with the basis on which `agent` has yet to reason."""
    archive = scope.dossiers(transaction)
    return ((archive.dossier(incident), basis) for incident, basis in awaiting_reasoning(transaction, scope, agent))


def awaiting_reasoning(transaction: Transaction, scope: WatchedScope, agent: str) -> Iterator[tuple[Incident, str]]:
    """Without dossiers, the first of which reads the whole catalog."""
    archive = scope.dossiers(transaction)
    for incident in sorted(load_incidents(transaction, scope.ref), key=lambda each: -each.severity.rank):
        basis = basis_of(incident, archive.posted_about(incident))
        if incident.active and (incident.reasoned or {}).get(agent) != basis:
            yield incident, basis


def _with_new_evidence(
    project: Project, actor: Actor, scope: WatchedScope, role: Role
) -> Iterator[tuple[Transaction, Dossier, str]]:
    require(actor, Access.VIEWER, "see incidents")
    with project.store.read() as transaction:
        if not role.may_run(project.settings.policy) or not has_open(transaction, scope.ref):
            return
        # Most scans bring an open incident nothing new, and the lease would cost three commits.
        if not any(awaiting_reasoning(transaction, scope, role.name)):
            return
    with incident_lease(scope) as lease:
        with project.store.read() as transaction:
            waiting = list(unreasoned(transaction, scope, role.name))
        with lease.write() as transaction:
            yield from ((transaction, dossier, basis) for dossier, basis in waiting)
