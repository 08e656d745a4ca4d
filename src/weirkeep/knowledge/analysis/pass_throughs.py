"""Finds organisations that may exist mainly to pass money on. What it finds are leads, and prove nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import networkx as nx

from weirkeep.knowledge.analysis import signs
from weirkeep.knowledge.analysis.flows import forwarded, sums
from weirkeep.knowledge.analysis.network import GOVERNANCE, PERSON, Network, Tie, total
from weirkeep.knowledge.analysis.signs import Sign, SignName

_ENOUGH_POINTS = 3
_POINTS: Mapping[SignName, float] = {
    "betweenness": 1,
    "asymmetric_flow": 1,
    "timing": 1.5,
    "generic_name": 1.5,
    "shared_infrastructure": 1.5,
}
# The share that is passed on, and within how many days.
_CLOSELY, _LOOSELY = (0.85, 183), (0.6, 731)
# A registered agent with more clients than this says nothing about any of them.
_MOST_SHARERS = 25
# Among this many go-betweens or more, what over a tenth of them show is ordinary there, and counts half.
_ENOUGH_TO_COMPARE, _ORDINARY = 100, 0.1


@dataclass
class PassThrough:
    entity: int
    received: float | None
    paid: float | None
    # Of the larger of the two, the part that can have gone in and then out. None without amounts.
    passed_on: float | None
    is_close_match: bool
    signs: list[Sign]
    points: float = 0

    @property
    def holding(self) -> list[Sign]:
        return [sign for sign in self.signs if sign.holds]


def pass_throughs(network: Network) -> list[PassThrough]:
    """The strongest first. Only what pays out about what it took in, and after taking it in, is examined."""
    middle = [one for one in network.paid if one in network.received and network.nodes[one].kind != PERSON]
    typical = median([tie.amount for tie in network.ties if tie.amount and tie.amount > 0] or [0])
    examined = {one: found for one in middle if (found := _examine(network, one, typical))}
    _score(network, examined, len(middle))
    leads = {one for one, each in examined.items() if each.points >= _ENOUGH_POINTS and each.holding}
    # The ends of a chain have one neighbour in it, and so fewer points than its middle.
    for chain in nx.connected_components(nx.Graph(list(_relays(network, examined)))):
        if not leads.isdisjoint(chain):
            leads |= {one for one in chain if examined[one].holding}
    sharing = _sharing(network, examined)
    bar = _ENOUGH_POINTS - _POINTS["shared_infrastructure"]
    while joining := {
        one
        for one, shared in sharing.items()
        if one not in leads and examined[one].points >= bar and any(other in leads for _, other in shared)
    }:
        leads |= joining
    for one in leads:
        sign = signs.shared_infrastructure(network, [pair for pair in sharing.get(one, ()) if pair[1] in leads])
        examined[one].signs.append(sign)
        examined[one].points += sign.holds * _POINTS[sign.name]
    return sorted((examined[one] for one in leads), key=lambda e: (-e.points, -(e.received or 0), e.entity))


def chains(network: Network, entities: Iterable[int]) -> list[list[int]]:
    """Those that pay each other, together."""
    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(entities)
    graph.add_edges_from([(one, other) for one in graph for other in network.paid.get(one, ()) if other in graph])
    return sorted(sorted(chain) for chain in nx.connected_components(graph))


def _examine(network: Network, entity: int, typical_amount: float) -> PassThrough | None:
    receipts = [tie for ties in network.received[entity].values() for tie in ties]
    payments = [tie for ties in network.paid[entity].values() for tie in ties]
    received, paid, share, is_close = total(receipts), total(payments), None, False
    # Money that only goes back to where it came from is hidden from nobody.
    if len(network.received[entity].keys() | network.paid[entity].keys()) < 2:
        return None
    if received and paid:
        if (share := _passed_on(receipts, payments, _LOOSELY[1]) / max(received, paid)) < _LOOSELY[0]:
            return None
        is_close = _passed_on(receipts, payments, _CLOSELY[1]) / max(received, paid) >= _CLOSELY[0]
    elif not forwarded(sums(receipts), sums(payments), _LOOSELY[1]):
        return None
    seen = [
        signs.betweenness(network, entity),
        signs.asymmetric_flow(network, entity),
        signs.timing(network, entity, receipts, typical_amount),
        signs.generic_name(network, entity),
    ]
    return PassThrough(entity, received, paid, share, is_close, seen)


def _passed_on(receipts: Sequence[Tie], payments: Sequence[Tie], days: int) -> float:
    arrived, paid = (sums(tie for tie in ties if tie.amount) for ties in (receipts, payments))
    return sum(each.amount for each in forwarded(arrived, paid, days))


def _score(network: Network, examined: Mapping[int, PassThrough], go_betweens: int) -> None:
    def worth(count: int, among: int) -> float:
        return 0.5 if among >= _ENOUGH_TO_COMPARE and count > _ORDINARY * among else 1

    counts = Counter(sign.name for each in examined.values() for sign in each.holding)
    close = {one for one, each in examined.items() if each.is_close_match}
    closeness = worth(len(close), go_betweens)
    for one, each in examined.items():
        each.points = sum(_POINTS[sign.name] * worth(counts[sign.name], len(examined)) for sign in each.holding)
        each.points += closeness * (1 if one in close else 0.5 if (each.passed_on or 0) >= _CLOSELY[0] else 0)
    for pair in _relays(network, examined):
        for one in pair:
            examined[one].points += closeness


def _relays(network: Network, examined: Mapping[int, PassThrough]) -> Iterator[tuple[int, int]]:
    """The pairs through which the same sum goes in a row."""
    close = {one: each for one, each in examined.items() if each.is_close_match}
    for one, each in close.items():
        for other, ties in network.paid[one].items():
            if other in close and (total(ties) or 0) >= _CLOSELY[0] * max(each.paid or 0, close[other].received or 0):
                yield one, other


def _sharing(network: Network, examined: Mapping[int, PassThrough]) -> dict[int, list[tuple[str, int]]]:
    """For each, what it has in common with which of the others."""
    holders: dict[tuple[str, object], set[int]] = defaultdict(set)
    for entity, node in network.nodes.items():
        for what, value in node.premises:
            holders[f"its {what}", value].add(entity)
    for tie in network.ties:
        if tie.type in GOVERNANCE:
            role = "officer" if tie.type == "OFFICER_OF" else "owner"
            holders[f"the {role} {network.nodes[tie.source].name}", tie.source].add(tie.target)
    found: dict[int, list[tuple[str, int]]] = defaultdict(list)
    for (what, _), entities in holders.items():
        if 1 < len(entities) <= _MOST_SHARERS:
            inside = sorted(entities & examined.keys())
            for one in inside:
                others = (o for o in inside if o != one and (what != "its address" or _in_one_town(network, one, o)))
                found[one] += [(what, other) for other in others]
    return found


def _in_one_town(network: Network, *entities: int) -> bool:
    """As far as is known. Every town has a Main Street."""
    return len({network.nodes[entity].town for entity in entities} - {""}) < 2
