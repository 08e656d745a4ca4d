"""A smaller picture of the graph: families become one node, and chains of intermediaries one link.

Nothing is changed or lost. Each fold has an id and lists its members, and naming it in `opened` shows them again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

import networkx as nx

from weirkeep.knowledge.analysis.flows import flows_through
from weirkeep.knowledge.analysis.network import FAMILY, PERSON, Network, Tie, graph_of, total
from weirkeep.knowledge.analysis.pass_throughs import chains

# More than this is a sector, not a family.
_LARGEST_FAMILY = 50


class Fold(NamedTuple):
    kind: Literal["family", "chain"]
    # The first stands for it.
    members: list[int]

    @property
    def id(self) -> str:
        return f"{self.kind}_{min(self.members)}"


class Link(NamedTuple):
    source: int
    target: int
    type: str
    amount: float | None
    # How many relationships or routes it stands for.
    size: int
    # The intermediaries that it passes, and their chain. The amount is then the most that can have gone through.
    via: tuple[int, ...] = ()
    fold: str = ""


_Ended = TypeVar("_Ended", Tie, Link)


@dataclass
class Picture:
    entities: list[int]
    links: list[Link]
    # By the entity that stands for each.
    standing_for: dict[int, Fold] = field(default_factory=dict)
    folds: list[Fold] = field(default_factory=list)
    # Those that were asked to be left open, and exist.
    opened: Collection[str] = ()


def links_of(ties: Iterable[Tie]) -> list[Link]:
    alike = defaultdict(list)
    for tie in ties:
        alike[tie.source, tie.target, tie.type].append(tie)
    return [Link(*ends, total(found), len(found)) for ends, found in alike.items()]


def simplify(network: Network, intermediaries: Collection[int], opened: Collection[str] = ()) -> Picture:
    every = [Fold("chain", chain) for chain in chains(network, intermediaries)]
    every += _families(network, set(intermediaries))
    folds = [fold for fold in every if fold.id not in opened]
    hidden, bridges, standing_for = set[int](), list[Link](), {}
    for fold in folds:
        if fold.kind == "chain" and (found := _bridges(network, fold)):
            hidden.update(fold.members)
            bridges += found
        elif len(fold.members) > 1:
            standing_for[fold.members[0]] = fold
    shown_as = {member: head for head, fold in standing_for.items() for member in fold.members}

    def moved(link: _Ended) -> _Ended:
        source, target = (shown_as.get(end, end) for end in (link.source, link.target))
        return link._replace(source=source, target=target)

    ties = (moved(tie) for tie in network.ties if tie.source not in hidden and tie.target not in hidden)
    links = links_of(tie for tie in ties if tie.source != tie.target)
    links += _joined(map(moved, bridges))
    entities = sorted({end for link in links for end in link[:2]} | standing_for.keys())
    made = [fold for fold in folds if fold.members[0] in hidden or fold.members[0] in standing_for]
    return Picture(entities, links, standing_for, made, {fold.id for fold in every if fold.id in opened})


def _families(network: Network, apart: set[int]) -> Iterator[Fold]:
    """Two people are never one family just because they own something together."""
    ties = [tie for tie in network.ties if tie.type in FAMILY and apart.isdisjoint(tie[:2])]
    people = {end for tie in ties for end in tie[:2] if network.nodes[end].kind == PERSON}
    graph = graph_of(ties)
    graph.remove_edges_from([ends for ends in graph.edges if people.issuperset(ends)])
    owners = {one: sorted(people.intersection(graph.adj[one])) for one in graph if one not in people}
    graph.remove_edges_from((one, owner) for one, found in owners.items() if len(found) > 1 for owner in found)
    controlled = {tie.source if tie.type == "SUBSIDIARY_OF" else tie.target for tie in ties if tie.type != "RELATED_TO"}
    for members in nx.connected_components(graph):
        if 1 < len(members) <= _LARGEST_FAMILY:
            yield Fold("family", sorted(network.by_degree(members), key=controlled.__contains__))


def _bridges(network: Network, chain: Fold) -> list[Link]:
    """From each payer to each recipient. Nothing if that would take more links than it saves."""
    inside = set(chain.members)
    payers = sorted({payer for one in inside for payer in network.received.get(one, ())} - inside)
    payees = {payee for one in inside for payee in network.paid.get(one, ())} - inside
    if len(payers) * len(payees) > 2 * (len(payers) + len(payees)):
        return []
    found = []
    for payer in payers:
        routes = [
            Link(payer, flow.entities[-1], flow.steps[0][0].type, flow.amount, 1, flow.entities[1:-1], chain.id)
            for flow in flows_through(network, payer, inside)
        ]
        # Routes can share a payment, which must not count twice.
        gave = total(tie for one in inside for tie in network.paid[payer].get(one, ()))
        for link in _joined(routes):
            got = total(tie for one in inside for tie in network.received[link.target].get(one, ()))
            found.append(link._replace(amount=link.amount and min(filter(None, (link.amount, gave, got)))))
    return found


def _joined(links: Iterable[Link]) -> list[Link]:
    alike: dict[tuple[int, int, str], list[Link]] = defaultdict(list)
    for link in links:
        if link.source != link.target:
            alike[link.source, link.target, link.fold].append(link)
    return [_as_one(found) for found in alike.values()]


def _as_one(links: Sequence[Link]) -> Link:
    amounts = [link.amount for link in links if link.amount is not None]
    via = tuple(dict.fromkeys(entity for link in links for entity in link.via))
    return links[0]._replace(amount=sum(amounts) if amounts else None, size=sum(link.size for link in links), via=via)
