"""Lays out a chart. Positions are percentages, so that it fits any width while its text keeps its size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from weirkeep.app.history import History, Judged
from weirkeep.core.axes import Tick, date_ticks, level_ticks, round_levels, scale
from weirkeep.monitoring.monitor import FRESHNESS
from weirkeep.monitoring.sentinels.volume import TOTAL


class Dot(NamedTuple):
    x: float
    y: float
    point: Judged
    when: str
    value: str
    expected: str


@dataclass(frozen=True)
class Chart:
    history: History
    dots: Sequence[Dot] = ()
    # The points of each polygon of the expected band.
    bands: Sequence[str] = ()
    levels: Sequence[Tick] = ()
    dates: Sequence[Tick] = ()

    @property
    def line(self) -> str:
        return " ".join(f"{dot.x},{dot.y}" for dot in self.dots)


def history_chart(history: History) -> Chart:
    if not (points := history.points):
        return Chart(history)
    values = [point.value for point in points]
    edges = [edge for p in points if p.band for edge in (p.band.low, p.band.high) if math.isfinite(edge)]
    # A band that is open on one side must not flatten the line.
    reach = 3 * (max(map(abs, values)) or 1)
    unit = _unit_of_time(max(values + edges)) if history.metric == FRESHNESS else 1
    shown = values + [edge for edge in edges if abs(edge) <= reach or history.metric == FRESHNESS]
    levels = round_levels(min(shown) if history.metric == TOTAL else min(0, *shown), max(shown), unit)
    y = scale(levels[-1], levels[0])
    step = (points[-1].at - points[0].at) / (len(points) - 1) if len(points) > 1 else 1
    x = scale(points[0].at - step / 2, points[-1].at + step / 2)
    dots = [Dot(x(point.at), y(point.value), point, *_words(history, point)) for point in points]
    ticks = level_ticks(levels, y, _axis_label(history, unit))
    return Chart(history, dots, _bands(dots, y), ticks, date_ticks([(dot.x, dot.point.time) for dot in dots]))


def _unit_of_time(minutes: float) -> int:
    return 1440 if minutes > 4 * 1440 else 60 if minutes > 180 else 1


def _axis_label(history: History, unit: int) -> Callable[[float], str] | None:
    if history.metric == FRESHNESS:
        return lambda minutes: f"{minutes / unit:g} { {1: 'min', 60: 'h', 1440: 'd'}[unit] }"
    if history.metric.endswith("_rate"):
        return lambda share: f"{100 * share:.3g}%"
    return None


def _words(history: History, point: Judged) -> tuple[str, str, str]:
    when = f"{point.time:%Y-%m-%d %H:%M}" if history.metric == TOTAL else f"{point.time:%a %Y-%m-%d}"
    return when, history.show(point.value), history.show_band(point.band) if point.band else "learning"


def _bands(dots: Sequence[Dot], y: Callable[[float], float]) -> list[str]:
    """A step for each point, since a weekend's band is not on the way from Friday's to Monday's."""
    between = [0, *((left.x + right.x) / 2 for left, right in pairwise(dots)), 100]
    steps = [(between[n], between[n + 1], dot.point.band) for n, dot in enumerate(dots)]
    polygons = []
    for _, run in groupby(steps, key=lambda step: step[2] is None):
        if known := [(x, band) for *sides, band in run if band for x in sides]:
            corners = [(x, y(band.high)) for x, band in known] + [(x, y(band.low)) for x, band in reversed(known)]
            polygons.append(" ".join(f"{x:.2f},{height}" for x, height in corners))
    return polygons
