"""A few connections, opened as they are needed and shared between threads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Condition
from typing import Any

from weirkeep.store.seats import Seats
from weirkeep.warehouse.errors import QueryError, UnreachableError


class Pool:
    def __init__(self, open_connection: Callable[[], Any], size: int) -> None:
        self._open = open_connection
        self._size = size
        self._idle: list[Any] = []
        self._busy = 0
        self._refusal: UnreachableError | None = None
        self._changed = Condition()
        # With these, each connection takes one until the pool is closed.
        self.seats: Seats | None = None

    @contextmanager
    def connection(self) -> Iterator[Any]:
        connection, reusable = self._take(), False
        try:
            yield connection
            reusable = True
        except QueryError:
            reusable = True
            raise
        finally:
            self._give_back(connection if reusable else None)
            if not reusable:
                _close(connection)

    def close(self) -> None:
        while self._idle:
            _close(self._idle.pop())
        if self.seats:
            self.seats.release()

    def _take(self) -> Any:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._idle or self._busy < self._size)
                if self._refusal:
                    raise self._refusal
                self._busy += 1
                if self._idle:
                    return self._idle.pop()
                wanted = self._busy
            try:
                self._be_seated(wanted)
                return self._open()
            except UnreachableError as refusal:
                self._shrink(refusal)
            except BaseException:
                self._give_back(None)
                raise

    def _be_seated(self, wanted: int) -> None:
        if self.seats and not self.seats.hold(wanted):
            raise UnreachableError(
                f"All {self.seats.count} connections to the warehouse stayed in use for {self.seats.wait_seconds:g} s.",
                "Try again, or raise workers.warehouse_connections.",
            )

    def _shrink(self, refusal: UnreachableError) -> None:
        """A role may be allowed fewer connections than we want. With none at all, each table need not find that out."""
        with self._changed:
            self._busy -= 1
            self._size = max(1, self._busy + len(self._idle))
            if not self._busy and not self._idle:
                self._refusal = refusal
            self._changed.notify_all()

    def _give_back(self, connection: Any) -> None:
        with self._changed:
            self._busy -= 1
            if connection is not None:
                self._idle.append(connection)
            self._changed.notify_all()


def _close(connection: Any) -> None:
    # Drivers raise all sorts when the connection is already dead.
    with suppress(Exception):
        connection.close()
