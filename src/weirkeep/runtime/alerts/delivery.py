"""Works through each destination's queue in order, and through the destinations side by side."""

import time
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from weirkeep.core.alert_settings import Destination
from weirkeep.core.clock import Clock
from weirkeep.core.errors import ConflictError
from weirkeep.runtime.alerts.channels import send
from weirkeep.runtime.alerts.failures import Failure, Trouble
from weirkeep.runtime.alerts.messages import Message, count_waiting, first_waiting
from weirkeep.runtime.alerts.outcomes import Recorder
from weirkeep.store.database import Store
from weirkeep.store.leases import Lease, hold_lease

# Enough for a holder that has just seen its queue empty to let go. One that is still busy will send ours too.
LEASE_WAIT_SECONDS = 1.0


@dataclass
class Tally:
    destination: str
    delivered: int = 0
    given_up: int = 0
    waiting: int = 0
    problem: str | None = None


@dataclass(frozen=True)
class Courier:
    store: Store
    clock: Clock
    environ: Mapping[str, str]
    destinations: Sequence[Destination]
    actor: str
    # Whether to try a message whose back-off has not run out.
    at_once: bool
    # After this long, no further message is begun.
    seconds: float

    def deliver(self, keys: Collection[str]) -> list[Tally]:
        with ThreadPoolExecutor(len(keys)) as pool:
            return list(pool.map(self._deliver_to, keys))

    def _deliver_to(self, key: str) -> Tally:
        tally = Tally(key)
        # A conflict means that another process has the queue, or has taken it over.
        with suppress(ConflictError), hold_lease(self.store, self.clock, f"alerts {key}", LEASE_WAIT_SECONDS) as lease:
            deadline = time.monotonic() + self.seconds
            while (message := self._next(lease, key)) and self._attempt(lease, message, tally):
                if time.monotonic() >= deadline:
                    break
        with self.store.read() as transaction:
            tally.waiting = count_waiting(transaction, key)
        return tally

    def _next(self, lease: Lease, key: str) -> Message | None:
        with self.store.read() as transaction:
            lease.check(transaction)
            message = first_waiting(transaction, key)
        return message if message and (self.at_once or message.due_at <= self.clock()) else None

    def _attempt(self, lease: Lease, message: Message, tally: Tally) -> bool:
        """Returns whether the queue has moved on."""
        failure = self._send(message)
        with lease.write() as transaction:
            recorder = Recorder(transaction, self.actor, self.clock())
            tally.problem = failure.reason if failure else tally.problem
            if failure is None or failure.reached_the_rest:
                recorder.delivered(message, failure.reason if failure else None)
                tally.delivered += 1
                return True
            if failure.is_final(message, recorder.now):
                tally.given_up += recorder.given_up(message, failure)
                return True
            recorder.postponed(message, failure)
            return False

    def _send(self, message: Message) -> Failure | None:
        for destination in self.destinations:
            if destination.key == message.destination:
                return send(destination, message.notification, self.environ, self.clock())
        return Failure("It is no longer in the settings.", Trouble.REMOVED)
