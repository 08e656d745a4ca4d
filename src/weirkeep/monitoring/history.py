"""Stored history: for each monitor and metric, one row a day."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import sqlalchemy as sa

from weirkeep.core.batching import batched
from weirkeep.monitoring.days import HourlyCounts
from weirkeep.store.database import Transaction
from weirkeep.store.statements import upsert
from weirkeep.store.tables import metric_history

# Its value is the day's rows, and its detail their 24 hourly counts.
LOADS = "loads"
DAYS_LEARNED_FROM = 120
COLUMN_DAYS_KEPT = 180
_IDS_PER_STATEMENT = 500


class Point(NamedTuple):
    day: date
    value: float | None
    detail: Any = None


def save_points(transaction: Transaction, points: Mapping[tuple[int, str], Sequence[Point]]) -> None:
    """By monitor id and metric. A day that is stored already is replaced."""
    rows = [
        {"monitor_id": monitor_id, "metric": metric, "day": day, "value": value, "detail": detail}
        for (monitor_id, metric), own in points.items()
        for day, value, detail in own
    ]
    upsert(transaction, metric_history, rows)


def load_points(
    transaction: Transaction, monitor_ids: Sequence[int], first: date, last: date, metric: str | None = None
) -> dict[tuple[int, str], list[Point]]:
    """By monitor id and metric, oldest first."""
    points = defaultdict(list)
    for ids in batched(monitor_ids, _IDS_PER_STATEMENT):
        query = (
            metric_history.select()
            .where(metric_history.c.monitor_id.in_(ids))
            .where(metric_history.c.metric == metric if metric else metric_history.c.metric != LOADS)
            .where(metric_history.c.day.between(first, last))
            .order_by(*metric_history.primary_key)
        )
        for monitor_id, name, day, value, detail in transaction.execute(query).all():
            points[monitor_id, name].append(Point(day, value, detail))
    return dict(points)


def save_loads(transaction: Transaction, loads: Mapping[int, HourlyCounts], *, moving: Collection[int]) -> None:
    """Where timestamps move, an hour keeps its highest count: the only trace left that a load ran then."""
    points = {}
    for monitor_id, counts in loads.items():
        days = {date.fromisoformat(day): hours for day, hours in counts.items()}
        if days and monitor_id in moving:
            stored = load_points(transaction, [monitor_id], min(days), max(days), LOADS).get((monitor_id, LOADS), [])
            days |= {old.day: list(map(max, old.detail, days[old.day])) for old in stored if old.day in days}
        points[monitor_id, LOADS] = [Point(day, sum(hours), hours) for day, hours in days.items()]
    save_points(transaction, points)


def forget_days(transaction: Transaction, monitor_id: int, spans: Sequence[tuple[str, date, date]]) -> None:
    """Each span is a metric, a first day and a last."""
    if spans:
        statement = metric_history.delete().where(
            metric_history.c.monitor_id == monitor_id,
            metric_history.c.metric == sa.bindparam("name"),
            metric_history.c.day.between(sa.bindparam("first"), sa.bindparam("last")),
        )
        transaction.execute(statement, [{"name": name, "first": first, "last": last} for name, first, last in spans])


def forget_history(transaction: Transaction, monitor_ids: Sequence[int]) -> None:
    if monitor_ids:
        statement = metric_history.delete().where(metric_history.c.monitor_id == sa.bindparam("monitor"))
        transaction.execute(statement, [{"monitor": monitor_id} for monitor_id in monitor_ids])
