"""Places the boxes of a directed graph in columns, so that its arrows run from left to right."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Generic, NamedTuple, TypeVar

Box = TypeVar("Box", bound=Hashable)
Point = tuple[int, int]
WIDTH, HEIGHT = 208, 52
_ROW, _MARGIN = 68, 44
_SWEEPS = 3


class Layout(NamedTuple, Generic[Box]):
    # Each box's upper left corner, column by column.
    corners: dict[Box, Point]
    width: int
    height: int


def lay_out(boxes: Sequence[Box], arrows: Iterable[tuple[Box, Box]], gap: int = 80) -> Layout[Box]:
    columns, step = _ordered_columns(boxes, arrows), WIDTH + gap
    tallest = max(map(len, columns), default=0)
    corners = {
        box: (_MARGIN + depth * step, _MARGIN // 2 + (2 * row + tallest - len(column)) * _ROW // 2)
        for depth, column in enumerate(columns)
        for row, box in enumerate(column)
    }
    return Layout(corners, 2 * _MARGIN + (len(columns) - 1) * step + WIDTH, _MARGIN + (tallest - 1) * _ROW + HEIGHT)


def curve(parent: Point, child: Point) -> str:
    (left, top), (right, bottom) = (parent[0] + WIDTH, parent[1] + HEIGHT // 2), (child[0] - 2, child[1] + HEIGHT // 2)
    bend = max((right - left) // 2, 40)
    return f"M{left} {top}C{left + bend} {top} {right - bend} {bottom} {right} {bottom}"


def _ordered_columns(places: Sequence[Box], arrows: Iterable[tuple[Box, Box]]) -> list[list[Box]]:
    """Each column is sorted by where its places' neighbours are, which keeps most edges from crossing."""
    parents, children = defaultdict(list), defaultdict(list)
    for parent, child in arrows:
        parents[child].append(parent)
        children[parent].append(child)
    depths = _depths(places, parents, children)
    columns = [sorted((p for p in depths if depths[p] == depth), key=str) for depth in sorted(set(depths.values()))]
    rows = {place: row - len(column) / 2 for column in columns for row, place in enumerate(column)}
    for sweep in range(2 * _SWEEPS + 1):
        neighbours, in_turn = (children, columns[::-1]) if sweep % 2 else (parents, columns)
        for column in in_turn:
            pull = {place: fmean(rows[other] for other in neighbours[place] or [place]) for place in column}
            column.sort(key=pull.__getitem__)
            rows |= {place: row - len(column) / 2 for row, place in enumerate(column)}
    return columns


def _depths(
    places: Sequence[Box], parents: Mapping[Box, Sequence[Box]], children: Mapping[Box, Sequence[Box]]
) -> dict[Box, int]:
    depths: dict[Box, int] = {}
    while waiting := [place for place in places if place not in depths]:
        # In a cycle none is ready, so one goes first.
        ready = [place for place in waiting if all(parent in depths for parent in parents[place])] or waiting[:1]
        depths |= {place: 1 + max((depths.get(p, -1) for p in parents[place]), default=-1) for place in ready}
    # A source stands next to its first reader, not at the far left.
    sources = [place for place in places if not parents[place] and children[place]]
    return depths | {place: min(depths[child] for child in children[place]) - 1 for place in sources}
