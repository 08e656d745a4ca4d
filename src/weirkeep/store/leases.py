"""Fenced, expiring leases. One process at a time does a piece of work, and one that stalled cannot write afterwards."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from weirkeep.core.background import repeating
from weirkeep.core.clock import Clock
from weirkeep.core.errors import ConflictError, WeirkeepError
from weirkeep.store.database import Store, Transaction
from weirkeep.store.interruptions import InterruptionError
from weirkeep.store.statements import dialect_insert
from weirkeep.store.tables import leases

LIFETIME = timedelta(seconds=60)
_POLL_SECONDS = 0.1


class LeaseLostError(InterruptionError, ConflictError):
    """Another process has taken over."""


class LeaseTakenError(ConflictError):
    """Another process held it for as long as this one would wait."""


@dataclass(frozen=True)
class Lease:
    store: Store
    clock: Clock
    name: str
    fence: int

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """A transaction that commits only while this lease is ours. It also renews the lease."""
        with self.store.write() as transaction:
            if not self._update(transaction, expires_at=self.clock() + LIFETIME):
                raise self._lost()
            yield transaction

    def check(self, transaction: Transaction) -> None:
        """Before an effect outside the store, which no fence can stop."""
        if not transaction.execute(leases.select().where(self._is_ours)).first():
            raise self._lost()

    def release(self) -> None:
        with self.store.write() as transaction:
            self._update(transaction, holder=None)

    def _update(self, transaction: Transaction, **values: object) -> bool:
        return transaction.execute(leases.update().where(self._is_ours).values(**values)).rowcount == 1

    @property
    def _is_ours(self) -> sa.ColumnElement[bool]:
        return (leases.c.name == self.name) & (leases.c.fence == self.fence) & leases.c.holder.is_not(None)

    def _lost(self) -> LeaseLostError:
        cause = f"This process stalled, and another took over its work on {self.name}; its result was discarded."
        return LeaseLostError(cause, "Run it again.")


def is_held(transaction: Transaction, name: str, now: datetime) -> bool:
    row = transaction.execute(leases.select().where(leases.c.name == name)).first()
    return bool(row and row.holder and row.expires_at > now and not _has_died(row.holder))


def revoke(transaction: Transaction, name: str) -> None:
    """Whoever holds it can write no more."""
    transaction.execute(leases.update().where(leases.c.name == name).values(holder=None))


def is_held_here(transaction: Transaction, name: str) -> bool:
    holder = transaction.scalar(sa.select(leases.c.holder).where(leases.c.name == name))
    return bool(holder and holder.rpartition(" ")[0] == _machine())


def try_lease(store: Store, clock: Clock, name: str) -> Lease | None:
    with store.write() as transaction:
        now = clock()
        first = dialect_insert(transaction, leases).values(name=name, fence=0, expires_at=now)
        transaction.execute(first.on_conflict_do_nothing())
        row = transaction.execute(leases.select().where(leases.c.name == name)).one()
        if row.holder and row.expires_at > now and not _has_died(row.holder):
            return None
        taken = {"fence": row.fence + 1, "holder": f"{_machine()} {os.getpid()}", "expires_at": now + LIFETIME}
        transaction.execute(leases.update().where(leases.c.name == name).values(taken))
        return Lease(store, clock, name, row.fence + 1)


@contextmanager
def hold_lease(
    store: Store, clock: Clock, name: str, wait_seconds: float, on_wait: Callable[[], None] = lambda: None
) -> Iterator[Lease]:
    """Waits for the lease, and renews it for as long as the block runs."""
    deadline = time.monotonic() + wait_seconds
    if not (lease := try_lease(store, clock, name)):
        on_wait()
    while lease is None:
        if time.monotonic() > deadline:
            raise LeaseTakenError(
                f"Another process has been working on {name} for all of the {wait_seconds:g} s that this one waited.",
                "Try again later, or raise scan.wait_seconds.",
            )
        time.sleep(_POLL_SECONDS)
        lease = try_lease(store, clock, name)
    try:
        with repeating(LIFETIME.total_seconds() / 4, partial(_renew, lease)):
            yield lease
    finally:
        # If the store is gone, the lease expires by itself, and the error that matters is the block's.
        with suppress(WeirkeepError):
            lease.release()


def _renew(lease: Lease) -> None:
    with lease.write():
        pass


def _machine() -> str:
    """Containers can share a host name, but then not their process ids."""
    try:
        return f"{socket.gethostname()}/{Path('/proc/self/ns/pid').stat().st_ino}"
    except OSError:
        return socket.gethostname()


def _has_died(holder: str) -> bool:
    """Spares the next scan the wait for a killed holder's lease to expire."""
    machine, _, process = holder.rpartition(" ")
    if machine != _machine() or os.name != "posix":
        return False
    try:
        os.kill(int(process), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
