"""Communities, components, shortest paths and similar entities. Direction is ignored in all four."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import networkx as nx

from weirkeep.knowledge.analysis.louvain import louvain
from weirkeep.knowledge.analysis.network import Network


def communities(network: Network, resolution: float = 1.0) -> list[list[int]]:
    return _largest_first(network, louvain(network.graph, resolution))


def components(network: Network) -> list[list[int]]:
    return _largest_first(network, nx.connected_components(network.graph))


def _largest_first(network: Network, groups: Iterable[set[int]]) -> list[list[int]]:
    """And in each, the best connected first."""
    return sorted(map(network.by_degree, groups), key=lambda members: (-len(members), members[0]))


def shortest_paths(network: Network, source: int, target: int, most: int) -> list[list[int]]:
    """Up to `most` of those that are equally short."""
    if source not in network.graph or target not in network.graph:
        return []
    try:
        return list(islice(nx.all_shortest_paths(network.graph, source, target), most))
    except nx.NetworkXNoPath:
        return []


class Likeness(NamedTuple):
    entity: int
    # Jaccard's: the neighbours that the two share, over all that either has.
    score: float
    shared: list[int]


def similar(network: Network, entity: int, most: int) -> list[Likeness]:
    """Of the same kind only."""
    adjacent, kind = network.graph.adj, network.nodes[entity].kind
    own = set(adjacent.get(entity, ()))
    counts = Counter(other for neighbour in own for other in adjacent[neighbour])
    scores = {
        other: count / (len(own) + len(adjacent[other]) - count)
        for other, count in counts.items()
        if other != entity and network.nodes[other].kind == kind
    }
    best = sorted(scores, key=lambda other: (-scores[other], other))[:most]
    return [Likeness(other, scores[other], sorted(own.intersection(adjacent[other]))) for other in best]
