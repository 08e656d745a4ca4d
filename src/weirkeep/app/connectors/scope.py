"""All connectors as one scope of the response stages."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from weirkeep.app.connectors.probing import judge_calls, send_probes, unjudged
from weirkeep.app.connectors.records import Records
from weirkeep.app.connectors.remedies import connector_remedies, holds, require_trusted
from weirkeep.app.response.dossiers import Dossiers, most_trusted
from weirkeep.app.response.scope import Briefing, WatchedScope
from weirkeep.catalog.patterns import fits
from weirkeep.connectors.health.diagnosis import opinion_on, risks_of
from weirkeep.connectors.health.problems import Hosts, Situation, connectors_in, title_of
from weirkeep.connectors.health.suggestions import suggest
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.incident_settings import MaintenanceWindow, Ownership
from weirkeep.core.records import Json, Signal, Status
from weirkeep.core.refs import ALL_CONNECTORS, Ref
from weirkeep.core.wording import counted, listed
from weirkeep.monitoring.response.dossier import Dossier, quoted, trusted
from weirkeep.runtime.assessments import Assessment
from weirkeep.runtime.findings import StoredFinding, current_findings, current_problems
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.runtime.overrides import Override
from weirkeep.runtime.proposals import Proposal, Suggestion
from weirkeep.runtime.recovery import Remedy
from weirkeep.runtime.roles import ASSESSMENT, HEALTH, RECOVERY
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease


@dataclass(frozen=True)
class _Setting:
    owners: Sequence[Ownership]
    world = Hosts()

    def describe(self, incident: Incident) -> None:
        names, incident.title = connectors_in(incident), title_of(incident)
        owning = (entry for entry in self.owners if any(fits(p, name) for p in entry.connectors for name in names))
        incident.owners = sorted({entry.owner for entry in owning})


class _Dossiers(Dossiers):
    def posted_about(self, incident: Incident) -> list[Signal]:
        about = self._with_merged(incident)
        return most_trusted(signal for signal in self._posted if signal.source in about)

    def dossier(self, incident: Incident) -> Dossier:
        names = connectors_in(incident)
        return Dossier(
            incident,
            "",
            self._findings_of(incident),
            self.posted_about(incident),
            unchecked=[finding for finding in self._errors if finding.subject.path[0] in names],
            earlier_incidents=self._earlier[incident.root],
        )


class ConnectorScope(WatchedScope):
    def remedies(self) -> Mapping[str, Remedy]:
        return connector_remedies(self.project)

    def check_again(self, lease: Lease, targets: Sequence[Ref]) -> None:
        # Whoever approved the change could also use the connector.
        send_probes(self.project, Actor(RECOVERY.actor, Access.ADMINISTRATOR), {target.path[0] for target in targets})
        judge_calls(self.project)

    def overruled(self, transaction: Transaction) -> list[Override]:
        records = Records(self.project, transaction)
        return [override for override in records.overrides if not holds(records, override)]

    def check_approval(self, transaction: Transaction, actor: Actor, proposal: Proposal) -> None:
        loaded = Records(self.project, transaction).open(proposal.target.path[0])
        if loaded.stored and not loaded.stored.is_open_to(actor):
            raise ForbiddenError(f"{loaded.id} belongs to {loaded.stored.owner}.", "Ask them to decide.")
        if not loaded.stored and proposal.payload.get("sends_secrets"):
            require(actor, Access.ADMINISTRATOR, "send a file's credentials to another host")
        require_trusted(self.project, loaded, proposal.payload)

    def catch_up(self) -> None:
        judge_calls(self.project)

    def overdue(self, transaction: Transaction, incidents: Sequence[Incident]) -> list[str]:
        held = {member.evidence for incident in incidents for member in incident.active if not member.unverified}
        failing = {problem.evidence for problem in self.situation(transaction).problems.values()}
        return [*unjudged(Records(self.project, transaction)), *sorted(held ^ failing)]

    def situation(self, transaction: Transaction) -> Situation:
        return Situation(current_problems(transaction, self.ref), self.project.clock())

    def setting(self, transaction: Transaction) -> _Setting:
        return _Setting(self.project.settings.owners)

    def dossiers(self, transaction: Transaction) -> _Dossiers:
        return _Dossiers(self.project, transaction, ALL_CONNECTORS)

    def diagnose(self, dossier: Dossier) -> Json:
        return {
            **opinion_on(dossier.incident, dossier.findings)._asdict(),
            "reports": [quoted(signal) for signal in trusted(dossier.posted)[:3]],
            "repair_sql": [],
            "affected_columns": [],
            "exposures": [],
            "evidence": dossier.evidence,
        }

    def assess(self, dossier: Dossier, steps: Sequence[str]) -> Assessment:
        incident = dossier.incident
        summary = f"{incident.title}: {counted(len(incident.active), 'check')} failing."
        unknowns = (
            [f"Not checked: {listed([f.subject.label for f in dossier.unchecked])}."] if dossier.unchecked else []
        )
        unknowns += [f"Unconfirmed, from {quoted(signal)}." for signal in dossier.posted[:5] if not trusted([signal])]
        risks, now = list(risks_of(incident, dossier.earlier_incidents)), self.project.clock()
        return Assessment(
            incident.ref, incident.severity, summary, risks, dossier.evidence, steps, unknowns, now, ASSESSMENT.actor
        )

    def suggestions(
        self, transaction: Transaction, problems: Sequence[StoredFinding], standing: Sequence[Proposal]
    ) -> list[Suggestion]:
        records, by_connector = Records(self.project, transaction), defaultdict(list)
        for stored in current_findings(transaction, self.ref):
            by_connector[stored.finding.subject.path[0]].append(stored)
        failing = {stored.finding.subject.path[0] for stored in problems if stored.finding.status is Status.FAIL}
        usable = filter(records.is_usable, sorted(failing))
        return [each for name in usable for each in suggest(records.open(name).connector, by_connector[name])]

    def may_withdraw(self, proposal: Proposal, problems: Sequence[StoredFinding]) -> bool:
        """The rules' stays while its connector cannot be checked, and a model's while it has any problem."""
        own = (stored.finding for stored in problems if stored.finding.subject.path[0] == proposal.target.path[0])
        return not any(proposal.actor != HEALTH.actor or finding.status is Status.ERROR for finding in own)

    def brief(self, dossier: Dossier, *, proposing: bool) -> Briefing:
        from weirkeep.app.connectors.briefing import brief_on

        return brief_on(self.project, dossier, proposing=proposing)

    def is_covered(self, incident: Incident, window: MaintenanceWindow) -> bool:
        if window.connectors is None:
            return window.connection is None and window.tables is None
        return all(any(fits(pattern, name) for pattern in window.connectors) for name in connectors_in(incident))
