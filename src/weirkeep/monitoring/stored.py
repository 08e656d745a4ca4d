"""Reads and writes the monitors in the state."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa

from weirkeep.catalog.connections import Connection
from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.core.refs import TableName
from weirkeep.monitoring.memory import Memory
from weirkeep.monitoring.monitor import Monitor, VolumeBasis, Watermark
from weirkeep.store.database import Transaction
from weirkeep.store.statements import count_rows, insert, update_by_id
from weirkeep.store.tables import connections, monitors

_MOST_NAMED_IN_SQL = 500
_STATE = ("memory", "learned", "column_norms")
_WITHOUT_STATE = [sa.null().label(column.name) if column.name in _STATE else column for column in monitors.c]


def load_monitors(
    transaction: Transaction,
    connection: Connection,
    *,
    with_state: bool = True,
    only: Collection[TableName] | None = None,
) -> list[Monitor]:
    """In the order of their names. Without state they have no memory and nothing learned, and load far faster."""
    rows = _watched_rows(transaction, connection, monitors.c if with_state else _WITHOUT_STATE, only)
    return sorted((_monitor(connection.name, row) for row in rows), key=lambda monitor: monitor.name)


def one_of_each(transaction: Transaction, connection: Connection, *alike_in: str) -> list[Monitor]:
    """One monitor, without state, for all that have the same values in these columns. Most are alike."""
    # As text, since PostgreSQL cannot compare JSON.
    values = [sa.cast(each, sa.Text) if each is monitors.c.checks else each for each in monitors.c[alike_in]]
    first = sa.select(sa.func.min(monitors.c.id)).where(_watched_in(connection)).group_by(*values)
    query = sa.select(*_WITHOUT_STATE).where(monitors.c.id.in_(first.correlate(None))).order_by(monitors.c.id)
    return [_monitor(connection.name, row) for row in transaction.execute(query)]


def awaiting_history(transaction: Transaction, connection: Connection) -> list[Monitor]:
    """Without state."""
    waiting = monitors.c.timestamp_column.is_not(None), monitors.c.backfilled_at.is_(None)
    query = sa.select(*_WITHOUT_STATE).where(_watched_in(connection), *waiting).order_by(monitors.c.id)
    return [_monitor(connection.name, row) for row in transaction.execute(query)]


def count_by_connection(transaction: Transaction) -> dict[str, tuple[int, int]]:
    """The watched tables, and the schemas that they are in."""
    query = sa.select(connections.c.name, sa.func.count(), sa.func.count(monitors.c.schema_name.distinct()))
    query = query.join_from(monitors, connections).where(monitors.c.retired_at.is_(None)).group_by(connections.c.name)
    return {name: (tables, schemas) for name, tables, schemas in transaction.execute(query)}


def has_monitors(transaction: Transaction, connection: Connection) -> bool:
    return bool(transaction.scalar(sa.select(sa.exists().where(_watched_in(connection)))))


def count_monitors(transaction: Transaction) -> int:
    return count_rows(transaction, sa.select(monitors.c.id).filter_by(retired_at=None))


def add_monitors(transaction: Transaction, connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        retired = monitors.delete().filter_by(connection_id=connection.id).where(monitors.c.retired_at.is_not(None))
        namesake = retired.filter_by(schema_name=sa.bindparam("schema"), table_name=sa.bindparam("table"))
        transaction.execute(namesake, [{"schema": row["schema_name"], "table": row["table_name"]} for row in rows])
    insert(transaction, monitors, [{"connection_id": connection.id, **row} for row in rows])


def note_scanned(transaction: Transaction, times: Mapping[int, datetime]) -> None:
    """By monitor id. A scan gives all the same time, so a few statements do."""
    for moment in set(times.values()):
        ids = [monitor_id for monitor_id, own in times.items() if own == moment]
        for some in batched(ids, IDS_AT_ONCE):
            transaction.execute(monitors.update().where(monitors.c.id.in_(some)).values(scanned_at=moment))


def change_monitors(transaction: Transaction, changes: Mapping[int, Mapping[str, Any]]) -> None:
    by_columns: dict[tuple[str, ...], dict[int, Mapping[str, Any]]] = {}
    for monitor_id, values in changes.items():
        if values:
            by_columns.setdefault(tuple(values), {})[monitor_id] = values
    for alike in by_columns.values():
        update_by_id(transaction, monitors, alike)


def delete_monitors(transaction: Transaction, doomed: Sequence[Monitor]) -> None:
    if doomed:
        statement = monitors.delete().where(monitors.c.id == sa.bindparam("monitor"))
        transaction.execute(statement, [{"monitor": monitor.id} for monitor in doomed])


def monitor_of(transaction: Transaction, connection: Connection, name: TableName) -> Monitor | None:
    query = monitors.select().filter_by(schema_name=name.schema, table_name=name.table).where(_watched_in(connection))
    return next((_monitor(connection.name, row) for row in transaction.execute(query).all()), None)


def is_retired(transaction: Transaction, monitor_id: int) -> bool:
    return transaction.scalar(sa.select(monitors.c.retired_at).filter_by(id=monitor_id)) is not None


def watermarks(
    transaction: Transaction, connection: Connection, only: Collection[TableName] | None = None
) -> list[Watermark]:
    """Far cheaper than the monitors themselves."""
    # Read as text, so that what many tables have in common is parsed once.
    shared = [sa.cast(column, sa.Text) for column in monitors.c["checks", "scanned_at", "enrolled_at"]]
    columns = [*monitors.c["schema_name", "table_name", "scan_minutes", "role"], *shared]
    rows = _watched_rows(transaction, connection, columns, only)
    return [
        Watermark(TableName(schema, table), _checks(checks), minutes, scanned and _utc(scanned), _utc(enrolled), role)
        for schema, table, minutes, role, checks, scanned, enrolled in rows
    ]


def monitored_names(
    transaction: Transaction, connection: Connection, only: Collection[TableName] | None = None
) -> set[TableName]:
    rows = _watched_rows(transaction, connection, monitors.c["schema_name", "table_name"], only)
    return set(map(TableName._make, rows))


def _watched_rows(
    transaction: Transaction, connection: Connection, columns: Iterable[Any], only: Collection[TableName] | None
) -> Sequence[Any]:
    query = sa.select(*columns).where(_watched_in(connection))
    if only is not None and len(only) <= _MOST_NAMED_IN_SQL:
        query = query.where(monitors.c.schema_name.in_({name.schema for name in only}))
        query = query.where(monitors.c.table_name.in_({name.table for name in only}))
    rows = transaction.execute(query).all()
    return rows if only is None else [row for row in rows if (row.schema_name, row.table_name) in only]


def _watched_in(connection: Connection) -> sa.ColumnElement[bool]:
    """A retired monitor keeps its history, in case that is taken back."""
    return (monitors.c.connection_id == connection.id) & monitors.c.retired_at.is_(None)


@cache
def _checks(stored: str) -> tuple[str, ...]:
    return tuple(json.loads(stored))


@lru_cache(maxsize=256)
def _utc(stored: str) -> datetime:
    return datetime.fromisoformat(stored).replace(tzinfo=UTC)


def _monitor(connection: str, row: sa.Row[Any]) -> Monitor:
    return Monitor(
        id=row.id,
        connection=connection,
        name=TableName(row.schema_name, row.table_name),
        role=row.role,
        checks=tuple(row.checks),
        sla_minutes=row.sla_minutes,
        suggested_sla_minutes=row.suggested_sla_minutes,
        timestamp_column=row.timestamp_column,
        timestamp_pinned=row.timestamp_pinned,
        timezone=row.timezone,
        scan_minutes=row.scan_minutes,
        volume_basis=row.volume_basis and VolumeBasis(row.volume_basis),
        baseline=row.baseline,
        enrolled_at=row.enrolled_at,
        batch_id=row.batch_id,
        scanned_at=row.scanned_at,
        due_now=row.due_now,
        backfilled_at=row.backfilled_at,
        memory=Memory.from_json(row.memory),
        learned=row.learned,
        column_norms=row.column_norms,
    )
