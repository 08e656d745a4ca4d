"""Values that lie far from the rest, by measures that the outliers themselves cannot move, and round ones."""

import math
from collections.abc import Callable, Iterator
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from weirkeep.agents.analysis.frames import Note, by_period, groups, numbers, plain, wall_times
from weirkeep.agents.analysis.requests import Anomalies, AnomalyRequest
from weirkeep.agents.values import Record
from weirkeep.core.wording import counted, figure

Values = NDArray[np.float64]
LEAST_VALUES = 5
# They make the median and the mean absolute deviation comparable with a normal distribution's standard deviation.
_MEDIAN_TO_SIGMA, _MEAN_TO_SIGMA = 1.4826, 1.2533
_SMALL_SAMPLE = 5
_NEIGHBOURS = 16
_CYCLES = {"hour": 24, "day": 7, "month": 12}
_LEAST_CYCLES = 5


def find_anomalies(asked: AnomalyRequest, zone: tzinfo, note: Note, checkpoint: Callable[[], None]) -> Anomalies:
    records = asked.data
    amounts = numbers(records, asked.field) if asked.field else pd.Series(1.0, index=range(len(records)))
    times = wall_times(records, asked.time_field, zone) if asked.time_field else None
    # Amounts of money spread by ratios, and on a plain scale their whole upper tail would stand out.
    by_ratio = times is None and _is_skewed(amounts.dropna())
    every, results, checked, unjudged = np.asarray(amounts, np.float64), list[Record](), 0, 0
    for key, places in groups(records, asked.group_by):
        checkpoint()
        if times is None:
            places = [at for at in places if not math.isnan(every[at])]
            values, subjects = every[places], [records[at] for at in places]
        else:
            totals = by_period(amounts.iloc[places], times.iloc[places], asked.period, "sum")
            values = np.asarray(totals, np.float64)
            subjects = [key | {"period": _start(at), "value": plain(total)} for at, total in totals.items()]
        if len(values) < LEAST_VALUES:
            unjudged += len(values)
        else:
            checked += len(values)
            results += [subjects[at] | verdict for at, verdict in _outliers(values, asked, by_ratio=by_ratio)]
    results.sort(key=lambda each: -abs(each["anomaly_score"]))
    if unjudged and {"spike", "dip"} & set(asked.kinds):
        note(f"Spikes and dips need {LEAST_VALUES} values to a group, so {counted(unjudged, 'value')} went unjudged.")
    if "round_number" in asked.kinds and asked.field:
        ratios = amounts / asked.round_to
        is_round = (ratios.round() != 0) & ((ratios - ratios.round()).abs() < 1e-9)
        reason = f"It is a multiple of {figure(asked.round_to)}."
        results += [records[at] | _verdict("round_number", None, None, reason) for at in np.flatnonzero(is_round)]
    return Anomalies(results=results, count=len(results), checked=checked)


def _outliers(values: Values, asked: AnomalyRequest, *, by_ratio: bool) -> Iterator[tuple[int, Record]]:
    places = np.flatnonzero(values > 0) if by_ratio else np.arange(len(values))
    if len(places) < LEAST_VALUES:
        return
    scaled = np.log(values[places]) if by_ratio else values
    expected = _expected(scaled, asked.period) if asked.time_field else np.full(len(scaled), np.median(scaled))
    distances, size = np.abs(scaled - expected), np.abs(scaled).max()
    # A few values often happen to lie close together.
    spread = _MEDIAN_TO_SIGMA * np.median(distances) * (1 + _SMALL_SAMPLE / len(scaled))
    if spread <= 1e-9 * size:
        spread = _MEAN_TO_SIGMA * distances.mean()
    if asked.field is None:
        # Counts vary by their square root from chance alone.
        spread = max(spread, np.sqrt(max(np.median(values), 1)))
    if spread <= 1e-12 * size:
        return
    scores = (scaled - expected) / spread
    for at in np.flatnonzero(np.abs(scores) > asked.threshold):
        kind, usual = "spike" if scores[at] > 0 else "dip", np.exp(expected[at]) if by_ratio else expected[at]
        if kind in asked.kinds:
            reason = f"It is {'above' if kind == 'spike' else 'below'} the usual {figure(usual)}."
            yield places[at], _verdict(kind, plain(round(scores[at], 2)), plain(round(usual, 9)), reason)


def _is_skewed(values: "pd.Series[float]") -> bool:
    positive = values[values > 0]
    if positive.empty or len(positive) < 0.9 * len(values):
        return False
    low, middle, high = positive.quantile([0.25, 0.5, 0.75])
    return bool(high > 2 * low and high - middle > middle - low)


def _expected(values: Values, period: str) -> Values:
    """The trend and the cycle, so that neither growth nor a quiet Sunday is an anomaly."""
    steps, length = np.arange(len(values)), _CYCLES.get(period, 1)
    length = length if len(values) >= _LEAST_CYCLES * length else 1
    lag = max(length, len(values) // 2 // length * length)
    line = pd.Series(steps * np.median(values[lag:] - values[:-lag]) / lag)
    expected = line + (pd.Series(values) - line).groupby(steps % length).transform("median")
    if len(values) >= 2 * (window := max(_NEIGHBOURS, length)):
        # A value is left out of its own neighbourhood, or it would often be exactly as expected.
        rest = values - expected
        expected += pd.concat([rest.shift(by) for by in range(-window // 2, window // 2 + 1) if by], axis=1).median(
            axis=1
        )
    return np.asarray(expected)


def _start(period: Any) -> str:
    return str(period.start_time.isoformat()).removesuffix("" if period.freqstr == "h" else "T00:00:00")


def _verdict(kind: str, score: float | None, expected: float | None, reason: str) -> Record:
    return {"anomaly": kind, "anomaly_score": score, "anomaly_expected": expected, "anomaly_reason": reason}
