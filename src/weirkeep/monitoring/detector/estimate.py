"""The next value of a series with a point a day or fewer: level, trend, seasons and noise put together."""

import math
from dataclasses import dataclass, replace

import numpy as np

from weirkeep.monitoring.detector.dates import history_of, monthly_echoes, weekday_name
from weirkeep.monitoring.detector.history import History
from weirkeep.monitoring.detector.level import follow
from weirkeep.monitoring.detector.records import Floats, Ints
from weirkeep.monitoring.detector.robust import median, spread
from weirkeep.monitoring.detector.seasons import WEEK, seasonal_offsets
from weirkeep.monitoring.detector.tolerance import SIGMAS, habit

ERRORS_COMPARED = 70
FEW_POINTS = 5
# Some jobs run every two weeks, four weeks or 30 days, whatever the date.
FIXED_ECHOES = ((14, 28, 42, 56), (28, 56, 84, 112), (30, 60, 90, 120))
# In logarithms: a day with under half the rows of a busy one may have noise of its own.
QUIET = math.log(2)


@dataclass(frozen=True)
class Estimate:
    """The value lies within `reach` of something between `lowest` and `highest`, which mostly equal `centre`."""

    centre: float
    lowest: float
    highest: float
    reach: float
    # In days: 1 without a pattern, 30 for a monthly one.
    period: int = 1

    def allowing(self, offset: float) -> "Estimate":
        other = self.centre + offset
        return replace(self, lowest=min(self.lowest, other), highest=max(self.highest, other))


def estimate(past: History, values: Floats, least_change: float) -> Estimate:
    """`values` are those of `past`, on the scale on which patterns add up."""
    usual = ~past.one_off
    learned, known = past[usual], values[usual]
    if len(learned) < FEW_POINTS:
        return _from_few(known[learned.era == learned.era[-1]], least_change)
    ago = learned.ago
    offsets = seasonal_offsets(ago, known)
    period = len(offsets)
    position = ago % period
    levelled = known - offsets[position]
    noisiness = _noisiness(levelled, position, offsets)
    track = follow(learned.days, levelled, noisiness[position], learned.era, least_change)
    errors = track.errors / noisiness[position]
    reach = _reach(errors, learned.era, fitted=2 + int(np.count_nonzero(offsets)))
    centre = track.forecast + float(offsets[0])
    patterned = period if np.ptp(offsets) > reach / 2 else 1
    found = Estimate(centre, centre, centre, reach * float(noisiness[0]), patterned)
    limit = max(reach, least_change)
    found = _allow_habits(found, errors, limit)
    surprises = track.errors
    if not usual.all():
        surprises = values - offsets[past.ago % period] - np.interp(past.days, learned.days, levelled - track.errors)
    if past.span < 2 * WEEK:
        # Too young to tell a weekly pattern from an incident, so what happened a week ago may happen again.
        for surprise in surprises[past.ago == WEEK].tolist():
            found = found.allowing(surprise)
    return _allow_recurrences(found, past, surprises, period, limit * float(noisiness[0]))


def basis(past: History, period: int) -> str:
    names = {1: "this series", WEEK: f"a {weekday_name(past.today)}", 30: "this day of the month"}
    return f"{names.get(period, f'this day of a {period}-day cycle')}, from {history_of(past.span)}"


def bounded_exp(power: float) -> float:
    return math.exp(min(max(power, -700), 300))


def _from_few(values: Floats, least_change: float) -> Estimate:
    """Too few points to measure the noise, as with monthly loads: only a gross change is an alarm."""
    middle = median(values[-3:])
    return Estimate(middle, middle, middle, max(4 * least_change, 2.5 * float(np.ptp(values))))


def _noisiness(levelled: Floats, position: Ints, offsets: Floats) -> Floats:
    """For each position in the cycle, its noise relative to that of the busy positions."""
    quiet = offsets < offsets.max() - QUIET
    among_quiet = quiet[position]
    if not 4 <= among_quiet.sum() <= len(position) - 4:
        return np.ones(len(offsets))
    calm, rough = (spread(np.diff(levelled[group])) for group in (~among_quiet, among_quiet))
    return np.where(quiet, min(max(rough / max(calm, 0.005), 1), 30), 1.0)


def _reach(errors: Floats, era: Ints, fitted: int) -> float:
    recent = errors[-ERRORS_COMPARED:]
    sigma = spread(recent)
    # Noise that has grown lately counts at once; incidents are cut off first, so that they don't.
    latest = recent[-2 * WEEK :]
    latest = latest[np.abs(latest) <= 5 * sigma]
    sigma = max(sigma, 0.85 * math.sqrt(latest.dot(latest) / max(len(latest), 1)))
    # Noise measured on few points, with patterns fitted to those same points, comes out too small.
    doubt = 1 + (2 + 0.6 * fitted) / max(len(recent) - fitted / 2, 4)
    since_declared = int((era == era[-1]).sum())
    return SIGMAS * sigma * doubt * math.sqrt(1 + 1 / since_declared**2)


def _allow_habits(found: Estimate, errors: Floats, limit: float) -> Estimate:
    """Spikes or dips that keep coming are how the series behaves, so the band covers all but the largest."""
    for side in (1, -1):
        beyond = side * errors > limit
        if np.count_nonzero(beyond[1:] > beyond[:-1]) >= habit(len(errors)):
            found = found.allowing(side * float(np.sort(side * errors)[-2]))
    return found


def _allow_recurrences(found: Estimate, past: History, errors: Floats, period: int, limit: float) -> Estimate:
    """Expects again a surprise that has come every time at this place in the cycle or the month."""
    odd = np.abs(errors) > limit
    if np.count_nonzero(odd) < 2:
        return found
    ago = past.ago
    surprises = dict(zip(ago[odd].tolist(), errors[odd].tolist(), strict=True))
    excused = set(ago[past.one_off].tolist())
    cyclic = (period, 2 * period) if {period, 2 * period} <= excused else (period, 2 * period, 3 * period)
    for echoes in (cyclic, *monthly_echoes(past.today), *FIXED_ECHOES):
        seen = [surprises.get(day, 0.0) for day in echoes if day <= ago[0]]
        # A run of odd days is one event, not one at each place in the cycle.
        apart = echoes[0] > 4 and not all(day - 1 in surprises and day + 1 in surprises for day in echoes[:2])
        if len(seen) >= 2 and apart and (min(seen) > 0 or max(seen) < 0):
            found = _recurring(found, seen, period if echoes is cyclic else 30)
    return found


def _recurring(found: Estimate, surprises: list[float], period: int) -> Estimate:
    """Two monthly sightings make a thing possible, and three make it due."""
    lowest, highest = found.centre + min(surprises), found.centre + max(surprises)
    if period == 30 and found.period == 30:
        return found
    if period == 30 and len(surprises) >= 3:
        return Estimate(found.centre + median(np.array(surprises)), lowest, highest, found.reach, period)
    return replace(found.allowing(min(surprises)).allowing(max(surprises)), period=period)
