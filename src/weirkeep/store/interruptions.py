"""What cuts work short through no fault of its own. It is no verdict on a step, a table or a source."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from weirkeep.core.errors import UnavailableError, WeirkeepError

Result = TypeVar("Result")
# Less than a lease's life, so that whoever waits still holds theirs.
_PATIENCE_SECONDS = 40
# Raises if this thread's work has been taken over or cancelled. It is asked last thing before a request goes out.
stop_if_unwanted: ContextVar[Callable[[], None]] = ContextVar("stop_if_unwanted", default=lambda: None)


class InterruptionError(WeirkeepError):
    """The work is left as it stands, to be taken up again."""


class PassingError(UnavailableError):
    """A database of Weirkeep's own has failed in a way that may be over in a moment."""


class OutageError(InterruptionError, PassingError):
    """The state is away, busy or full. If that came at a commit, the write may have been stored all the same."""


def raise_interruption(error: BaseException | None) -> None:
    """For a handler of errors: raises the interruption that led to this one, however it has been reworded since."""
    while error is not None:
        if isinstance(error, InterruptionError):
            raise error
        error = error.__context__


def outlast(work: Callable[[], Result]) -> Result:
    """Tries again while a database is away, as during a restart. Doing `work` twice must be the same as once."""
    deadline, pause = time.monotonic() + _PATIENCE_SECONDS, 0.05
    while True:
        try:
            return work()
        except PassingError:
            if time.monotonic() > deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 1)
