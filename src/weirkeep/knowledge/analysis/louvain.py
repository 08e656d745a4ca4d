"""Louvain's communities, seeded.

networkx visits every node until none moves, which takes over a minute on 100,000 ties. So while a graph is large, its
levels are made here by visiting only the nodes whose neighbours have moved.
"""

import random
from collections import defaultdict, deque

import networkx as nx

_LARGE = 3000


def louvain(graph: "nx.Graph[int]", resolution: float = 1.0) -> list[set[int]]:
    members = {node: {node} for node in graph}
    while graph.number_of_edges() > _LARGE:
        home = _move_nodes(graph, resolution)
        if len(set(home.values())) == len(graph):
            return list(members.values())
        joined, weights = defaultdict[int, set[int]](set), defaultdict[tuple[int, int], float](float)
        for node, community in home.items():
            joined[community] |= members[node]
        for one, other, weight in graph.edges(data="weight", default=1):
            weights[min(home[one], home[other]), max(home[one], home[other])] += weight
        graph, members = nx.Graph(), joined
        graph.add_weighted_edges_from((*ends, weight) for ends, weight in weights.items())
    found = nx.community.louvain_communities(graph, resolution=resolution, seed=0) if members else []
    return [{member for node in community for member in members[node]} for community in found]


def _move_nodes(graph: "nx.Graph[int]", resolution: float) -> dict[int, int]:
    """Each node joins the neighbouring community that adds most to modularity."""
    degrees = dict(graph.degree(weight="weight"))
    adjacent = {
        node: [(other, edge.get("weight", 1)) for other, edge in others.items() if other != node]
        for node, others in graph.adjacency()
    }
    home, totals, cost = {node: node for node in graph}, dict(degrees), resolution / sum(degrees.values())
    waiting, is_waiting = deque(random.Random(0).sample(list(graph), len(graph))), set(graph)
    while waiting:
        is_waiting.remove(node := waiting.popleft())
        old, pull = home[node], {home[node]: 1e-9}
        for other, weight in adjacent[node]:
            pull[home[other]] = pull.get(home[other], 0) + weight
        totals[old] -= degrees[node]
        gains = {community: weight - cost * degrees[node] * totals[community] for community, weight in pull.items()}
        home[node] = new = max(gains, key=gains.__getitem__)
        totals[new] += degrees[node]
        if new != old:
            stirred = [other for other, _ in adjacent[node] if home[other] != new and other not in is_waiting]
            waiting += stirred
            is_waiting.update(stirred)
    return home
