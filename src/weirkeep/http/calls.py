"""Runs a network library's call with a limit on its whole duration, and keeps what it logs out of the logs."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

from weirkeep.core.logs import logs_withheld
from weirkeep.http.errors import NoAnswerError

T = TypeVar("T")


def call_within(seconds: float, call: Callable[[], T]) -> T:
    """A socket's timeout covers neither the name's look-up nor an answer that drips, so a late call is abandoned."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            with logs_withheld():
                outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise NoAnswerError("It did not answer in time.")
    return outcome.result()
