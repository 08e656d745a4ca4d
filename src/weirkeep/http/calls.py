"""Runs a network library's call with a limit on its whole duration, and keeps what it logs out of the logs."""

from collections.abc import Callable
from typing import TypeVar

from weirkeep.core.deadlines import finished_within
from weirkeep.core.logs import logs_withheld
from weirkeep.http.errors import NoAnswerError

T = TypeVar("T")


def call_within(seconds: float, call: Callable[[], T]) -> T:
    """A socket's timeout covers neither the name's look-up nor an answer that drips, so a late call is abandoned."""

    def unlogged() -> T:
        with logs_withheld():
            return call()

    if outcome := finished_within(seconds, unlogged):
        return outcome.result()
    raise NoAnswerError("It did not answer in time.")
