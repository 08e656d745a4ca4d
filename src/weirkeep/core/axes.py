"""The axes of every chart. Positions are percentages."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from weirkeep.core.wording import compact

_DATES_SHOWN = 4


class Tick(NamedTuple):
    at: float
    label: str


def level_ticks(
    levels: Sequence[float], y: Callable[[float], float], label: Callable[[float], str] | None = None
) -> list[Tick]:
    label = label or (compact if len(set(map(compact, levels))) == len(levels) else lambda level: f"{level:,.10g}")
    return [Tick(y(level), label(level)) for level in levels]


def date_ticks(times: Sequence[tuple[float, datetime]]) -> list[Tick]:
    """A few of the positions, far enough apart for their labels."""
    days, ticks = (times[-1][1] - times[0][1]).days, list[Tick]()
    for n in range(_DATES_SHOWN):
        at, moment = times[round(n * (len(times) - 1) / (_DATES_SHOWN - 1))]
        label = (
            f"{moment:%b %Y}" if days > 300 else f"{moment.day} {moment:%b}" + (f" {moment:%H:%M}" if days < 1 else "")
        )
        if not ticks or (at - ticks[-1].at > 18 and label != ticks[-1].label):
            ticks.append(Tick(at, label))
    return ticks


def round_levels(least: float, most: float, unit: float = 1) -> list[float]:
    """Three to six round multiples of `unit` that enclose the range."""
    least, most = least / unit, most / unit
    rough = (most - least or abs(most) * 0.1 or 1) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10, 20) if power * factor >= rough)
    first, last = math.floor(least / step), math.ceil(most / step)
    return [n * step * unit for n in range(first, max(last, first + 1) + 1)]


def scale(start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(min(max(100 * (value - start) / (end - start or 1), 0), 100), 2)
