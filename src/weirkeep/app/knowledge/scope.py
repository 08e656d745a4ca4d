"""The knowledge graph as a scope of the response stages. What it says holds ids, and no names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from weirkeep.app.knowledge.lead_findings import CLUSTER, NEWS_FOR, lapsing, lead_id, settle
from weirkeep.app.knowledge.review_scope import ReviewScope
from weirkeep.app.response.dossiers import MOST_POSTED, Dossiers
from weirkeep.app.response.scope import Briefing, WatchedScope
from weirkeep.core.incident_settings import MaintenanceWindow
from weirkeep.core.records import Json, Signal
from weirkeep.core.refs import KNOWLEDGE_GRAPH, Ref
from weirkeep.core.wording import counted, listed
from weirkeep.monitoring.response.dossier import Dossier, quoted, trusted
from weirkeep.monitoring.response.problems import key_of
from weirkeep.runtime.assessments import Assessment
from weirkeep.runtime.findings import StoredFinding, current_problems
from weirkeep.runtime.incidents.incident import Incident, Member
from weirkeep.runtime.incidents.problems import Link, Problem, WithoutLineage
from weirkeep.runtime.proposals import Proposal, Suggestion
from weirkeep.runtime.roles import ASSESSMENT
from weirkeep.runtime.signals import POSTED, load_batch
from weirkeep.store.database import Transaction

_CAUTION = "This is a lead, not a verdict."


@dataclass(frozen=True)
class _Situation:
    problems: Mapping[str, Problem]

    @property
    def is_troubled(self) -> bool:
        return bool(self.problems)

    def is_unknown(self, member: Member) -> bool:
        return False


class _Setting(WithoutLineage):
    """No lead explains another. Those that were found together name one root, as their signature."""

    @property
    def world(self) -> "_Setting":
        return self

    def shared_causes(self, unexplained: Sequence[Problem]) -> Mapping[str, Link]:
        counts = Counter(problem.signature for problem in unexplained)
        together, alone = "It is in one chain with the others, or was found with them.", "It was found by itself."
        return {
            each.key: Link(Ref.parse(each.signature), None, together if counts[each.signature] > 1 else alone, 1.0)
            for each in unexplained
        }

    def describe(self, incident: Incident) -> None:
        if active := incident.active:
            noun = "new cluster" if active[0].check == CLUSTER else "possible pass-through"
            where = "around" if active[0].check == CLUSTER else "at"
            ids = listed(sorted((member.node.path[0] for member in active), key=lambda id: (len(id), id)), 3)
            incident.title = f"{counted(len(active), noun)} in the knowledge graph, {where} {ids}"


class _Dossiers(Dossiers):
    def posted_about(self, incident: Incident) -> list[Signal]:
        return [signal for signal in reversed(self._posted) if signal.source == incident.ref][:MOST_POSTED]

    def dossier(self, incident: Incident) -> Dossier:
        return Dossier(incident, "", self._findings_of(incident), self.posted_about(incident))

    @cached_property
    def _posted(self) -> list[Signal]:
        """However old."""
        return load_batch(self.transaction, POSTED)


class GraphScope(ReviewScope, WatchedScope):
    def catch_up(self) -> None:
        with self.project.store.read() as transaction:
            if not lapsing(transaction, self.project.clock()):
                return
        with self.lease_on("the findings of") as lease, lease.write() as transaction:
            now = self.project.clock()
            settle(transaction, [stored.finding for stored in lapsing(transaction, now)], now)

    def overdue(self, transaction: Transaction, incidents: Sequence[Incident]) -> list[str]:
        held = {member.evidence for incident in incidents for member in incident.active}
        failing = {problem.evidence for problem in self.situation(transaction).problems.values()}
        return sorted((held ^ failing) | {stored.evidence_id for stored in lapsing(transaction, self.project.clock())})

    def situation(self, transaction: Transaction) -> _Situation:
        return _Situation({each.key: each for each in map(_problem, current_problems(transaction, self.ref))})

    def setting(self, transaction: Transaction) -> _Setting:
        return _Setting()

    def dossiers(self, transaction: Transaction) -> _Dossiers:
        return _Dossiers(self.project, transaction, KNOWLEDGE_GRAPH)

    def diagnose(self, dossier: Dossier) -> Json:
        active = sorted(dossier.incident.active, key=lambda member: member.node != dossier.incident.root)
        ids = [lead_id(finding) for finding in dossier.findings.values()]
        namespace = next((finding.details["namespace"] for finding in dossier.findings.values()), "project")
        others = f" {counted(len(active) - 1, 'other')} came to light with it." if len(active) > 1 else ""
        return {
            "cause": f"{active[0].message}{others} {_CAUTION}",
            "confidence": 0.5,
            "steps": [
                f"See the names and evidence in the console, or with `weirkeep graph leads --namespace {namespace}`.",
                "Check the sources, and that no merge has joined two who are not the same.",
                f"Then run `weirkeep graph reviewed {' '.join(ids[:10])}`. Else it lapses after {NEWS_FOR.days} days.",
            ],
            "reports": [quoted(signal) for signal in trusted(dossier.posted)[:3]],
            "repair_sql": [],
            "affected_columns": [],
            "exposures": [],
            "evidence": dossier.evidence,
        }

    def assess(self, dossier: Dossier, steps: Sequence[str]) -> Assessment:
        incident, now = dossier.incident, self.project.clock()
        risks = ["Honest organisations can show the same pattern, so acting on it alone may wrong them."]
        unknowns = ["The graph holds only what was loaded. Other payments and ties may explain it."]
        summary, evidence = f"{incident.title}. {_CAUTION}", dossier.evidence
        return Assessment(
            incident.ref, incident.severity, summary, risks, evidence, steps, unknowns, now, ASSESSMENT.actor
        )

    def suggestions(
        self, transaction: Transaction, problems: Sequence[StoredFinding], standing: Sequence[Proposal]
    ) -> list[Suggestion]:
        return []

    def may_withdraw(self, proposal: Proposal, problems: Sequence[StoredFinding]) -> bool:
        """A doubtful match is the resolver's, and has nothing to do with findings."""
        return False

    def brief(self, dossier: Dossier, *, proposing: bool) -> Briefing:
        """A model's words reach every reader of the incident, so it gets no tool that reads the graph."""
        return Briefing(None, (), dossier.evidence, ())

    def is_covered(self, incident: Incident, window: MaintenanceWindow) -> bool:
        return window.connection is None and window.tables is None and window.connectors is None


def _problem(stored: StoredFinding) -> Problem:
    finding = stored.finding
    what = (finding.subject, finding.check, finding.type, finding.message, stored.began_at, stored.evidence_id)
    return Problem(key_of(finding.subject, finding.check), *what, finding.severity, None, finding.details["root"])
