"""Values that lie far from the rest, by measures that the outliers themselves cannot move, and round ones."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from weirkeep.agents.analysis.frames import Note, by_period, groups, numbers, plain, wall_times
from weirkeep.agents.analysis.requests import Anomalies, AnomalyRequest
from weirkeep.agents.values import Record
from weirkeep.core.wording import counted, figure

LEAST_VALUES = 5
# They make the median and the mean absolute deviation comparable with a normal distribution's standard deviation.
_MEDIAN_TO_SIGMA, _MEAN_TO_SIGMA = 1.4826, 1.2533
_NEIGHBOURS = 15
_CYCLES = {"hour": 24, "day": 7, "month": 12}
_LEAST_CYCLES = 5


def find_anomalies(asked: AnomalyRequest, zone: tzinfo, note: Note) -> Anomalies:
    records = asked.data
    amounts = numbers(records, asked.field) if asked.field else pd.Series(1.0, index=range(len(records)))
    times = wall_times(records, asked.time_field, zone) if asked.time_field else None
    results, checked, unjudged = list[Record](), 0, 0
    for key, places in groups(records, asked.group_by):
        if times is None:
            values = amounts.iloc[places].dropna()
        else:
            values = by_period(amounts.iloc[places], times.iloc[places], asked.period, "sum")
        if len(values) < LEAST_VALUES:
            unjudged += len(values)
            continue
        checked += len(values)
        for place, verdict in _outliers(values, asked):
            subject = (
                records[place] if times is None else key | {"period": _start(place), "value": plain(values[place])}
            )
            results.append(subject | verdict)
    results.sort(key=lambda each: -abs(each["anomaly_score"]))
    if unjudged and {"spike", "dip"} & set(asked.kinds):
        note(f"Spikes and dips need {LEAST_VALUES} values to a group, so {counted(unjudged, 'value')} went unjudged.")
    if "round_number" in asked.kinds and asked.field:
        ratios = amounts / asked.round_to
        is_round = (ratios.round() != 0) & ((ratios - ratios.round()).abs() < 1e-9)
        reason = f"It is a multiple of {figure(asked.round_to)}."
        results += [records[at] | _verdict("round_number", None, None, reason) for at in np.flatnonzero(is_round)]
    return Anomalies(results=results, count=len(results), checked=checked)


def _outliers(values: "pd.Series[float]", asked: AnomalyRequest) -> Iterator[tuple[Any, Record]]:
    # Amounts of money spread by ratios, and on a plain scale their whole upper tail would stand out.
    by_ratio = asked.time_field is None and _is_skewed(values)
    scaled = pd.Series(np.log(values.where(values > 0))) if by_ratio else values
    expected = _expected(scaled, asked.period) if asked.time_field else pd.Series(scaled.median(), index=values.index)
    distances = (scaled - expected).abs()
    spread = _MEDIAN_TO_SIGMA * distances.median()
    if spread <= 1e-9 * scaled.abs().max():
        spread = _MEAN_TO_SIGMA * distances.mean()
    if asked.field is None:
        # Counts vary by their square root from chance alone.
        spread = max(spread, np.sqrt(max(values.median(), 1)))
    if spread <= 1e-12 * scaled.abs().max():
        return
    scores = (scaled - expected) / spread
    far = scores.abs() > asked.threshold
    for place, score, usual in zip(scores.index[far], scores[far], expected[far], strict=True):
        kind = "spike" if score > 0 else "dip"
        if kind in asked.kinds:
            usual = np.exp(usual) if by_ratio else usual
            reason = f"It is {'above' if score > 0 else 'below'} the usual {figure(usual)}."
            yield place, _verdict(kind, round(score, 2), plain(round(usual, 9)), reason)


def _is_skewed(values: "pd.Series[float]") -> bool:
    positive = values[values > 0]
    if len(positive) < 0.9 * len(values):
        return False
    low, middle, high = positive.quantile([0.25, 0.5, 0.75])
    return bool(high > 2 * low and high - middle > middle - low)


def _expected(values: "pd.Series[float]", period: str) -> "pd.Series[float]":
    """The trend and the cycle, so that neither growth nor a quiet Sunday is an anomaly."""
    steps, numbers = np.arange(len(values)), values.to_numpy()
    length = _CYCLES.get(period, 1)
    length = length if len(values) >= _LEAST_CYCLES * length else 1
    lag = max(length, len(values) // 2 // length * length)
    line = pd.Series(steps * np.median(numbers[lag:] - numbers[:-lag]) / lag, index=values.index)
    cycle = (values - line).groupby(steps % length).transform("median")
    rest, window = values - line - cycle, max(_NEIGHBOURS, length + 1)
    if len(values) < 2 * window:
        return line + cycle
    # A value is left out of its own neighbourhood, or it would often be exactly as expected.
    around = pd.concat([rest.shift(by) for by in range(-window // 2, window // 2 + 2) if by], axis=1)
    return line + cycle + around.median(axis=1)


def _start(period: pd.Period) -> str:
    return period.start_time.isoformat().removesuffix("" if period.freqstr == "h" else "T00:00:00")


def _verdict(kind: str, score: float | None, expected: float | None, reason: str) -> Record:
    return {"anomaly": kind, "anomaly_score": score, "anomaly_expected": expected, "anomaly_reason": reason}
