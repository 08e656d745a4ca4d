"""Bands for the hours of one day: the day's own band, shared out as similar days shared out their rows."""

from datetime import date

import numpy as np
from numpy.typing import ArrayLike

from weirkeep.core.wall_time import day_number
from weirkeep.monitoring.detector.daily import daily_band
from weirkeep.monitoring.detector.dates import DAY, HOUR, history_of, weekday, weekday_name
from weirkeep.monitoring.detector.history import History
from weirkeep.monitoring.detector.records import NO_MARKS, Band, Flags, Floats, Ints, Mark, Marks
from weirkeep.monitoring.detector.robust import MAD_TO_SIGMA, column_quantiles, median

DAYS_COMPARED = 56
LEAST_SIMILAR_DAYS = 4
LEAST_ROWS = 50
# There are 24 chances a day of a false alarm, so an hour gets more room than a day does.
HOURLY_SIGMAS = 5.0
LEAST_CHANGE = 0.2

_NEARBY = (np.arange(24) + np.arange(-2, 3)[:, None]) % 24


def expect_hours(first_day: date, counts: ArrayLike, day: date, *, marks: Marks = NO_MARKS) -> list[Band | None]:
    """A band for each hour of `day`, from `counts[days, 24]`. None for an hour too thin or erratic to judge."""
    first, today = day_number(first_day), day_number(day)
    rows = np.asarray(counts, dtype=np.float64).reshape(-1, 24)[: max(today - first, 0)]
    if not (rows[-DAYS_COMPARED:] >= LEAST_ROWS).any():
        return [None] * 24
    days = first + np.arange(len(rows))
    past = History.before(today * DAY, days.astype(np.float64) * DAY, rows.sum(axis=1), _by_day(marks))
    whole = daily_band(past, resolution=1, loads=True)
    declared = [time for time, mark in marks.items() if mark == Mark.NEW_NORMAL and time < (today + 1) * DAY]
    if whole is None or whole.low == 0 or max(declared, default=-np.inf) > (today - 1) * DAY + HOUR / 2:
        return [None] * 24
    similar = _similar_days(past, days)
    if len(similar) < LEAST_SIMILAR_DAYS:
        return [None] * 24
    lows, shares, highs = _shares(rows[similar], (today - days[similar]) % 7 == 0, whole.expected)
    since_declared = past.era[similar] == past.era[-1] if past.era[-1] else np.zeros(len(similar), dtype=np.bool_)
    judged = _dependable(rows[similar], lows, shares, highs, since_declared) & (shares * whole.expected >= LEAST_ROWS)
    basis = f"on a {weekday_name(today)}, from {history_of(today - int(days[similar[0]]))}"
    low, usual, high = (lows * whole.low).tolist(), (shares * whole.expected).tolist(), (highs * whole.high).tolist()
    return [
        Band(low[hour], usual[hour], high[hour], f"the hour from {hour:02}:00 {basis}") if judged[hour] else None
        for hour in range(24)
    ]


def _by_day(marks: Marks) -> Marks:
    """A day with a marked hour is a one-off, and a level that changed within a day holds from the next one."""
    days = {time // DAY * DAY: Mark.EXPECTED for time in marks}
    return days | {-(-time // DAY) * DAY: mark for time, mark in marks.items() if mark == Mark.NEW_NORMAL}


def _similar_days(past: History, days: Ints) -> Ints:
    """The latest loaded days on the same side of the weekend."""
    loaded = (past.values >= LEAST_ROWS) & ~past.one_off
    similar = np.flatnonzero(loaded & (((days + weekday(0)) % 7 >= 5) == (weekday(past.today) >= 5)))
    return similar[similar > similar[-1] - DAYS_COMPARED] if len(similar) else similar


def _shares(rows: Floats, same_weekday: Flags, expected_rows: float) -> tuple[Floats, Floats, Floats]:
    """The lowest, usual and highest share of the day's rows for each hour. Roots even out the noise of counts."""
    roots = np.sqrt(rows / rows.sum(axis=1, keepdims=True))
    usual = column_quantiles(roots, 0.5)
    own = column_quantiles(roots[same_weekday], 0.5) if same_weekday.any() else usual
    sigma = MAD_TO_SIGMA * column_quantiles(np.abs(roots - usual), 0.5)
    # One hour's noise is measured on few days, so no hour is taken to be steadier than the middling one.
    busy = usual > usual.max() / 4
    pooled = median(sigma[busy] / usual[busy]) if busy.any() else 0.0
    by_chance = np.minimum(0.5 / expected_rows**0.5, 3 * sigma)
    reach = HOURLY_SIGMAS * (1 + 3 / len(rows)) * np.maximum(np.maximum(sigma, pooled * usual), by_chance)
    reach = np.maximum(reach, LEAST_CHANGE / 2 * usual)
    # With enough weeks behind it, a weekday's own shape replaces the common one where they differ.
    other = np.where(np.abs(own - usual) > reach, own, usual) if same_weekday.sum() >= 4 else usual
    return np.maximum(np.minimum(own, other) - reach, 0) ** 2, own**2, (np.maximum(own, other) + reach) ** 2


def _dependable(rows: Floats, lows: Floats, shares: Floats, highs: Floats, since_declared: Flags) -> Flags:
    """Hours that have kept to their share, apart from an incident or two."""
    totals = rows.sum(axis=1, keepdims=True)
    seen = rows / totals
    odd = (seen < lows) | (seen > highs)
    # An outage of several hours distorts every share of its day, and says nothing about any one hour.
    whole = (odd.sum(axis=1) <= 4) | (totals[:, 0] > 0.9 * median(totals[:, 0]))
    erratic = odd[whole].sum(axis=0) > 1 + len(rows) // 16
    wandering = _wandering_rows(seen[whole], shares) > np.minimum(highs - shares, shares / 2)
    dependable: Flags = ~(erratic | wandering | odd[since_declared].any(axis=0)) & (lows > shares / 10)
    return dependable


def _wandering_rows(seen: Floats, shares: Floats) -> Floats:
    """For each hour, the largest share of a day's rows that has moved into or out of an hour near it.

    Rows missing from one hour and found in another are a batch, which may as well land an hour or two further on.
    """
    missing, extra = (shares - seen) * (seen < shares / 2), (seen - shares) * (seen > 2 * shares)
    moved = np.minimum(missing.max(axis=1), extra.max(axis=1))
    by_hour = np.minimum(missing + extra, moved[:, None]).max(axis=0, initial=0)
    # A batch with no usual hour is missing from none: it shows as extra rows that keep turning up.
    by_hour = np.maximum(by_hour, np.sort(extra, axis=0)[-2]) if len(extra) > 1 else by_hour
    nearby: Floats = by_hour[_NEARBY].max(axis=0)
    return nearby
