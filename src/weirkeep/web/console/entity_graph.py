"""Lays out a view of the knowledge graph, with money and control running from left to right."""

import textwrap
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import networkx as nx

from weirkeep.app.knowledge.insights import Link, Shown, View
from weirkeep.core.wording import clipped, compact
from weirkeep.web.console.layout import HEIGHT, WIDTH, Layout, Point, curve, lay_out

Ends = tuple[str, str]
_GAP = 96
# With more arrows than this, their labels would cover each other. The list below the graph has them all.
_MOST_LABELLED = 30
_MOST_WAYPOINTS = 40


class Box(NamedTuple):
    entity: Shown
    lines: Sequence[str]
    x: int
    y: int


class Arrow(NamedTuple):
    path: str
    # The positions of its two boxes.
    ends: tuple[int, int]
    links: Sequence[Link]
    label: str
    x: int
    y: int


class Drawing(NamedTuple):
    boxes: Sequence[Box]
    arrows: Sequence[Arrow]
    width: int
    height: int


def draw_view(view: View) -> Drawing:
    """Parts that are not connected stand one below the other."""
    between: dict[Ends, list[Link]] = {}
    for link in view.links:
        between.setdefault((link.source_id, link.target_id), []).append(link)
    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from(entities := {entity.id: entity for entity in view.entities})
    graph.add_edges_from(between)
    corners, routes, width, height = dict[str, Point](), dict[Ends, list[str]](), 0, 0
    for part in nx.connected_components(graph):
        layout, found = _routed([id for id in entities if id in part], [ends for ends in between if ends[0] in part])
        corners |= {box: (x, y + height) for box, (x, y) in layout.corners.items()}
        routes |= found
        width, height = max(width, layout.width), height + layout.height
    boxes = [Box(entities[id], _lines(entities[id].name), *corner) for id, corner in corners.items() if id in entities]
    at, is_labelled = {box.entity.id: position for position, box in enumerate(boxes)}, len(between) <= _MOST_LABELLED
    arrows = [_arrow([corners[b] for b in routes[ends]], links, at, is_labelled) for ends, links in between.items()]
    return Drawing(boxes, arrows, width, height)


def _routed(boxes: Sequence[str], arrows: Collection[Ends]) -> tuple[Layout[str], dict[Ends, list[str]]]:
    """An arrow that ran under a box would seem to start there, so it gets an empty place in each column between."""
    plain = lay_out(boxes, arrows, _GAP)
    skipped = {(a, b): (plain.corners[b][0] - plain.corners[a][0]) // (WIDTH + _GAP) - 1 for a, b in arrows}
    if not 0 < sum(max(count, 0) for count in skipped.values()) <= _MOST_WAYPOINTS:
        return plain, {ends: list(ends) for ends in arrows}
    routes = {(a, b): [a, *(f"{a} {b} {n}" for n in range(count)), b] for (a, b), count in skipped.items()}
    waypoints = [box for route in routes.values() for box in route[1:-1]]
    return lay_out([*boxes, *waypoints], [step for route in routes.values() for step in pairwise(route)], _GAP), routes


def _arrow(route: Sequence[Point], links: Sequence[Link], at: Mapping[str, int], is_labelled: bool) -> Arrow:
    first, *rest = (curve(*step) for step in pairwise(route))
    (left, top), (right, bottom) = route[:2]
    y = (top + bottom) // 2 if right - left == WIDTH + _GAP else top
    label = clipped(", ".join(map(_label, links)), 18) if is_labelled else ""
    path, ends = first + "".join(f"L{part[1:]}" for part in rest), (at[links[0].source_id], at[links[0].target_id])
    return Arrow(path, ends, links, label, left + WIDTH + _GAP // 2, y + HEIGHT // 2 - 5)


def _label(link: Link) -> str:
    what = link.type.replace("_", " ").lower() if link.amount is None else compact(link.amount)
    return f"{what} via {len(link.via)}" if link.via else what


def _lines(name: str) -> list[str]:
    width = 12 if max(name, default="") >= "\u2e80" else 17 if name.isupper() else 21
    return textwrap.wrap(name, width, max_lines=2, placeholder="…")
