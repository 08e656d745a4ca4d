"""A warehouse connection as a scope: its subjects are tables."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Self

from weirkeep.app.project import Project
from weirkeep.app.response.connection_dossiers import ConnectionDossiers, world_of
from weirkeep.app.response.scope import Briefing, WatchedScope
from weirkeep.app.scanning import scan_under_lease
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage.annotations import declared_owners
from weirkeep.catalog.patterns import matches
from weirkeep.core.actors import Access, Actor
from weirkeep.core.incident_settings import MaintenanceWindow, Ownership
from weirkeep.core.records import Json, Status
from weirkeep.core.refs import Ref, RefKind, TableName
from weirkeep.discovery.proposals import answer_proposals, unanswered
from weirkeep.monitoring.monitor import SCHEMA
from weirkeep.monitoring.response.assessment import assess_incident
from weirkeep.monitoring.response.diagnosis import diagnose
from weirkeep.monitoring.response.dossier import Dossier, trusted
from weirkeep.monitoring.response.health import FLAPPING_WINDOW, from_failures, from_past_staleness
from weirkeep.monitoring.response.problems import Situation
from weirkeep.monitoring.response.world import TableWorld, title_of
from weirkeep.monitoring.stored import has_monitors, monitor_of, watermarks
from weirkeep.runtime.assessments import Assessment
from weirkeep.runtime.findings import StoredFinding, current_problems, ended_findings
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.runtime.proposals import Proposal, Stage, Suggestion
from weirkeep.runtime.roles import HEALTH, RECOVERY
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease

if TYPE_CHECKING:
    from weirkeep.runtime.recovery import Remedy


@dataclass(frozen=True)
class _Tables:
    world: TableWorld
    declared: Sequence[Ownership]
    from_dbt: Mapping[TableName, Sequence[str]]

    def describe(self, incident: Incident) -> None:
        """Its owners are those of the root and of what fails."""
        incident.title, incident.affected = title_of(incident), self.world.affected(incident)
        nodes = {incident.root, *(member.node for member in incident.active)}
        names = [node.table_name for node in nodes if node.kind is RefKind.TABLE]
        declared = {
            entry.owner
            for entry in self.declared
            if any(matches(pattern, name) for pattern in entry.tables for name in names)
        }
        incident.owners = sorted(declared.union(*(self.from_dbt.get(name, ()) for name in names)))


@dataclass(frozen=True)
class ConnectionScope(WatchedScope):
    connection: Connection

    @classmethod
    def of(cls, project: Project, connection: Connection) -> Self:
        return cls(project, connection.ref, connection)

    def lease(self) -> AbstractContextManager[Lease]:
        return self.project.lease(self.connection)

    def remedies(self) -> Mapping[str, "Remedy"]:
        # Most scans have nothing to propose, and so need not load these.
        from weirkeep.app.response.remedies import remedies_for

        return remedies_for(self.project, self.connection)

    def check_again(self, lease: Lease, targets: Sequence[Ref]) -> None:
        agent, wanted = Actor(RECOVERY.actor, Access.EDITOR), set(targets)
        scan_under_lease(self.project, agent, lease, self.connection, lambda monitor: monitor.ref in wanted)

    def after_rejection(self, transaction: Transaction, proposal: Proposal) -> None:
        if proposal.kind == "enroll_table":
            answer_proposals(transaction, self.connection, [proposal.target.table_name])

    def overdue(self, transaction: Transaction, incidents: Sequence[Incident]) -> list[str]:
        """Scans that have stopped or resumed, and findings whose scan was cut short before it came to incidents."""
        problems = self.situation(transaction).problems
        held = {member.key: member for incident in incidents for member in incident.active}
        known = {(key, member.evidence) for key, member in held.items()}
        new = [each.evidence for key, each in problems.items() if each.severity and (key, each.evidence) not in known]
        over = [member.evidence for key, member in held.items() if key not in problems and not member.unverified]
        return sorted([*new, *over])

    def situation(self, transaction: Transaction) -> Situation:
        project, connection = self.project, self.connection
        findings, marks = current_problems(transaction, self.ref), watermarks(transaction, connection)
        patience = timedelta(minutes=project.settings.incidents.unchecked_after_minutes)
        return Situation(self.ref, findings, marks, project.scan_minutes(connection), patience, project.clock())

    def setting(self, transaction: Transaction) -> _Tables:
        world = world_of(transaction, self.connection, watermarks(transaction, self.connection))
        declared = [entry for entry in self.project.settings.owners if entry.connection in (None, self.name)]
        return _Tables(world, declared, declared_owners(transaction, self.connection))

    def dossiers(self, transaction: Transaction) -> ConnectionDossiers:
        return ConnectionDossiers(self.project, transaction, self.connection)

    def diagnose(self, dossier: Dossier) -> Json:
        return diagnose(dossier)

    def assess(self, dossier: Dossier, steps: Sequence[str]) -> Assessment:
        return assess_incident(dossier, steps, self.project.clock())

    def suggestions(
        self, transaction: Transaction, problems: Sequence[StoredFinding], standing: Sequence[Proposal]
    ) -> list[Suggestion]:
        spells = ended_findings(transaction, self.ref, "table.stale", self.project.clock() - FLAPPING_WINDOW)
        # Each further miss would argue for a slightly different SLA, which is the same question again.
        refused = (Stage.REJECTED, Stage.ROLLED_BACK)
        settled = {p.target for p in standing if p.kind == "relax_sla" and p.status in refused}
        relaxations = [each for each in from_past_staleness(spells) if each.target not in settled]
        return [*from_failures(problems), *relaxations, *self._enrolments(transaction)]

    def may_withdraw(self, proposal: Proposal, problems: Sequence[StoredFinding]) -> bool:
        """The rules' stays while its table cannot be checked, and a model's while its table has any problem."""
        own = (stored.finding for stored in problems if stored.finding.subject.path == proposal.target.path)
        return not any(proposal.actor != HEALTH.actor or (f.status, f.check) == (Status.ERROR, SCHEMA) for f in own)

    def brief(self, dossier: Dossier, *, proposing: bool) -> Briefing:
        from weirkeep.app.response.table_tools import describe_table_tool
        from weirkeep.monitoring.response.questions import PROPOSE

        targets = {str(member.node) for member in dossier.incident.active if member.node.kind is RefKind.TABLE}
        # Without a word from a person or another system, a model knows no more of intentions than the rules do.
        how = PROPOSE if trusted(dossier.posted) else None
        return Briefing(how, targets, dossier.evidence, [describe_table_tool(self.project, self.connection)])

    def is_covered(self, incident: Incident, window: MaintenanceWindow) -> bool:
        """By the root, since work on a source troubles all that is built from it."""
        root, patterns = incident.root, window.tables
        if window.connection not in (None, self.name):
            return False
        if patterns is None or root.kind is RefKind.CONNECTION:
            return patterns is None and (window.connection is not None or window.connectors is None)
        roots = [root] if root.kind is RefKind.TABLE else [member.node for member in incident.active if member.is_head]
        return all(any(matches(pattern, ref.table_name) for pattern in patterns) for ref in roots)

    def _enrolments(self, transaction: Transaction) -> list[Suggestion]:
        connection = self.connection
        # Until a person has enrolled something, the whole report is still theirs to answer.
        new_tables = unanswered(transaction, connection) if has_monitors(transaction, connection) else []
        return [
            Suggestion(
                "enroll_table",
                Ref.table(connection.name, found.name),
                f"It is new. {found.reasoning}",
                0.5 if found.role == "unknown" or found.decided_by == "model" else 0.8,
                [f"discovery_{connection.id}"],
            )
            for found in new_tables
            if not monitor_of(transaction, connection, found.name)
        ]
