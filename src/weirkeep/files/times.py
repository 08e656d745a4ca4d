"""A column of times as wall-clock seconds since 1970. The first cell that shows a convention settles it for all."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from weirkeep.core.wall_time import DAY, EPOCH, wall_clock
from weirkeep.files.cells import Column, is_missing, plain
from weirkeep.files.dates import YEAR_LAST, Moment, read_moment

_WRITE_ISO = "Write it like 2024-01-31 or 2024-01-31 14:30:00."
_ORDER_NAMES = {True: "the day first", False: "the month first"}
# Fewer digits before an exponent mean that a spreadsheet has rounded the time away.
_NUMERIC = re.compile(r"[0-9]{1,19}([.,][0-9]+)?|[0-9][.,][0-9]{9,}[eE]\+?[0-9]{1,2}")
_PLAIN_ISO = re.compile(r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2})?)?")
_SERIAL_OF_1970 = 25_569


def parse_times(column: Column, *, day_first: bool | None = None) -> NDArray[np.float64]:
    """Missing cells become NaN. Times with offsets are all given on the clock of the first."""
    if all(map(_PLAIN_ISO.fullmatch, column.cells)):
        # An impossible date falls through, to be named with its line.
        with suppress(ValueError):
            return np.array(column.cells, dtype="datetime64[s]").astype(np.float64)
    filled = [at for at, cell in enumerate(column.cells) if not is_missing(cell)]
    times = np.full(len(column.cells), np.nan)
    if filled:
        notation = numeric_notation(column.cells[filled[0]])
        times[filled] = _numeric(column, filled, notation) if notation else _written(column, filled, day_first)
    return times


def _compact(text: str) -> float | None:
    """2024, 202401, 20240131 and so on, to the second."""
    if not re.fullmatch(r"(19|20)[0-9]{2}([0-9]{2}){0,5}", text):
        return None
    month, day, hour, minute, second = (int(text[at : at + 2] or at < 8) for at in range(4, 14, 2))
    try:
        return (datetime(int(text[:4]), month, day, hour, minute, second) - EPOCH).total_seconds()
    except ValueError:
        return None


def _serial(text: str) -> float | None:
    days = float(text)
    return float(round((days - _SERIAL_OF_1970) * DAY)) if 10_000 <= days < 80_000 else None


def _epoch(per_second: int, text: str) -> float | None:
    seconds = (int(text) if text.isdigit() else float(text)) / per_second
    return seconds if 1e8 <= seconds < 5e9 else None


_NOTATIONS: dict[str, Callable[[str], float | None]] = {
    "a date in digits": _compact,
    "a spreadsheet's day number": _serial,
    "seconds since 1970": partial(_epoch, 1),
    "milliseconds since 1970": partial(_epoch, 10**3),
    "microseconds since 1970": partial(_epoch, 10**6),
    "nanoseconds since 1970": partial(_epoch, 10**9),
}


def numeric_notation(cell: str) -> str | None:
    """The way in which this bare number could be a time."""
    return next((notation for notation in _NOTATIONS if _read_numeric(cell, notation) is not None), None)


def numeric_time(cell: str) -> datetime | None:
    """For a cell that is known to hold a time. Only a count since 1970 has a zone."""
    if not (notation := numeric_notation(cell)):
        return None
    moment = wall_clock(_read_numeric(cell, notation) or 0)
    return moment.replace(tzinfo=UTC) if notation.endswith("since 1970") else moment


def _read_numeric(cell: str, notation: str) -> float | None:
    text = plain(cell)
    return _NOTATIONS[notation](text.replace(",", ".")) if _NUMERIC.fullmatch(text) else None


def _numeric(column: Column, filled: list[int], notation: str) -> list[float]:
    times = []
    for at in filled:
        seconds = _read_numeric(column.cells[at], notation)
        if seconds is None:
            cause = f"is not a time written as {notation}, as on line {column.lines[filled[0]]}"
            raise column.refusal(at, cause, "Write every time of the column in the same way.")
        times.append(seconds)
    return times


def _written(column: Column, filled: list[int], day_first: bool | None) -> list[float]:
    moments = {at: _moment(column, at) for at in filled}
    order, reason = _order(column, moments) if day_first is None else (day_first, "as asked")
    clock = moments[filled[0]].offset
    times = []
    for at, moment in moments.items():
        seconds = moment.day_first if order else moment.month_first
        if seconds is None:
            cause = f"is not a date with {_ORDER_NAMES[order]}, {reason}"
            raise column.refusal(at, cause, "Write every date of the column in the same order.")
        if (moment.offset is None) != (clock is None):
            cause = f"has {'a' if clock is None else 'no'} time zone, unlike line {column.lines[filled[0]]}"
            raise column.refusal(at, cause, "Give every time a zone, or none.")
        times.append(seconds - (moment.offset or 0) + (clock or 0))
    return times


def _moment(column: Column, at: int) -> Moment:
    moment = read_moment(column.cells[at])
    if moment.day_first is None and moment.month_first is None:
        raise column.refusal(at, "is not a date that exists, with its year, in a known spelling", _WRITE_ISO)
    return moment


def _order(column: Column, moments: dict[int, Moment]) -> tuple[bool, str]:
    doubtful = [at for at, moment in moments.items() if moment.day_first != moment.month_first]
    if not doubtful:
        return True, ""
    _refuse_if_year_may_be_first(column, doubtful)
    for at in doubtful:
        if None in (moments[at].day_first, moments[at].month_first):
            return moments[at].month_first is None, f"as on line {column.lines[at]}"
    # Wherever dates are written with dots, the day comes first.
    slashed = next((at for at in doubtful if not re.search(r"\d\. ?\d+\.", column.cells[at])), None)
    if slashed is None:
        return True, ""
    cause = "could have the day or the month first, and no other row settles it"
    raise column.refusal(slashed, cause, "Pass --day-first or --month-first.")


def _refuse_if_year_may_be_first(column: Column, doubtful: list[int]) -> None:
    """24/01/30 and then 24/01/31 are more likely two days than the same day of two years."""
    found = (YEAR_LAST.search(plain(column.cells[at])) for at in doubtful)
    days = (parts.groups() for parts in found if parts)
    one, other = next(((one, other) for one, other in pairwise(days) if one != other), (None, None))
    if one and other and len(one[2]) == 2 and one[0] == other[0] and one[2] != other[2] and int(one[2]) <= 31:
        fix = "Write years with four digits or, if the year is last, pass --day-first or --month-first."
        raise column.refusal(doubtful[0], "could have the year first or last", fix)
