"""Work that goes on beside a block, such as renewing what the block holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from weirkeep.core.errors import WeirkeepError


@contextmanager
def repeating(seconds: float, work: Callable[[], object]) -> Iterator[None]:
    """After each pause, until the block ends. A turn that fails, as during an outage, does not stop the next."""
    done = Event()

    def repeat() -> None:
        while not done.wait(seconds):
            with suppress(WeirkeepError):
                work()

    Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
