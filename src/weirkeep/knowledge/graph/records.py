"""What is read from the graph. Ids are `ent_12`, `rel_12`, `dec_12` and `load_12`."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel

DecisionKind = Literal["merge", "not_same", "doubt"]


class Node(NamedTuple):
    id: str
    type: str
    name: str
    # The latest value of each, such as `address`, `registered_agent` and `founded`.
    attributes: Mapping[str, str]
    external_ids: Mapping[str, str]
    aliases: Sequence[str]
    mentions: int
    first_seen: dt.datetime


class Edge(NamedTuple):
    """One fact, so two entities may have many. After a merge, its ends may be one entity."""

    id: str
    type: str
    source: str
    target: str
    amount: float | None
    date: dt.date | None
    attributes: Mapping[str, str]


@dataclass(frozen=True)
class Graph:
    """A whole namespace, oldest first."""

    namespace: str
    version: int
    nodes: Sequence[Node]
    edges: Sequence[Edge]


class Namespace(BaseModel):
    name: str
    version: int
    entities: int
    mentions: int
    relationships: int


class Entity(BaseModel):
    id: str
    namespace: str
    type: str
    name: str
    aliases: list[str]
    external_ids: dict[str, str]
    attributes: dict[str, str]
    mention_count: int
    first_seen: dt.datetime
    last_seen: dt.datetime
    # No source has given it for `graph.stale_after_days`.
    stale: bool


class Found(Entity):
    # From 0 to 1: how like the text it is. It is no probability.
    score: float


class Provenance(BaseModel):
    source: str
    endpoint: str | None = None
    query: str = ""
    execution_id: str | None = None
    at: dt.datetime


class Relationship(BaseModel):
    id: str
    type: str
    source_id: str
    source_name: str
    target_id: str
    target_name: str
    amount: float | None
    date: dt.date | None
    attributes: dict[str, str]
    provenance: Provenance
    last_seen: dt.datetime
    stale: bool


class StoredMention(BaseModel):
    name: str
    attributes: dict[str, str]
    external_ids: dict[str, str]
    related_to: list[str]
    sources: list[Provenance]
    last_seen: dt.datetime
    stale: bool


class Weight(BaseModel):
    """In bits: each one doubles the odds that the two are the same."""

    label: str
    compared: str
    weight: float


class Decision(BaseModel):
    id: str
    namespace: str
    kind: DecisionKind
    # The entities as they are now, so the same while a merge stands. The names are those of the mentions decided on.
    left_id: str
    left_name: str
    right_id: str
    right_name: str
    probability: float | None
    evidence: list[Weight]
    actor: str
    at: dt.datetime
    undone_by: str | None
    undone_at: dt.datetime | None


class EntityDetails(Entity):
    """Each list holds the newest, up to the limit asked for."""

    mentions: list[StoredMention]
    sources: list[Provenance]
    relationships: list[Relationship]
    relationship_count: int
    # Over all its FUNDS relationships.
    received: float
    given: float
    decisions: list[Decision]


class Review(BaseModel):
    """Answered by approving or rejecting its proposal, or by merging or separating the two."""

    proposal_id: str
    hash: str
    namespace: str
    probability: float
    evidence: list[Weight]
    left: EntityDetails
    right: EntityDetails


class Counts(BaseModel):
    new_entities: int = 0
    # New mentions that joined an entity.
    merged: int = 0
    doubtful: int = 0
    new_relationships: int = 0
    changed_relationships: int = 0
    known_mentions: int = 0
    known_relationships: int = 0
    # Placeholders such as N/A, and the relationships that have one at an end.
    skipped: int = 0


class Discovery(Counts, Provenance):
    """What one load added. One that added nothing has no id, and is not in the log."""

    id: str | None
    namespace: str
    actor: str
    summary: str
    # The first few of the new ones.
    entities: list[Entity]
    relationships: list[Relationship]
    notes: list[str] = []
