"""All that is known about one incident, gathered for the agents that reason about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from weirkeep.core.hashing import hash_of
from weirkeep.core.records import Finding, Signal
from weirkeep.core.refs import TableName
from weirkeep.monitoring.response.problems import faults_at_root
from weirkeep.runtime.incidents.incident import Incident, Member
from weirkeep.warehouse.structure import TableKind

_TRUSTED_FROM = 0.5


@dataclass(frozen=True)
class Dossier:
    incident: Incident
    dialect: str
    # The findings of its members, by evidence id.
    findings: Mapping[str, Finding]
    # Notes, and what other systems have posted, most trusted first.
    posted: Sequence[Signal] = ()
    root_is_watched: bool = False
    # A table upstream that fell silent when the root did, but is within its own SLA.
    silent_source: TableName | None = None
    root_kind: TableKind | None = None
    root_timestamp: str | None = None
    # The types that the root's columns have in its baseline and, where added since, now.
    column_types: Mapping[str, str] = field(default_factory=dict)
    affected_columns: Sequence[tuple[TableName, str]] = ()
    exposures: Sequence[str] = ()
    watched_parents: Sequence[TableName] = ()
    unwatched_parents: Sequence[TableName] = ()
    unwatched_affected: Sequence[TableName] = ()
    # Checks on its tables that could not be made.
    unchecked: Sequence[Finding] = ()
    lineage_gaps: Sequence[str] = ()
    earlier_incidents: int = 0

    @property
    def head(self) -> Member | None:
        """The worst problem at its root, unless the root has recovered."""
        return next(iter(faults_at_root(self.incident).values()), None)

    @property
    def evidence(self) -> list[str]:
        return [*(member.evidence for member in self.incident.active), *(signal.id for signal in self.posted)]


def trusted(signals: Sequence[Signal]) -> list[Signal]:
    return [signal for signal in signals if signal.trust >= _TRUSTED_FROM]


def basis_of(incident: Incident, posted: Sequence[Signal]) -> str:
    """Changes when there is something new to reason about, and not merely because time has passed."""
    facts = (
        incident.root,
        incident.affected,
        [(m.evidence, m.unverified) for m in incident.active],
        [s.id for s in posted],
    )
    return hash_of(facts, 16)


def quoted(signal: Signal) -> str:
    """Short enough for a sentence, with who said it and how far they are trusted."""
    text = " ".join(str(signal.payload["message"]).split())
    return f'{signal.payload["origin"]} (trust {signal.trust:g}): "{text[:200]}{"..." * (len(text) > 200)}"'
