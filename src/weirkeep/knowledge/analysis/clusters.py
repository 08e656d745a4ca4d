"""The groups that are worth telling someone about. Every graph has communities; few of those are closely knit."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import networkx as nx

from weirkeep.knowledge.analysis.louvain import louvain
from weirkeep.knowledge.analysis.network import GOVERNANCE, MONEY, PERSON, Network, graph_of

# Whoever has more ties than this is everybody's neighbour.
_HUB = 50
_MOST_MEMBERS = 60
_FEWEST_ORGANISATIONS, _FEWEST_FUNDED = 3, 6
_TIES_A_MEMBER, _CLOSED = 1.5, 0.6


class Cluster(NamedTuple):
    bond: Literal["people", "money"]
    # The best connected first.
    members: list[int]
    ties: int
    organisations: int


def clusters(network: Network) -> list[Cluster]:
    """Organisations that share two or more officers or owners, and groups whose money mostly stays among them."""
    found = []
    governing = graph_of(tie for tie in network.ties if tie.type in GOVERNANCE)
    for members, ties in _knots(governing):
        if (organisations := _organisations(network, members)) >= _FEWEST_ORGANISATIONS:
            found.append(Cluster("people", network.by_degree(members), ties, organisations))
    known = {member for cluster in found for member in cluster.members}
    money = graph_of(tie for tie in network.ties if tie.type in MONEY)
    for members, ties in _knots(money):
        touching, organisations = sum(len(money.adj[one]) for one in members) - ties, _organisations(network, members)
        is_dense = len(members) >= _FEWEST_FUNDED and ties >= max(_TIES_A_MEMBER * len(members), _CLOSED * touching)
        if is_dense and organisations >= _FEWEST_ORGANISATIONS and len(members & known) < len(members) / 2:
            found.append(Cluster("money", network.by_degree(members), ties, organisations))
    return sorted(found, key=lambda cluster: (-len(cluster.members), cluster.members))


def _organisations(network: Network, members: set[int]) -> int:
    return sum(network.nodes[member].kind != PERSON for member in members)


def _knots(graph: "nx.Graph[int]") -> Iterator[tuple[set[int], int]]:
    """Groups of ties that lie on cycles of four, each with how many ties its members have among them."""
    usable = {one for one, others in graph.adjacency() if 1 < len(others) <= _HUB}
    adjacent = {one: usable.intersection(graph.adj[one]) for one in sorted(usable)}
    close: nx.Graph[int] = nx.Graph()
    for one, others in adjacent.items():
        routes = Counter(far for other in others for far in adjacent[other])
        twice = {far for far, count in routes.items() if count > 1 and far != one}
        close.add_edges_from((one, other) for other in sorted(others) if not twice.isdisjoint(adjacent[other]))
    for component in nx.connected_components(close):
        part = nx.Graph(close.edges(sorted(component))) if len(component) > _MOST_MEMBERS else None
        for members in louvain(part) if part else [component]:
            if len(members) <= _MOST_MEMBERS:
                yield members, sum(len(adjacent[one] & members) for one in members) // 2
