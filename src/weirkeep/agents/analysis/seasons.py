"""Whether values repeat by the hour, the weekday or the month, once their trend is taken away."""

from datetime import tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from weirkeep.agents.analysis.frames import Note, by_period, numbers, plain, wall_times
from weirkeep.agents.analysis.requests import Cycle, Season, SeasonalityRequest, Seasons
from weirkeep.core import limits
from weirkeep.core.wall_time import WEEKDAYS

_SHUFFLES, _LEAST_STRENGTH, _LEAST_CYCLES = 199, 0.1, 2
_MONTHS = "January February March April May June July August September October November December"


class _Cycle(NamedTuple):
    name: Cycle
    period: str
    labels: list[str]
    # The position of the period in which 1970 began.
    first: int = 0


_CYCLES = (
    _Cycle("hour_of_day", "hour", [f"{hour:02}:00" for hour in range(24)]),
    _Cycle("day_of_week", "day", [day.title() for day in WEEKDAYS], 3),
    _Cycle("month_of_year", "month", _MONTHS.split()),
)


def find_seasons(asked: SeasonalityRequest, zone: tzinfo, note: Note) -> Seasons:
    times = wall_times(asked.data, asked.time_field, zone)
    values = numbers(asked.data, asked.field) if asked.field else pd.Series(1.0, index=times.index)
    how, known = asked.aggregate if asked.field else "sum", times[values.notna()].dropna()
    found = []
    for cycle in (cycle for cycle in _CYCLES if len(known) and _is_recorded(cycle, known)):
        series = by_period(values, times, cycle.period, how)
        if cycle.period == "month" and how == "sum" and _is_recorded(_CYCLES[1], known):
            # By the day, or every February would be a trough, and so would a month that has only begun.
            daily = by_period(values, times, "day", how)
            series = daily.groupby(pd.PeriodIndex(daily.index).asfreq("M")).mean()
        if series.count() >= _LEAST_CYCLES * len(cycle.labels) and (season := _season(cycle, series)):
            found.append(season)
    if not found:
        note("No cycle could be tested: that takes two days of hours, two weeks of days or two years of months.")
    found.sort(key=lambda each: -each.strength)
    return Seasons(results=found, count=len(found), is_seasonal=any(s.is_seasonal for s in found) if found else None)


def _is_recorded(cycle: _Cycle, times: "pd.Series[pd.Timestamp]") -> bool:
    """Daily figures say nothing of hours, nor weekly or monthly ones of weekdays."""
    days = times.dt.normalize().drop_duplicates().sort_values()
    if cycle.period == "hour":
        hours = (times.max() - times.min()).total_seconds() / 3600
        return times.dt.hour.nunique() > 2 and hours < limits.ANALYSED_PERIODS - 1
    return cycle.period == "month" or bool(days.diff().min() < pd.Timedelta(days=7))


def _season(cycle: _Cycle, series: "pd.Series[float]") -> Season | None:
    length = len(cycle.labels)
    filled = series.interpolate()
    trend = filled.rolling(length, center=True).mean()
    if length % 2 == 0:
        trend = (trend + trend.shift(-1)) / 2
    # The trend has no value for half a cycle at either end, so it is carried on in a straight line.
    steps = np.arange(len(series))
    inner = trend.notna().to_numpy()
    line = np.polyval(np.polyfit(steps[inner], trend[inner], 1), steps)
    rest = (series - line - (trend - line).ffill().bfill()).to_numpy()
    positions = (steps + series.index[0].ordinal + cycle.first) % length
    positions, rest = positions[~np.isnan(rest)], rest[~np.isnan(rest)]
    if (used := len(np.unique(positions))) < 2:
        return None
    rest = rest - rest.mean() if rest.std() > 1e-9 * series.abs().max() else np.zeros(len(rest))
    explained, random = _explained(rest, positions), np.random.default_rng(0)
    # Any grouping explains a little, the more so with few values to a position.
    strength = max(0.0, 1 - (1 - explained) * (len(rest) - 1) / (len(rest) - used))
    is_seasonal = strength >= _LEAST_STRENGTH and all(
        _explained(random.permutation(rest), positions) < explained for _ in range(_SHUFFLES)
    )
    effects = pd.Series(rest).groupby([cycle.labels[at] for at in positions]).mean()
    profile = [{"label": each, "effect": plain(round(effects[each], 6))} for each in cycle.labels if each in effects]
    return Season(
        cycle=cycle.name,
        is_seasonal=is_seasonal,
        strength=round(strength, 3),
        peak=str(effects.idxmax()),
        trough=str(effects.idxmin()),
        profile=profile,
    )


def _explained(values: NDArray[np.float64], positions: NDArray[np.intp]) -> float:
    between = (np.bincount(positions, values) ** 2 / np.maximum(np.bincount(positions), 1)).sum()
    return float(between / total) if (total := (values**2).sum()) else 0.0
