"""Between records and pandas."""

import math
from collections.abc import Callable
from datetime import tzinfo
from typing import Any

import pandas as pd

from weirkeep.agents.scalars import as_number
from weirkeep.agents.transforms.columns import column_of, field_names
from weirkeep.agents.transforms.combining import places_by_key
from weirkeep.agents.values import Record
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError

Note = Callable[[str], None]
# Its square still fits a float.
_LARGEST = 1e150
FREQUENCIES = {"hour": "h", "day": "D", "week": "W", "month": "M"}


def numbers(records: list[Record], name: str) -> "pd.Series[float]":
    values = column_of(records, name).numbers()
    if any(value is not None and abs(value) > _LARGEST for value in values):
        raise InvalidInputError(f"'{name}' holds a number that is too large to work with.", "Filter it out first.")
    return pd.Series(values, dtype="float64")


def wall_times(records: list[Record], name: str, zone: tzinfo) -> "pd.Series[pd.Timestamp]":
    times = [at and at.astimezone(zone).replace(tzinfo=None) for at in column_of(records, name).times(zone)]
    return pd.Series(times, dtype="datetime64[us]")


def numeric_fields(records: list[Record]) -> list[str]:
    """Those that hold only numbers, less the ids."""
    found = []
    for name in field_names(records):
        values = [value for record in records if (value := record.get(name)) not in (None, "")]
        is_id = name.lower() == "id" or name.lower().endswith("_id")
        if values and not is_id and all(as_number(value) is not None for value in values):
            found.append(name)
    if records and not found:
        raise InvalidInputError("No field holds only numbers.", "Name the fields to use.")
    return found


def groups(records: list[Record], names: list[str]) -> list[tuple[Record, list[int]]]:
    """Each group's values of these fields, and its records' positions."""
    if not names:
        return [({}, list(range(len(records))))]
    columns = [column_of(records, name) for name in names]
    return [({each.name: each.values[places[0]] for each in columns}, places) for places in places_by_key(columns)]


def by_period(
    values: "pd.Series[float]", times: "pd.Series[pd.Timestamp]", period: str, how: str
) -> "pd.Series[float]":
    """From the first period to the last. One with no record has a sum of 0, and no mean."""
    present = values.notna() & times.notna()
    if not present.any():
        return values[present]
    periods = times[present].dt.to_period(FREQUENCIES[period])
    if periods.max().ordinal - periods.min().ordinal > limits.ANALYSED_PERIODS:
        most = f"{limits.ANALYSED_PERIODS:,} {period}s"
        cause = f"The times run from {periods.min()} to {periods.max()}, which is over {most}."
        raise InvalidInputError(cause, "Filter out the dates that are wrong, or choose a longer period.")
    found: Any = values[present].groupby(periods).agg(how).reindex(pd.period_range(periods.min(), periods.max()))
    filled: pd.Series[float] = found.fillna(0) if how == "sum" else found
    return filled


def plain(value: Any) -> float | None:
    """JSON has no NaN."""
    return float(f"{value:.15g}") if math.isfinite(value) else None
