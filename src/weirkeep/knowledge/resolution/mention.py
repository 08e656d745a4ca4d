"""What the resolver is given, and what it answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

PERSON = "person"
ORG = "org"


@dataclass(frozen=True, slots=True)
class Mention:
    """One record of a person or organisation, as its source wrote it.

    Any `kind` but `person` is compared as an organisation is, and only with its own kind. `external_ids` maps a scheme,
    such as `ein`, to an id. `neighbours` are stable keys of whatever it is related to.
    """

    kind: str
    name: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    external_ids: Mapping[str, str] = field(default_factory=dict)
    neighbours: Collection[str] = ()
    aliases: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Candidate:
    id: int | str
    mentions: Sequence[Mention]


@dataclass(frozen=True, slots=True)
class Evidence:
    """`weight` is in bits: each one doubles the odds of a match, and a decision's weights add up to its log odds."""

    label: str
    compared: str
    weight: float


@dataclass(frozen=True, slots=True)
class Decision:
    """`veto` says why the two cannot be one. A `namesake`, such as a firm's foundation, is to be related instead."""

    candidate: int | str
    outcome: Literal["merge", "review", "distinct"]
    probability: float
    evidence: tuple[Evidence, ...]
    veto: str | None = None
    namesake: bool = False


class Frequencies(Protocol):
    def counts(self, terms: Collection[str]) -> Mapping[str, int]:
        """How many entities, not mentions, hold each of these `terms`. Those that none holds may be left out."""
