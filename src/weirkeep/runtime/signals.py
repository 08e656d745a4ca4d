"""Stored signals. A batch is what one run of probes saw; a scope is what they were run for, such as a connection."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from weirkeep.core.paging import Page, Window
from weirkeep.core.records import Severity, Signal
from weirkeep.core.refs import Ref
from weirkeep.store.database import Transaction
from weirkeep.store.statements import insert, rows_within
from weirkeep.store.tables import signals

# The batch of what people and other systems have posted.
POSTED = "posted"


def store_signals(transaction: Transaction, scope: Ref, batch_id: str, batch: Sequence[Signal]) -> None:
    shared = {"scope": str(scope), "batch_id": batch_id}
    rows = [{**vars(signal), **shared, "source": str(signal.source)} for signal in batch]
    insert(transaction, signals, rows)


def has_signal(transaction: Transaction, batch_id: str, signal: Signal) -> bool:
    return transaction.scalar(sa.select(signals.c.position).filter_by(batch_id=batch_id, id=signal.id)) is not None


def load_batch(transaction: Transaction, batch_id: str, since: datetime | None = None) -> list[Signal]:
    query = signals.select().where(signals.c.batch_id == batch_id).order_by(signals.c.position)
    rows = transaction.execute(query.where(signals.c.occurred_at >= since) if since else query)
    return [_signal(row) for row in rows]


def load_scope(transaction: Transaction, scope: Ref) -> list[Signal]:
    query = signals.select().filter_by(scope=str(scope)).order_by(signals.c.position)
    return [_signal(row) for row in transaction.execute(query)]


def trim_batch(transaction: Transaction, batch_id: str, keeping: int) -> None:
    """Forgets all but its newest."""
    positions = sa.select(signals.c.position).filter_by(batch_id=batch_id).order_by(signals.c.position.desc())
    if last := transaction.scalar(positions.offset(keeping).limit(1)):
        transaction.execute(signals.delete().where(signals.c.batch_id == batch_id, signals.c.position <= last))


def search_signals(transaction: Transaction, window: Window, about: Ref | None, kind: str) -> Page[Signal]:
    """The newest first. `about` is their source or their scope."""
    query = signals.select().order_by(signals.c.position.desc())
    query = query.where((signals.c.source == str(about)) | (signals.c.scope == str(about))) if about else query
    query = query.where(signals.c.type.startswith(kind, autoescape=True)) if kind else query
    rows, total = rows_within(transaction, query, window)
    return Page([_signal(row) for row in rows], total)


def forget_signals(transaction: Transaction, scope: Ref) -> None:
    transaction.execute(signals.delete().filter_by(scope=str(scope)))


def forget_other_sources(transaction: Transaction, scope: Ref, kind: str, kept: Collection[Ref]) -> None:
    of_the_kind = signals.delete().filter_by(scope=str(scope), type=kind)
    transaction.execute(of_the_kind.where(signals.c.source.not_in([str(source) for source in kept])))


def _signal(row: sa.Row[Any]) -> Signal:
    severity = row.severity and Severity(row.severity)
    return Signal(row.type, Ref.parse(row.source), row.occurred_at, row.payload, row.actor, severity, row.trust, row.id)
