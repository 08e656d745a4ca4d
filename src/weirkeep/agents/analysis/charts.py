"""Decides what a chart shows."""

from collections import defaultdict
from datetime import UTC, datetime, tzinfo
from typing import Any

from weirkeep.agents.analysis.drawing import COLOURS, Canvas
from weirkeep.agents.analysis.requests import Chart, ChartRequest
from weirkeep.agents.transforms.columns import Column, column_of, comparable_text
from weirkeep.core.axes import Tick, date_ticks, level_ticks, round_levels, scale
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import counted

MOST_BARS, MOST_POINTS = 30, 5000
# Each series' points, by its name.
Series = dict[str, list[tuple[Any, float]]]


def draw(asked: ChartRequest, zone: tzinfo) -> Chart:
    across = column_of(asked.data, asked.x)
    places = [_label(value) for value in across.values] if asked.kind == "bar" else _places(across, zone)
    every = _series(asked, places)
    largest = sorted(every, key=lambda name: -sum(abs(value) for _, value in every[name]))[: len(COLOURS)]
    series = {name: points for name, points in every.items() if name in largest}
    series = _longest_bars(series) if asked.kind == "bar" else _thinned(series)
    count = sum(map(len, series.values()))
    left_out = sum(map(len, every.values())) - count
    title = asked.title or f"{', '.join(asked.y) or 'count'} by {asked.x}"
    canvas = Canvas(title, list(series))
    if not count:
        canvas.remark("There is no data.")
    elif asked.kind == "bar":
        values = [0, *(value for points in series.values() for _, value in points)]
        canvas.bars([dict(points) for points in series.values()], scale(min(values), max(values)))
    else:
        _plot(canvas, series, joined=asked.kind == "line")
    if left_out:
        canvas.remark(f"Not shown: {counted(left_out, 'smaller bar' if asked.kind == 'bar' else 'more point')}.")
    return Chart(svg=canvas.svg(), title=title, count=count, left_out=left_out)


def _label(value: Any) -> str:
    return "(none)" if value is None else comparable_text(value).removesuffix("T00:00:00")


def _places(column: Column, zone: tzinfo) -> list[Any]:
    """Numbers, or times on the zone's clock."""
    try:
        return column.numbers()
    except InvalidInputError:
        try:
            return [at and at.astimezone(zone).replace(tzinfo=UTC) for at in column.times(zone)]
        except InvalidInputError as error:
            raise InvalidInputError(error.cause, "Give numbers or dates as x, or draw bars.") from None


def _series(asked: ChartRequest, places: list[Any]) -> Series:
    """Except in a scatter chart, values at one place are added up."""
    measures = {name: column_of(asked.data, name).numbers() for name in asked.y} or {"count": [1] * len(places)}
    groups = column_of(asked.data, asked.series).values if asked.series else [None] * len(places)
    series: Series = defaultdict(list)
    for measure, values in measures.items():
        for place, group, value in zip(places, groups, values, strict=True):
            if place is not None and value is not None:
                name = f"{_label(group)}: {measure}" if len(measures) > 1 else _label(group)
                series[name if asked.series else measure].append((place, value))
    if asked.kind == "scatter":
        return series
    for name, points in series.items():
        totals = defaultdict[Any, float](float)
        for place, value in points:
            totals[place] += value
        series[name] = sorted(totals.items()) if asked.kind == "line" else list(totals.items())
    return series


def _longest_bars(series: Series) -> Series:
    lengths = defaultdict[str, float](float)
    for points in series.values():
        for label, value in points:
            lengths[label] += abs(value)
    kept = set(sorted(lengths, key=lambda label: -lengths[label])[:MOST_BARS])
    return {name: [point for point in points if point[0] in kept] for name, points in series.items()}


def _thinned(series: Series) -> Series:
    """The lowest and highest of each stretch stay, so that no spike is lost."""
    most, thinned = MOST_POINTS // max(1, len(series)), dict(series)
    for name, points in series.items():
        if len(points) > most:
            length = -(-2 * len(points) // most)
            runs = (range(at, min(at + length, len(points))) for at in range(0, len(points), length))
            values = [value for _, value in points]
            kept = {pick(run, key=values.__getitem__) for run in runs for pick in (min, max)}
            thinned[name] = [points[at] for at in sorted(kept)]
    return thinned


def _plot(canvas: Canvas, series: Series, *, joined: bool) -> None:
    places = sorted({place for points in series.values() for place, _ in points})
    values = [value for points in series.values() for _, value in points] + [0] * joined
    levels = round_levels(min(values), max(values))
    y, ticks = scale(levels[-1], levels[0]), list[Tick]()
    if isinstance(places[0], datetime):
        across = scale(places[0].timestamp(), places[-1].timestamp())
        x = {place: across(place.timestamp()) for place in places}
        ticks = date_ticks([(x[place], place) for place in places])
    else:
        steps = round_levels(places[0], places[-1])
        across = scale(steps[0], steps[-1])
        x = {place: across(place) for place in places}
        ticks = level_ticks(steps, across, (lambda step: f"{step:g}") if abs(places[-1]) < 10_000 else None)
    spots = [[(x[place], y(value)) for place, value in points] for points in series.values()]
    canvas.plot(spots, level_ticks(levels, y), ticks, joined=joined)
