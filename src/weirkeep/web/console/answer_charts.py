"""A chart for each measure of an answer: lines where it is grouped by time, and otherwise bars."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from weirkeep.app.semantic.querying import QueryAnswer
from weirkeep.core.axes import Tick, date_ticks, level_ticks, round_levels, scale

_MOST_CHARTS, _MOST_LINES, _MOST_BARS, _MOST_POINTS = 4, 6, 25, 2000


class Spot(NamedTuple):
    x: float
    y: float
    when: str
    value: float


class Bar(NamedTuple):
    label: str
    value: float
    start: float
    length: float


@dataclass(frozen=True)
class AnswerChart:
    measure: str
    bars: Sequence[Bar] = ()
    lines: Sequence[tuple[str, Sequence[Spot]]] = ()
    levels: Sequence[Tick] = ()
    dates: Sequence[Tick] = ()
    # Bars or lines that are not drawn.
    left_out: int = 0


def answer_charts(answer: QueryAnswer) -> list[AnswerChart]:
    measures = [position for position, kind in enumerate(answer.kinds) if kind == "measure"]
    groups = [position for position in range(len(answer.columns)) if position not in measures]
    time = next((position for position in groups if answer.kinds[position] == "time"), None)
    others, charts = [position for position in groups if position != time], []
    labels = _largest(answer, others, measures[0]) if measures else []
    for measure in measures[:_MOST_CHARTS] if groups else ():
        rows = [row for row in answer.rows if isinstance(row[measure], int | float) and math.isfinite(row[measure])]
        timed = [] if time is None else [(at, row) for row in rows if (at := _time(row[time]))]
        if 1 < len({at for at, _ in timed}) <= _MOST_POINTS:
            values = [(_label(row, others), at, row[measure]) for at, row in timed]
            charts.append(_lines(answer.columns[measure], values, labels))
        elif rows:
            charts.append(_bars(answer.columns[measure], [(_label(row, groups), row[measure]) for row in rows]))
    return charts


def _largest(answer: QueryAnswer, groups: Sequence[int], measure: int) -> list[str]:
    """The lines of every chart, so that a colour means the same in each."""
    sizes = defaultdict[str, float](float)
    for row in answer.rows:
        sizes[_label(row, groups)] += abs(row[measure]) if isinstance(row[measure], int | float) else 0
    return sorted(sizes, key=lambda label: -sizes[label])[:_MOST_LINES]


def _bars(measure: str, values: Sequence[tuple[str, float]]) -> AnswerChart:
    shown = values[:_MOST_BARS]
    x = scale(min(0, *(value for _, value in shown)), max(0, *(value for _, value in shown)))
    bars = [Bar(label, value, min(x(0), x(value)), abs(x(value) - x(0))) for label, value in shown]
    return AnswerChart(measure, bars, left_out=len(values) - len(shown))


def _lines(measure: str, values: Sequence[tuple[str, datetime, float]], largest: Sequence[str]) -> AnswerChart:
    by_label = defaultdict(list)
    for label, at, value in values:
        by_label[label].append((at, value))
    times = sorted({at for _, at, _ in values})
    shown = [value for label in largest for _, value in by_label[label]]
    levels = round_levels(min([0, *shown]), max([0, *shown]))
    y, across = scale(levels[-1], levels[0]), scale(0, (times[-1] - times[0]).total_seconds())
    x = {at: 3 + 0.94 * across((at - times[0]).total_seconds()) for at in times}
    lines = [
        (
            label,
            [Spot(x[at], y(value), str(at).removesuffix(" 00:00:00"), value) for at, value in sorted(by_label[label])],
        )
        for label in largest
    ]
    dates = date_ticks([(x[at], at) for at in times])
    return AnswerChart(measure, (), lines, level_ticks(levels, y), dates, len(by_label) - len(largest))


def _time(value: Any) -> datetime | None:
    try:
        return datetime.fromisoformat(value).replace(tzinfo=None)
    except (TypeError, ValueError):
        return None


def _label(row: Sequence[Any], positions: Sequence[int]) -> str:
    return ", ".join("NULL" if row[each] is None else str(row[each]).removesuffix("T00:00:00") for each in positions)
