"""What people have said about alarms: that one was expected, or that it is the new normal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from weirkeep.catalog.connections import Connection
from weirkeep.monitoring.detector import Mark
from weirkeep.store.database import Transaction
from weirkeep.store.statements import upsert
from weirkeep.store.tables import marks, monitors


@dataclass(frozen=True)
class StoredMark:
    """`metric`, `period` and `value` are those in the details of the finding that was marked."""

    metric: str
    # Wall seconds.
    period: float
    kind: Mark
    value: float | None
    marked_at: datetime
    marked_by: str

    @property
    def remark(self) -> str:
        return f"It was marked as {'expected' if self.kind is Mark.EXPECTED else 'the new normal'}."


def marks_on(metric: str, given: Sequence[StoredMark]) -> dict[float, Mark]:
    """In the form that the detector takes."""
    return {mark.period: mark.kind for mark in given if mark.metric == metric}


def mark_at(metric: str, period: float, given: Sequence[StoredMark]) -> StoredMark | None:
    return next((mark for mark in given if (mark.metric, mark.period) == (metric, period)), None)


def save_marks(transaction: Transaction, monitor_id: int, given: Sequence[StoredMark]) -> None:
    upsert(transaction, marks, [{**vars(mark), "monitor_id": monitor_id, "kind": mark.kind.value} for mark in given])


def load_marks(transaction: Transaction, connection: Connection) -> Mapping[int, list[StoredMark]]:
    """By monitor id, in the order of their periods."""
    query = marks.select().join(monitors).where(monitors.c.connection_id == connection.id).order_by(marks.c.period)
    found = defaultdict(list)
    for row in transaction.execute(query):
        found[row.monitor_id].append(
            StoredMark(row.metric, row.period, Mark(row.kind), row.value, row.marked_at, row.marked_by)
        )
    return found


def forget_marks(transaction: Transaction, monitor_id: int) -> int:
    return transaction.execute(marks.delete().where(marks.c.monitor_id == monitor_id)).rowcount
