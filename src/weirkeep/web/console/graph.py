"""Lays out a lineage graph in columns, with data flowing from left to right."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from weirkeep.app.lineage_map import LineageMap
from weirkeep.app.standing import Standing
from weirkeep.catalog.lineage.walks import Place
from weirkeep.core.records import Status
from weirkeep.core.refs import TableName
from weirkeep.core.walking import reachable
from weirkeep.runtime.findings import Verdict
from weirkeep.web.console.layout import curve, lay_out

_AFFECTED = ("affected", "It is built from something that is broken.")


class Node(NamedTuple):
    place: Place
    x: int
    y: int
    # A table's status, "affected" or "unwatched".
    health: str
    message: str
    parents_beyond: int
    children_beyond: int


class Edge(NamedTuple):
    path: str
    sure: bool
    parent: int
    child: int


@dataclass(frozen=True)
class Drawing:
    source: LineageMap
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    width: int
    height: int


def draw(source: LineageMap, standings: Sequence[Standing], affected: Collection[TableName] = ()) -> Drawing:
    layout, health = lay_out(source.places, source.edges), _health(source, standings, affected)
    corners = layout.corners
    nodes = [Node(place, *corners[place], *health[place], *source.beyond.get(place, (0, 0))) for place in corners]
    at = {node.place: position for position, node in enumerate(nodes)}
    edges = [
        Edge(curve(corners[parent], corners[child]), confidence >= 1, at[parent], at[child])
        for (parent, child), confidence in source.edges.items()
    ]
    return Drawing(source, nodes, edges, layout.width, layout.height)


def _health(
    source: LineageMap, standings: Sequence[Standing], affected: Collection[TableName]
) -> dict[Place, tuple[str, str]]:
    """What is built from something broken is not drawn as healthy, although its own checks pass."""
    verdicts, own = {standing.name: standing.verdicts for standing in standings}, {}
    for place in source.places:
        relevant = (each for each in verdicts.get(place.table, ()) if _speaks_for(each, place.column))
        own[place] = next(((each.status.value, each.message) for each in relevant), ("unwatched", ""))
    if source.focus and source.focus.column:
        failing = [place for place in own if own[place][0] == Status.FAIL]
        touched = reachable(failing, lambda place: (child for parent, child in source.edges if parent == place))
    else:
        touched = set(map(Place, affected))
    worse = (Status.FAIL, Status.ERROR)
    return {place: _AFFECTED if place in touched and own[place][0] not in worse else own[place] for place in own}


def _speaks_for(verdict: Verdict, column: str | None) -> bool:
    """A table's troubles are its columns' too, but its health says nothing of them."""
    if column is None or verdict.column == column:
        return True
    return verdict.column is None and verdict.status in (Status.FAIL, Status.ERROR)
