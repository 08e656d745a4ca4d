"""Limits by the second, the hour and the day. They are kept in the state, so they hold across processes."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from weirkeep.connectors.definition.connection import RateLimit
from weirkeep.connectors.errors import CallError, Fault
from weirkeep.core import limits
from weirkeep.core.clock import Clock
from weirkeep.core.wording import counted, duration
from weirkeep.store.database import Store, Transaction
from weirkeep.store.tables.connectors import connector_usage as table


@dataclass(frozen=True)
class Pacer:
    store: Store
    clock: Clock
    connector: str
    limit: RateLimit
    # An agent's own limits, which hold as well.
    narrower: "Pacer | None" = None

    @property
    def _is_limited(self) -> bool:
        return bool(self.limit.requests_per_second or self.limit.hourly_limit or self.limit.daily_limit)

    def take_turn(self) -> float:
        """Books one request, and gives the seconds until it may be sent."""
        return max(self.narrower.take_turn(), self._own_turn()) if self.narrower else self._own_turn()

    def _own_turn(self) -> float:
        if not self._is_limited:
            return 0
        today, rate = self.clock().date().isoformat(), self.limit.requests_per_second
        with self.store.write() as transaction:
            row = _row_of(transaction, self.connector, today)
            used, now = row.requests if row.day == today else 0, time.time()
            if self.limit.daily_limit and used >= self.limit.daily_limit:
                cause = f"Its daily limit of {counted(self.limit.daily_limit, 'request')} is used up."
                raise CallError(Fault.DAILY_LIMIT, cause, "Wait until midnight UTC, or raise rate_limit.daily_limit.")
            turn = self._within_the_hour(transaction, max(now, row.next_at), today)
            if turn - now > limits.RATE_WAIT_SECONDS:
                cause = f"Its rate limit allows no request for {duration((turn - now) / 60)}."
                raise CallError(Fault.THROTTLED, cause, "Try again then.")
            booked = {"next_at": turn + (1 / rate if rate else 0), "day": today, "requests": used + 1}
            transaction.execute(table.update().filter_by(connector=self.connector).values(booked))
        return turn - time.time()

    def _within_the_hour(self, transaction: Transaction, earliest: float, today: str) -> float:
        """A tenth of the limit may go at once and the rest is spread out, so that no 60 minutes hold more."""
        if not (limit := self.limit.hourly_limit):
            return earliest
        # A row of its own, under a name that no connector can have, holds the time at which the burst is whole again.
        name, burst = f"{self.connector} hourly", limit // 10
        gap, rested_at = 3600 / (limit - burst + 1), float(_row_of(transaction, name, today).next_at)
        turn = max(earliest, rested_at - (burst - 1) * gap)
        transaction.execute(table.update().filter_by(connector=name).values(next_at=max(turn, rested_at) + gap))
        return turn

    def hold_back(self, seconds: float) -> None:
        """Makes other calls wait too, when the source has asked for that."""
        if self._is_limited:
            until = time.time() + min(seconds, limits.RATE_WAIT_SECONDS)
            later = table.update().where(table.c.connector == self.connector, table.c.next_at < until)
            with self.store.write() as transaction:
                transaction.execute(later.values(next_at=until))


def _row_of(transaction: Transaction, name: str, today: str) -> Row[Any]:
    if row := transaction.execute(table.select().filter_by(connector=name)).first():
        return row
    first = table.insert().values(connector=name, next_at=0, day=today, requests=0)
    return transaction.execute(first.returning(table)).one()
