"""Tells an owner something. It is kept for the console, and the project's also goes through the alert outbox."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel

from weirkeep.app.links import Links
from weirkeep.app.owners import may_read
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.owners import PROJECT, person_of
from weirkeep.core.paging import Page, Window
from weirkeep.runtime.alerts.content import bounded_body, bounded_title
from weirkeep.runtime.alerts.outbox import enqueue_notice
from weirkeep.store.database import Transaction
from weirkeep.store.statements import count_rows, dialect_insert, rows_within, upsert
from weirkeep.store.tables.outputs import notification_readers, notifications


class Notice(BaseModel):
    id: str
    owner: str
    event: str
    title: str
    message: str
    link_path: str | None
    created_at: datetime
    is_new: bool


def notify(
    project: Project,
    transaction: Transaction,
    key: str,
    title: str,
    message: str,
    *,
    owner: str,
    link_path: str | None = None,
    event: str = "notification",
) -> bool:
    """False if `key` has been used. A user's own never leaves the console, since alert destinations are shared."""
    now = project.clock()
    texts = {"title": bounded_title(title), "message": bounded_body(message)}
    row = {"key": key, "owner": owner, "event": event, "link_path": link_path, "created_at": now, **texts}
    adding = dialect_insert(transaction, notifications).values(row).on_conflict_do_nothing()
    if (number := transaction.scalar(adding.returning(notifications.c.id))) is None:
        return False
    if owner == PROJECT and project.settings.alerts:
        console = Links.read(project, transaction).console
        about = {"id": f"note_{number}", **texts, "url": console and console + (link_path or "/notifications")}
        enqueue_notice(transaction, project.settings.alerts, event, about, now)
    return True


def list_notifications(project: Project, actor: Actor, window: Window) -> Page[Notice]:
    """The actor's own, and the project's if they may read its data. The newest first."""
    require(actor, Access.VIEWER, "read notifications")
    with project.store.read() as transaction:
        seen = _last_seen(transaction, actor)
        query = notifications.select().where(_for(project, actor)).order_by(notifications.c.id.desc())
        rows, total = rows_within(transaction, query, window)
    return Page([Notice(**{**row._asdict(), "id": f"note_{row.id}"}, is_new=row.id > seen) for row in rows], total)


def count_new(project: Project, transaction: Transaction, actor: Actor) -> int:
    newer = notifications.c.id > _last_seen(transaction, actor)
    return count_rows(transaction, sa.select(notifications.c.id).where(_for(project, actor), newer))


def mark_seen(project: Project, actor: Actor, up_to: int) -> None:
    """`up_to` is the number in the id of the newest one that was shown."""
    require(actor, Access.VIEWER, "read notifications")
    with project.store.write() as transaction:
        newest = transaction.scalar(sa.select(sa.func.max(notifications.c.id))) or 0
        seen = max(min(up_to, newest), _last_seen(transaction, actor))
        upsert(transaction, notification_readers, [{"reader": actor.name, "seen_id": seen}])


def _for(project: Project, actor: Actor) -> sa.ColumnElement[bool]:
    return notifications.c.owner.in_({each for each in (person_of(actor), PROJECT) if may_read(project, actor, each)})


def _last_seen(transaction: Transaction, actor: Actor) -> int:
    return transaction.scalar(sa.select(notification_readers.c.seen_id).filter_by(reader=actor.name)) or 0
