"""PageRank and betweenness.

Both run on arrays: networkx needs SciPy for the first, and takes a quarter of a second for each source of the second on
100,000 ties. Tests hold both to networkx's results.
"""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from weirkeep.knowledge.analysis.network import Network

_DAMPING = 0.85
_SMALL_COMPONENT = 40
# Sources times ties: a few seconds.
_BUDGET = 30_000_000
_FEWEST_SOURCES, _MOST_SOURCES = 50, 2000


def pagerank(network: Network, *, towards_sources: bool = False, by_amount: bool = False) -> dict[int, float]:
    """Rank flows along each tie, or against it to find root funders. The scores add up to 1."""
    entities = list(network.graph)
    if not (size := len(entities)):
        return {}
    at = {entity: position for position, entity in enumerate(entities)}
    ends = np.array([(at[tie.source], at[tie.target]) for tie in network.ties])
    if by_amount:
        typical = median([tie.amount for tie in network.ties if tie.amount and tie.amount > 0] or [1.0])
        weights = np.array([typical if tie.amount is None else max(tie.amount, 0) for tie in network.ties], float)
    else:
        ends = np.unique(ends, axis=0)
        weights = np.ones(len(ends))
    origin, end = ends.T[::-1] if towards_sources else ends.T
    outgoing = np.bincount(origin, weights, size)
    shares = weights / np.where(outgoing > 0, outgoing, 1)[origin]
    rank = np.full(size, 1 / size)
    for _ in range(200):
        flowing = _DAMPING * np.bincount(end, rank[origin] * shares, size)
        before, rank = rank, flowing + (1 - flowing.sum()) / size
        if np.abs(rank - before).sum() < 1e-10:
            break
    return dict(zip(entities, rank.tolist(), strict=True))


class Betweenness(NamedTuple):
    # The share of all pairs of other entities whose shortest paths cross each.
    scores: dict[int, float]
    is_sampled: bool


def betweenness(network: Network, budget: int = _BUDGET) -> Betweenness:
    """Direction is ignored. A large component is estimated from a seeded sample of its entities."""
    graph, paths, is_sampled = network.graph, dict[int, float](), False
    for component in nx.connected_components(graph):
        members = sorted(component)
        if len(members) <= _SMALL_COMPONENT:
            part: nx.Graph[int] = nx.Graph((one, other) for one in members for other in graph.adj[one])
            paths |= nx.betweenness_centrality(part, normalized=False)
            continue
        arcs = _Arcs(graph, members)
        count = min(len(members), _MOST_SOURCES, max(_FEWEST_SOURCES, 2 * budget // len(arcs.ends)))
        is_sampled |= count < len(members)
        crossing = np.zeros(len(members))
        for source in np.random.default_rng(0).permutation(len(members))[:count]:
            crossing += arcs.dependencies(source)
        paths |= zip(members, (crossing * len(members) / count / 2).tolist(), strict=True)
    pairs = max((len(graph) - 1) * (len(graph) - 2) / 2, 1)
    return Betweenness({entity: min(count / pairs, 1.0) for entity, count in paths.items()}, is_sampled)


class _Arcs:
    def __init__(self, graph: "nx.Graph[int]", members: Sequence[int]) -> None:
        at = {entity: position for position, entity in enumerate(members)}
        self.ends = np.array([at[other] for entity in members for other in graph.adj[entity]])
        self.degrees = np.array([len(graph.adj[entity]) for entity in members])
        self.starts = np.cumsum(self.degrees) - self.degrees

    def dependencies(self, source: int) -> NDArray[np.float64]:
        """Brandes's algorithm, a whole level of the search at a time."""
        routes, frontier, levels = np.zeros(len(self.degrees)), np.array([source]), []
        routes[source] = 1
        while len(frontier):
            degrees = self.degrees[frontier]
            origin = np.repeat(frontier, degrees)
            skipped = np.repeat(self.starts[frontier] - np.cumsum(degrees) + degrees, degrees)
            end = self.ends[skipped + np.arange(len(origin))]
            unseen = routes[end] == 0
            origin, end = origin[unseen], end[unseen]
            np.add.at(routes, end, routes[origin])
            levels.append((origin, end))
            frontier = np.unique(end)
        found = np.zeros(len(routes))
        for origin, end in reversed(levels[1:]):
            np.add.at(found, origin, routes[origin] / routes[end] * (1 + found[end]))
        return found
