"""Describes fields, and correlates them."""

from itertools import combinations

import pandas as pd

from weirkeep.agents.analysis.frames import groups, numbers, numeric_fields, plain
from weirkeep.agents.analysis.requests import Correlation, Statistics, StatisticsRequest
from weirkeep.core.errors import InvalidInputError

_LEAST_PAIRS = 3
_FIGURES = ("field", "count", "missing", "sum", "mean", "std", "min", "p25", "median", "p75", "max")


def describe(asked: StatisticsRequest) -> Statistics:
    if not asked.data:
        return Statistics(results=[], count=0, correlations=[])
    if clash := next((name for name in asked.group_by if name in _FIGURES), None):
        raise InvalidInputError(f"The results have a '{clash}' of their own.", "Rename the field to group by first.")
    names = asked.fields or [name for name in numeric_fields(asked.data) if name not in asked.group_by]
    frame = pd.DataFrame({name: numbers(asked.data, name) for name in names})
    found = groups(asked.data, asked.group_by)
    number_of = pd.Series({at: number for number, (_, places) in enumerate(found) for at in places})
    figures = {name: _figures(frame[name], number_of) for name in frame}
    results = [key | {"field": name} | figures[name][n] for n, (key, _) in enumerate(found) for name in frame]
    return Statistics(results=results, count=len(results), correlations=_correlations(frame, asked))


def _figures(values: "pd.Series[float]", number_of: "pd.Series[int]") -> list[dict[str, float | None]]:
    each = values.groupby(number_of)
    counts = {"count": each.count(), "missing": each.size() - each.count()}
    spread = {"min": each.min(), "p25": each.quantile(0.25), "median": each.median(), "p75": each.quantile(0.75)}
    table = pd.DataFrame({**counts, "sum": each.sum(), "mean": each.mean(), "std": each.std(), **spread})
    rows = table.assign(max=each.max()).to_dict("records")
    return [{str(name): value if name in counts else plain(value) for name, value in row.items()} for row in rows]


def _correlations(frame: pd.DataFrame, asked: StatisticsRequest) -> list[Correlation]:
    coefficients, present = frame.corr(asked.method, min_periods=_LEAST_PAIRS), frame.notna()
    found = [
        Correlation(field_a=a, field_b=b, coefficient=plain(coefficients[a][b]), pairs=(present[a] & present[b]).sum())
        for a, b in combinations(frame.columns, 2)
    ]
    return sorted(found, key=lambda each: -abs(each.coefficient or 0))
