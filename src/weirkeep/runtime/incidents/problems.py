"""What correlation works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from weirkeep.core.records import Severity
from weirkeep.core.refs import Ref


@dataclass(frozen=True)
class Problem:
    # The same for as long as the same check keeps failing on the same thing.
    key: str
    # Its place in the lineage.
    node: Ref
    check: str
    symptom: str
    message: str
    # When it is thought to have begun, which may be long before it was seen.
    onset: datetime
    evidence: str
    # Without one it opens no incident, though it can join one as a symptom.
    severity: Severity | None = None
    part: str | None = None
    # What is wrong, in words that are the same wherever the same thing is.
    signature: str = ""


@dataclass(frozen=True)
class Link:
    root: Ref
    # The key of the problem that explains this one, if another does.
    cause: str | None
    rationale: str
    confidence: float


class World(Protocol):
    def parents(self, node: Ref) -> Mapping[Ref, float]:
        """Each with the confidence of that edge."""

    def children(self, node: Ref) -> Mapping[Ref, float]: ...

    def is_watched(self, node: Ref) -> bool: ...

    def explains(self, upstream: Problem, downstream: Problem) -> float:
        """How likely the one symptom is to bring about the other; 0 if it cannot."""

    def shared_causes(self, unexplained: Sequence[Problem]) -> Mapping[str, Link]:
        """By key, the links for problems that have a common cause which lineage does not show."""


class WithoutLineage:
    """For a world in which no problem explains another, so that only `shared_causes` joins them."""

    def parents(self, node: Ref) -> Mapping[Ref, float]:
        return {}

    children = parents

    def is_watched(self, node: Ref) -> bool:
        return True

    def explains(self, upstream: Problem, downstream: Problem) -> float:
        return 0
