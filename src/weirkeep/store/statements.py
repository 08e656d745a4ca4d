"""Statements that many tables need, alike in SQLite and PostgreSQL."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from weirkeep.core.paging import Window
from weirkeep.store.database import Transaction


def upsert(transaction: Transaction, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Inserts the rows, replacing those with the same primary key."""
    if not rows:
        return
    statement = dialect_insert(transaction, table)
    replaced = {name: statement.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
    transaction.execute(statement.on_conflict_do_update(index_elements=table.primary_key, set_=replaced), rows)


def dialect_insert(transaction: Transaction, table: sa.Table) -> Any:
    # Imported here because PostgreSQL's dialect takes longer to load than a small scan takes to run.
    if transaction.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def insert(transaction: Transaction, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        transaction.execute(_inserting(table), rows)


def update_by_id(transaction: Transaction, table: sa.Table, rows: Mapping[int, Mapping[str, Any]]) -> None:
    """Every row must set the same columns."""
    if rows:
        transaction.execute(_updating(table), [{"row_id": row_id, **values} for row_id, values in rows.items()])


@lru_cache(maxsize=256)
def _inserting(table: sa.Table) -> sa.Insert:
    """Building a statement takes longer than running it for one row."""
    return table.insert()


@lru_cache(maxsize=256)
def _updating(table: sa.Table) -> sa.Update:
    return table.update().where(table.c.id == sa.bindparam("row_id"))


def rows_within(transaction: Transaction, query: sa.Select[Any], window: Window) -> tuple[Sequence[sa.Row[Any]], int]:
    """And how many there are in all."""
    return transaction.execute(query.limit(window.limit).offset(window.offset)).all(), count_rows(transaction, query)


def count_rows(transaction: Transaction, query: "sa.Select[*tuple[Any, ...]]") -> int:
    return transaction.scalar(sa.select(sa.func.count()).select_from(query.order_by(None).subquery())) or 0
