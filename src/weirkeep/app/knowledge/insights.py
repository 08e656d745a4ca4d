"""What the algorithms answer."""

import datetime as dt
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

Item = TypeVar("Item")
LeadState = Literal["new", "reviewed", "lapsed"]
CAUTION = "These are leads to look into, not verdicts: honest organisations can show the same signs."


class Answer(BaseModel, Generic[Item]):
    namespace: str
    results: list[Item]
    count: int
    # Whether the limit, or the bound on a search, left any out.
    has_more: bool
    note: str = ""


class Brief(BaseModel):
    id: str
    name: str
    type: str


class Scored(Brief):
    score: float
    neighbours: int


class Similar(Brief):
    score: float
    shared_count: int
    # The first few.
    shared: list[Brief]


class Group(BaseModel):
    # From 1, the largest first. It changes with the graph.
    number: int
    # That of its best connected member.
    name: str
    size: int
    members: list[Brief]


class Link(BaseModel):
    """All relationships of one type from one entity to another, or all routes through one chain of intermediaries."""

    source_id: str
    target_id: str
    type: str
    amount: float | None
    count: int
    first_date: dt.date | None = None
    last_date: dt.date | None = None
    via: list[Brief] = []
    fold: str | None = None


class Path(BaseModel):
    summary: str
    hops: int
    entities: list[Brief]
    links: list[Link]


class MoneyFlow(Path):
    # The most that can have gone the whole way.
    amount: float | None
    # False if a payment has no date, so that its place in the order is assumed.
    is_dated: bool


class Evidence(BaseModel):
    heuristic: str
    title: str
    holds: bool
    evidence: str


class PassThroughLead(Brief):
    summary: str
    # How many of the five hold.
    sign_count: int
    received: float | None
    paid: float | None
    passed_on: float | None
    signs: list[Evidence]


class Lead(BaseModel):
    """A pass-through or a cluster, with what has become of its finding."""

    # The entity's id, or such as cluster_12.
    id: str
    kind: Literal["pass_through", "cluster"]
    name: str
    summary: str
    entities: list[Brief]
    signs: list[Evidence]
    state: LeadState
    found_at: dt.datetime | None
    reviewed_by: str | None


class Shown(Brief):
    is_lead: bool
    # Its neighbours that are not in the view.
    beyond: int
    # Set if it stands for several.
    fold: str | None = None


class Fold(BaseModel):
    id: str
    kind: Literal["family", "chain"]
    members: list[Brief]


class Size(BaseModel):
    entities: int
    links: int


class View(BaseModel):
    namespace: str
    focus: Brief | None = None
    entities: list[Shown]
    links: list[Link]
    folds: list[Fold]
    # Of all that was asked about, before any was left out for lack of room.
    whole: Size
    simplified: Size | None = None


class Analysed(BaseModel):
    namespace: str
    version: int
    pass_throughs: int
    clusters: int
    new: int
    ended: int
