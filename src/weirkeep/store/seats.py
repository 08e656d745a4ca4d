"""A limit that holds across machines: each seat is a lease, so one whose holder has died comes free."""

import time
from contextlib import ExitStack, suppress
from threading import Lock

from weirkeep.core.clock import Clock
from weirkeep.store.database import Store
from weirkeep.store.leases import LeaseTakenError, hold_lease, is_held

_POLL_SECONDS = 0.2


class Seats:
    def __init__(self, store: Store, clock: Clock, name: str, count: int, wait_seconds: float) -> None:
        self.count, self.wait_seconds = count, wait_seconds
        self._store, self._clock = store, clock
        self._names = [f"{name}, seat {number}" for number in range(1, count + 1)]
        self._held, self._leases, self._lock = 0, ExitStack(), Lock()

    def hold(self, wanted: int) -> bool:
        """Waits only for the first, since two who each waited for one more would wait for ever."""
        deadline = time.monotonic() + self.wait_seconds
        with self._lock:
            while self._held < wanted:
                if self._take_one():
                    self._held += 1
                elif self._held or time.monotonic() > deadline:
                    return False
                else:
                    time.sleep(_POLL_SECONDS)
            return True

    def release(self) -> None:
        with self._lock:
            self._leases.close()
            self._held = 0

    def _take_one(self) -> bool:
        with self._store.read() as transaction:
            free = [name for name in self._names if not is_held(transaction, name, self._clock())]
        for name in free:
            with suppress(LeaseTakenError):
                self._leases.enter_context(hold_lease(self._store, self._clock, name, wait_seconds=0))
                return True
        return False
