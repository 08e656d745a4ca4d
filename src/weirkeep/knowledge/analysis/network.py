"""The graph as the algorithms see it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from functools import cached_property
from typing import NamedTuple

import networkx as nx

PERSON = "PERSON"
MONEY = frozenset({"FUNDS", "PAYS"})
# From whoever runs or owns an organisation to it.
GOVERNANCE = frozenset({"OFFICER_OF", "CONTROLS", "OWNS"})
FAMILY = frozenset({"CONTROLS", "OWNS", "SUBSIDIARY_OF", "RELATED_TO"})


class Node(NamedTuple):
    name: str
    kind: str
    founded: date | None = None
    # Pairs such as ("address", "12 mill lane"), in the form in which they are compared.
    premises: tuple[tuple[str, str], ...] = ()
    has_website: bool = False
    sources: int = 1
    town: str = ""


class Tie(NamedTuple):
    source: int
    target: int
    type: str
    amount: float | None = None
    on: date | None = None


class Turnover(NamedTuple):
    amount: float
    payments: int


# By entity, then by the other party.
Payments = Mapping[int, Mapping[int, list[Tie]]]


class Network:
    def __init__(self, nodes: Mapping[int, Node], ties: Iterable[Tie]) -> None:
        self.nodes = dict(sorted(nodes.items()))
        # A merge can tie an entity to itself.
        kept = (tie for tie in ties if tie.source != tie.target and tie.source in nodes and tie.target in nodes)
        self.ties = sorted(kept, key=lambda tie: (tie[:3], tie.on or date.min, tie.amount or 0))

    def only(self, types: Iterable[str]) -> "Network":
        """With no types, all of it."""
        wanted = set(types)
        return Network(self.nodes, (tie for tie in self.ties if tie.type in wanted)) if wanted else self

    @cached_property
    def graph(self) -> "nx.Graph[int]":
        """Who is tied to whom, in either direction. Entities with no tie are not in it."""
        return graph_of(self.ties)

    @cached_property
    def ties_of(self) -> Mapping[int, list[Tie]]:
        found = defaultdict(list)
        for tie in self.ties:
            found[tie.source].append(tie)
            found[tie.target].append(tie)
        return dict(found)

    @cached_property
    def paid(self) -> Payments:
        return _grouped((tie.source, tie.target, tie) for tie in self._payments)

    @cached_property
    def received(self) -> Payments:
        return _grouped((tie.target, tie.source, tie) for tie in self._payments)

    @cached_property
    def paid_in_all(self) -> Mapping[int, Turnover]:
        return _turnovers(self.paid)

    @cached_property
    def received_in_all(self) -> Mapping[int, Turnover]:
        return _turnovers(self.received)

    @cached_property
    def _payments(self) -> list[Tie]:
        """A refund, which has a negative amount, carries nothing forward."""
        return [tie for tie in self.ties if tie.type in MONEY and (tie.amount is None or tie.amount > 0)]

    def among(self, members: Iterable[int]) -> list[Tie]:
        inside = set(members)
        return [
            t for one in sorted(inside) for t in self.ties_of.get(one, ()) if t.source == one and t.target in inside
        ]

    def degree(self, entity: int) -> int:
        return len(self.graph.adj.get(entity, ()))

    def by_degree(self, entities: Iterable[int]) -> list[int]:
        return sorted(entities, key=lambda entity: (-self.degree(entity), entity))


def graph_of(ties: Iterable[Tie]) -> "nx.Graph[int]":
    graph: nx.Graph[int] = nx.Graph()
    graph.add_edges_from(tie[:2] for tie in ties)
    return graph


def total(ties: Iterable[Tie]) -> float | None:
    """None if no amount is known."""
    amounts = [tie.amount for tie in ties if tie.amount is not None]
    return sum(amounts) if amounts else None


def _turnovers(payments: Payments) -> dict[int, Turnover]:
    every = ((entity, [tie for ties in others.values() for tie in ties]) for entity, others in payments.items())
    return {entity: Turnover(total(ties) or 0, len(ties)) for entity, ties in every}


def _grouped(rows: Iterable[tuple[int, int, Tie]]) -> Payments:
    found: dict[int, dict[int, list[Tie]]] = {}
    for entity, other, tie in rows:
        found.setdefault(entity, {}).setdefault(other, []).append(tie)
    return found
