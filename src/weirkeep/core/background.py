"""Work that goes on beside a block, such as renewing what the block holds."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from weirkeep.core.errors import WeirkeepError


def end_with_parent() -> None:
    """For a process whose input is a pipe from its parent, which closes however that ends."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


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
