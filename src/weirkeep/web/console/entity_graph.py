"""Lays out a view of the knowledge graph, with money and control running from left to right."""

from collections.abc import Sequence
from typing import NamedTuple

from weirkeep.app.knowledge.insights import Link, Shown, View
from weirkeep.core.wording import clipped, compact
from weirkeep.web.console.layout import HEIGHT, WIDTH, curve, lay_out

_GAP = 104
# With more arrows than this, their labels would cover each other. The table below the graph has them all.
_MOST_LABELLED = 30


class Box(NamedTuple):
    entity: Shown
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
    between: dict[tuple[str, str], list[Link]] = {}
    for link in view.links:
        between.setdefault((link.source_id, link.target_id), []).append(link)
    corners, width, height = lay_out([entity.id for entity in view.entities], between, _GAP)
    at, arrows = {entity.id: position for position, entity in enumerate(view.entities)}, []
    for (source, target), links in between.items():
        (left, top), (right, bottom) = corners[source], corners[target]
        # The middle of an arrow that skips a column may lie under a box.
        y = (top + bottom) // 2 if right - left == WIDTH + _GAP else top
        label = clipped(", ".join(map(_label, links)), 18) if len(between) <= _MOST_LABELLED else ""
        path, middle = curve(corners[source], corners[target]), (left + WIDTH + _GAP // 2, y + HEIGHT // 2 - 5)
        arrows.append(Arrow(path, (at[source], at[target]), links, label, *middle))
    return Drawing([Box(entity, *corners[entity.id]) for entity in view.entities], arrows, width, height)


def _label(link: Link) -> str:
    what = link.type.replace("_", " ").lower() if link.amount is None else compact(link.amount)
    return f"{what} via {len(link.via)}" if link.via else what
