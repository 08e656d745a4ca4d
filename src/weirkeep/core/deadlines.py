"""A limit on the wait for a call that cannot be interrupted."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

Result = TypeVar("Result")


def finished_within(seconds: float, call: Callable[[], Result]) -> Future[Result] | None:
    """None if it is late. It then runs on in its thread, which unlike an executor's does not hold up the exit."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    return outcome if wait([outcome], seconds).done else None
