"""How often a person may do something: at most so many times within any window of a given length."""

from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import datetime, timedelta
from math import ceil
from threading import Lock

import sqlalchemy as sa

from weirkeep.core.errors import TooManyAttemptsError
from weirkeep.core.wording import counted
from weirkeep.store.database import Transaction
from weirkeep.store.tables import recent_starts

_MINUTE = timedelta(minutes=1)


def seconds_to_wait(times: Sequence[datetime], most: int, window: timedelta, now: datetime) -> float:
    """`times` are those that were let through, the oldest first. What is refused does not put the end off."""
    return max(0, (times[-most] + window - now).total_seconds()) if len(times) >= most else 0


def count_start(transaction: Transaction, name: str, most: int, now: datetime) -> None:
    """In the state, so it holds across processes."""
    # What lies ahead is from before the clock was set back, and would shut them out for as long.
    transaction.execute(recent_starts.delete().where(~recent_starts.c.at.between(now - _MINUTE, now + _MINUTE)))
    own = sa.select(recent_starts.c.at).filter_by(name=name).order_by(recent_starts.c.at)
    if seconds := seconds_to_wait(transaction.scalars(own).all(), most, _MINUTE, now):
        raise _refusal(f"{name} has started", counted(most, "run"), "most_starts_a_minute", seconds)
    transaction.execute(recent_starts.insert().values(name=name, at=now))


class RequestRate:
    """In one server's memory, since a request that only reads must not wait for the state's one writer."""

    def __init__(self) -> None:
        self._times: defaultdict[str, deque[datetime]] = defaultdict(deque)
        self._lock = Lock()

    def count(self, name: str, most: int, now: datetime) -> None:
        with self._lock:
            times = self._times[name]
            while times and (abs(times[0] - now) > _MINUTE or len(times) > most):
                times.popleft()
            if seconds := seconds_to_wait(times, most, _MINUTE, now):
                raise _refusal(f"{name} has sent", counted(most, "request"), "most_requests_a_minute", seconds)
            times.append(now)


def _refusal(who: str, what: str, setting: str, seconds: float) -> TooManyAttemptsError:
    fix = f"Try again in {counted(ceil(seconds), 'second')}, or raise console.{setting}."
    return TooManyAttemptsError(f"{who} {what} within a minute, which is the limit.", fix, seconds)
