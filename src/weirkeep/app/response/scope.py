"""What a kind of scope tells the stages. The stages, their records and their life cycle are the same for all kinds."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from weirkeep.app.project import Project
from weirkeep.app.response.dossiers import Dossiers
from weirkeep.core.actors import Actor
from weirkeep.core.incident_settings import MaintenanceWindow
from weirkeep.core.records import Json
from weirkeep.core.refs import Ref
from weirkeep.monitoring.response.dossier import Dossier
from weirkeep.runtime.assessments import Assessment
from weirkeep.runtime.findings import StoredFinding
from weirkeep.runtime.incidents.incident import Incident, Member
from weirkeep.runtime.incidents.problems import Problem, World
from weirkeep.runtime.overrides import Override
from weirkeep.runtime.proposals import Proposal, Suggestion
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease, hold_lease

if TYPE_CHECKING:
    from weirkeep.runtime.recovery import Remedy
    from weirkeep.runtime.tools import Tool


class Situation(Protocol):
    @property
    def is_troubled(self) -> bool: ...

    @property
    def problems(self) -> Mapping[str, Problem]: ...

    def is_unknown(self, member: Member) -> bool:
        """Whether its check could not be made."""


class Setting(Protocol):
    """How the scope's subjects hang together."""

    @property
    def world(self) -> World: ...

    def describe(self, incident: Incident) -> None:
        """Gives it its title, what it affects, and its owners."""


@dataclass(frozen=True)
class Briefing:
    """What a model gets for one incident, beyond the facts that every incident has."""

    # None where it knows no more than the rules do.
    how_to_propose: str | None
    targets: Collection[str]
    # What it may cite. A tool may add to it.
    evidence: Collection[str]
    tools: Sequence["Tool[Any, Any]"]
    facts: Json = field(default_factory=dict)


@dataclass(frozen=True)
class ResponseScope(ABC):
    """A scope that has proposals. They wait in the inbox, and Recovery applies them through its remedies."""

    project: Project
    ref: Ref

    @property
    def name(self) -> str:
        return self.ref.path[0]

    def lease_on(self, work: str) -> AbstractContextManager[Lease]:
        project = self.project
        return hold_lease(project.store, project.clock, f"{work} {self.ref.label}", project.settings.scan.wait_seconds)

    def lease(self) -> AbstractContextManager[Lease]:
        """Held while overrides are made, verified and ended."""
        return self.lease_on("the overrides of")

    @abstractmethod
    def remedies(self) -> Mapping[str, "Remedy"]: ...

    @abstractmethod
    def check_again(self, lease: Lease, targets: Sequence[Ref]) -> None:
        """Looks afresh at what an override has changed."""

    def overruled(self, transaction: Transaction) -> list[Override]:
        """Overrides that are known to have lost their ground, and are still to be ended."""
        return []

    def check_approval(self, transaction: Transaction, actor: Actor, proposal: Proposal) -> None:  # noqa: B027
        """Raises if this actor cannot approve it now. It then goes on waiting."""

    def after_approval(self, transaction: Transaction, proposal: Proposal) -> None:  # noqa: B027
        """In the transaction of the decision. What makes no override is done here, and moved on to `VERIFIED`."""

    def after_decision(self, actor: Actor, proposal: Proposal) -> None:  # noqa: B027
        """Once either decision is stored. `proposal` is as it was before."""

    def after_rejection(self, transaction: Transaction, proposal: Proposal) -> None:  # noqa: B027
        """In the transaction of the decision."""


class WatchedScope(ResponseScope):
    """A scope that also has findings, and so incidents."""

    def catch_up(self) -> None:
        """Judges the signals that have been stored since its findings were."""

    @abstractmethod
    def overdue(self, transaction: Transaction, incidents: Sequence[Incident]) -> list[str]:
        """What has changed without any stage having run."""

    @abstractmethod
    def situation(self, transaction: Transaction) -> Situation: ...

    @abstractmethod
    def setting(self, transaction: Transaction) -> Setting: ...

    @abstractmethod
    def dossiers(self, transaction: Transaction) -> Dossiers: ...

    @abstractmethod
    def diagnose(self, dossier: Dossier) -> Json: ...

    @abstractmethod
    def assess(self, dossier: Dossier, steps: Sequence[str]) -> Assessment: ...

    @abstractmethod
    def suggestions(
        self, transaction: Transaction, problems: Sequence[StoredFinding], standing: Sequence[Proposal]
    ) -> list[Suggestion]: ...

    @abstractmethod
    def may_withdraw(self, proposal: Proposal, problems: Sequence[StoredFinding]) -> bool:
        """Of one that the rules do not suggest now."""

    @abstractmethod
    def brief(self, dossier: Dossier, *, proposing: bool) -> Briefing: ...

    @abstractmethod
    def is_covered(self, incident: Incident, window: MaintenanceWindow) -> bool: ...
