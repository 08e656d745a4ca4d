"""What every scope reads for its incidents' dossiers. Whatever they share is read once, and only if needed."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property

from weirkeep.app.project import Project
from weirkeep.core.records import Finding, Signal, Status
from weirkeep.core.refs import Ref, RefKind
from weirkeep.monitoring.response.dossier import Dossier
from weirkeep.runtime.findings import current_problems
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.runtime.incidents.stored import ended_incidents
from weirkeep.runtime.signals import POSTED, load_batch
from weirkeep.store.database import Transaction

MOST_POSTED = 20


class Dossiers(ABC):
    def __init__(self, project: Project, transaction: Transaction, scope: Ref) -> None:
        self.project, self.transaction, self.scope = project, transaction, scope

    @abstractmethod
    def posted_about(self, incident: Incident) -> list[Signal]: ...

    @abstractmethod
    def dossier(self, incident: Incident) -> Dossier: ...

    def _findings_of(self, incident: Incident) -> dict[str, Finding]:
        return {m.evidence: self._findings[m.evidence] for m in incident.active if m.evidence in self._findings}

    def _with_merged(self, incident: Incident) -> set[Ref]:
        """The incident and those that were merged into it, whose notes it inherits."""
        merged = (Ref(RefKind.INCIDENT, (f"inc_{each}",)) for _, each, into in self._ended if into == incident.number)
        return {incident.ref, *merged}

    @cached_property
    def _ended(self) -> list[tuple[Ref, int, int | None]]:
        return ended_incidents(self.transaction, self.scope, self.project.clock() - timedelta(days=30))

    @cached_property
    def _earlier(self) -> Counter[Ref]:
        return Counter(root for root, _, merged_into in self._ended if not merged_into)

    @cached_property
    def _findings(self) -> dict[str, Finding]:
        return {stored.evidence_id: stored.finding for stored in current_problems(self.transaction, self.scope)}

    @cached_property
    def _errors(self) -> list[Finding]:
        return [finding for finding in self._findings.values() if finding.status is Status.ERROR]

    @cached_property
    def _posted(self) -> list[Signal]:
        return load_batch(self.transaction, POSTED, since=self.project.clock() - timedelta(days=90))


def most_trusted(signals: Iterable[Signal]) -> list[Signal]:
    return sorted(signals, key=lambda signal: (signal.trust, signal.occurred_at), reverse=True)[:MOST_POSTED]
