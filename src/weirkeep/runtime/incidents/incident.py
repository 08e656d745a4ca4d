"""An incident, and the failing checks that are its members."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from weirkeep.core.records import Json, Severity
from weirkeep.core.refs import Ref, RefKind
from weirkeep.runtime.incidents.problems import Link, Problem


@dataclass(frozen=True)
class Member:
    """A problem that belongs to an incident, with the reason why."""

    key: str
    node: Ref
    part: str | None
    signature: str
    check: str
    symptom: str
    severity: Severity | None
    message: str
    onset: datetime
    evidence: str
    rationale: str
    confidence: float
    # No other problem explained it when it joined.
    is_head: bool
    active: bool = True
    # Its check could not be made at the last scan.
    unverified: bool = False

    @classmethod
    def of(cls, problem: Problem, link: Link) -> Self:
        return cls(**vars(problem), rationale=link.rationale, confidence=link.confidence, is_head=link.cause is None)

    @property
    def label(self) -> str:
        return ".".join(filter(None, (self.node.label, self.part)))

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "node": str(self.node), "onset": self.onset.isoformat()}

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        parsed = {"node": Ref.parse(stored["node"]), "onset": datetime.fromisoformat(stored["onset"])}
        return cls(**{**stored, **parsed, "severity": stored["severity"] and Severity(stored["severity"])})


@dataclass(eq=False)
class Incident:
    scope: Ref
    root: Ref
    opened_at: datetime
    # 0 until it is stored.
    number: int = 0
    title: str = ""
    severity: Severity = Severity.LOW
    members: dict[str, Member] = field(default_factory=dict)
    affected: Sequence[Ref] = ()
    # Those that rest on its tables. They are stored with `affected`.
    measures: Sequence[Ref] = ()
    owners: Sequence[str] = ()
    healthy_since: datetime | None = None
    # Since when its root has been healthy while other members fail.
    rootless_since: datetime | None = None
    resolved_at: datetime | None = None
    reopened: int = 0
    merged_into: int | None = None
    acknowledged_by: str | None = None
    assignee: str | None = None
    snoozed_until: datetime | None = None
    # What was last announced, while its recovery is still to be.
    announced: Json | None = None
    diagnosis: Json | None = None
    # Other incidents that a model thinks have the same cause.
    related: Sequence[Json] | None = None
    # For each agent, and for its model, the evidence on which it last reasoned.
    reasoned: Json | None = None

    @property
    def id(self) -> str:
        return f"inc_{self.number}"

    @property
    def ref(self) -> Ref:
        return Ref(RefKind.INCIDENT, (self.id,))

    @property
    def status(self) -> str:
        if self.resolved_at:
            return "merged" if self.merged_into else "resolved"
        return "recovering" if self.healthy_since else "acknowledged" if self.acknowledged_by else "open"

    @property
    def measure_names(self) -> list[str]:
        return [ref.path[-1] for ref in self.measures]

    @property
    def active(self) -> list[Member]:
        """Those nearest the root first, then the worst."""
        active = (member for member in self.members.values() if member.active)
        return sorted(active, key=lambda m: (not m.is_head, -(m.severity.rank if m.severity else -1), m.onset, m.key))

    @property
    def failing_first(self) -> list[Member]:
        return [*self.active, *(member for member in self.members.values() if not member.active)]
