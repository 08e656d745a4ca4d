"""One metric of one column, with the verdict that each past day would have had."""

from collections.abc import Iterator, Sequence
from datetime import date

from weirkeep.core.errors import NotFoundError, did_you_mean
from weirkeep.core.names import spelling_of
from weirkeep.core.wording import listed
from weirkeep.monitoring.columns.learning import learn_norm, past_of
from weirkeep.monitoring.columns.metrics import METRICS
from weirkeep.monitoring.columns.metrics.records import Weighed
from weirkeep.monitoring.columns.profile import Profile, Series, last_profile
from weirkeep.monitoring.detector import Band
from weirkeep.monitoring.history import Point
from weirkeep.monitoring.marks import StoredMark
from weirkeep.monitoring.monitor import Monitor


def find_series(monitor: Monitor, column: str, check: str | None) -> tuple[Profile, Series, str]:
    """Without a check, the column's first: its null rate."""
    if not (profile := last_profile(monitor)):
        fix = "Switch on `columns` with `weirkeep table set --checks` or in weirkeep.yaml, then run `weirkeep scan`."
        raise NotFoundError(f"The columns of {monitor.name} have no history.", fix)
    known = list(dict.fromkeys(name for series in profile.series for name in series.columns))
    if not (name := spelling_of(column, known)):
        fix = did_you_mean(column, known, f"There is history of {listed(known, 20)}.")
        raise NotFoundError(f"{monitor.name} has no history of a column '{column}'.", fix)
    own = {one: series for series in reversed(profile.series) if name in series.columns for one in series.checks}
    choices = [one for one in METRICS if one in own]
    if check is not None and check not in own:
        fix = f"{did_you_mean(check, choices)} It has {listed(choices, 10)}.".lstrip()
        raise NotFoundError(f"{name} has no metric '{check}'.", fix)
    return profile, own[check or choices[0]], check or choices[0]


def replay(
    profile: Profile, series: Series, check: str, points: Sequence[Point], marks: Sequence[StoredMark], first: date
) -> Iterator[tuple[date, float, Band | None]]:
    metric = METRICS[check]
    for day, rows, stats in points:
        if day < first or not rows or metric.needs not in stats:
            continue
        norm = learn_norm(check, past_of(profile, series, points, marks, day))
        weighed = metric.weigh(series, norm, stats) if norm and "unsuited" not in norm else None
        if isinstance(weighed, Weighed):
            yield day, weighed.value, None if weighed.tentative and not weighed.is_odd else weighed.band
        elif (value := metric.value(stats)) is not None:
            yield day, value, None
