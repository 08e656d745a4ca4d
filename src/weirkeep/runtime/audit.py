"""The append-only record of who did what, and on which evidence. An incident's timeline is its part of this log."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from weirkeep.core.paging import Page, Window
from weirkeep.core.records import Json
from weirkeep.core.refs import Ref
from weirkeep.store.database import Transaction
from weirkeep.store.statements import insert, rows_within
from weirkeep.store.tables import audit_log


@dataclass(frozen=True)
class Entry:
    at: datetime
    actor: str
    # Such as "incident.opened" or "model.called".
    action: str
    subject: Ref
    message: str
    evidence: Sequence[str] = ()
    details: Json = field(default_factory=dict)


def record(transaction: Transaction, *entries: Entry) -> None:
    """In the transaction of the deed itself, so that there is never one without the other."""
    insert(transaction, audit_log, [{**vars(entry), "subject": str(entry.subject)} for entry in entries])


def read_log(
    transaction: Transaction, *, subject: Ref | None = None, action: str = "", limit: int | None = None
) -> list[Entry]:
    """The latest entries, oldest first. `action` is a prefix."""
    return [_entry(row) for row in reversed(transaction.execute(_newest(subject, action).limit(limit)).all())]


def search_log(
    transaction: Transaction, window: Window, subject: Ref | None, action: str, actor: str, text: str
) -> Page[Entry]:
    """The newest first."""
    query = _newest(subject, action)
    query = query.filter_by(actor=actor) if actor else query
    query = query.where(audit_log.c.message.icontains(text, autoescape=True)) if text else query
    rows, total = rows_within(transaction, query, window)
    return Page([_entry(row) for row in rows], total)


def latest_position(transaction: Transaction) -> int:
    return transaction.scalar(sa.select(sa.func.max(audit_log.c.id))) or 0


def entries_after(transaction: Transaction, position: int, limit: int) -> list[tuple[int, Entry]]:
    """Writers take turns, so no entry can still appear behind one that has been read."""
    query = audit_log.select().where(audit_log.c.id > position).order_by(audit_log.c.id).limit(limit)
    return [(row.id, _entry(row)) for row in transaction.execute(query)]


def _newest(subject: Ref | None, action: str) -> sa.Select[Any]:
    query = audit_log.select().order_by(audit_log.c.id.desc())
    query = query.where(audit_log.c.action.startswith(action, autoescape=True)) if action else query
    return query.filter_by(subject=str(subject)) if subject else query


def _entry(row: sa.Row[Any]) -> Entry:
    return Entry(row.at, row.actor, row.action, Ref.parse(row.subject), row.message, row.evidence, row.details)
