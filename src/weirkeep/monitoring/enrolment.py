"""Changes to monitors that invalidate what they have learned."""

from collections.abc import Mapping, Sequence
from typing import Any

from weirkeep.monitoring.history import forget_history
from weirkeep.monitoring.memory import Memory
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.stored import change_monitors
from weirkeep.store.database import Transaction


def apply_changes(transaction: Transaction, changes: Sequence[tuple[Monitor, Mapping[str, Any]]]) -> list[Monitor]:
    """Sets fields of monitors, and makes those that really changed due for a scan. Returns them as they were."""
    real = [
        (monitor, differing)
        for monitor, fields in changes
        if (differing := {name: value for name, value in fields.items() if getattr(monitor, name) != value})
    ]
    change_monitors(transaction, {monitor.id: {**fields, "due_now": True} for monitor, fields in real})
    forget_times(transaction, [monitor for monitor, fields in real if fields.keys() & {"timestamp_column", "timezone"}])
    return [monitor for monitor, _ in real]


def forget_times(transaction: Transaction, monitors: Sequence[Monitor]) -> None:
    """History that was counted by another column, or in another zone, is not this table's any more."""
    forget_history(transaction, [monitor.id for monitor in monitors])
    fresh = {"learned": None, "column_norms": None, "backfilled_at": None, "due_now": True}
    kept = {
        m.id: Memory(had_rows=m.memory.had_rows, backfilled_rows=m.memory.backfilled_rows, totals=m.memory.totals)
        for m in monitors
    }
    change_monitors(transaction, {monitor: {**fresh, "memory": memory.to_json()} for monitor, memory in kept.items()})
