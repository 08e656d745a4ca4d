"""The outbox's rows: each is one alert on its way to one destination."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

import sqlalchemy as sa

from weirkeep.core.records import Json, Severity
from weirkeep.store.database import Transaction
from weirkeep.store.tables import alert_outbox

OPENED, UPDATED, RESOLVED = "incident.opened", "incident.updated", "incident.resolved"


class State(StrEnum):
    WAITING = "waiting"
    DELIVERED = "delivered"
    GIVEN_UP = "given_up"


@dataclass(frozen=True)
class Notification:
    """What a channel sends. `id` is the same at every attempt."""

    id: str
    event: str
    thread: str
    severity: Severity
    connection: str
    title: str
    body: str
    # Or what stands in its place, with an `id`, a `title` and a `url`.
    incident: Json
    about: Literal["incident", "notification"] = "incident"


@dataclass(frozen=True)
class Message:
    id: int
    destination: str
    notification: Notification
    state: State
    created_at: datetime
    due_at: datetime
    attempts: int
    problem: str | None
    refused_since: datetime | None
    ended_at: datetime | None


def due_destinations(transaction: Transaction, now: datetime | None) -> dict[str, tuple[int, int]]:
    """The id and attempts of the first message in each queue that is due. Without `now`, every queue is."""
    columns = alert_outbox.c
    firsts = sa.select(sa.func.min(columns.id)).filter_by(state=State.WAITING).group_by(columns.destination)
    query = sa.select(columns.destination, columns.id, columns.attempts).where(columns.id.in_(firsts))
    query = query.where(columns.due_at <= now) if now else query
    return {row.destination: (row.id, row.attempts) for row in transaction.execute(query.order_by(columns.id))}


def first_waiting(transaction: Transaction, destination: str, thread: str | None = None) -> Message | None:
    query = alert_outbox.select().filter_by(state=State.WAITING, destination=destination)
    query = query.filter_by(thread=thread) if thread else query
    row = transaction.execute(query.order_by(alert_outbox.c.id).limit(1)).first()
    return _message(row) if row else None


def count_waiting(transaction: Transaction, destination: str) -> int:
    query = sa.select(sa.func.count(alert_outbox.c.id)).filter_by(state=State.WAITING, destination=destination)
    return transaction.execute(query).scalar_one()


def undelivered(transaction: Transaction) -> list[Message]:
    query = alert_outbox.select().where(alert_outbox.c.state != State.DELIVERED).order_by(alert_outbox.c.id)
    return [_message(row) for row in transaction.execute(query)]


def last_deliveries(transaction: Transaction) -> dict[str, datetime]:
    columns = alert_outbox.c
    query = sa.select(columns.destination, sa.func.max(columns.ended_at).label("at")).filter_by(state=State.DELIVERED)
    return {row.destination: row.at for row in transaction.execute(query.group_by(columns.destination))}


def change(transaction: Transaction, message: Message, **values: object) -> None:
    transaction.execute(alert_outbox.update().filter_by(id=message.id).values(values))


def _message(row: sa.Row[Any]) -> Message:
    content = {**row.content, "severity": Severity(row.content["severity"])}
    return Message(
        row.id,
        row.destination,
        Notification(row.message_id, row.event, row.thread, **content),
        State(row.state),
        row.created_at,
        row.due_at,
        row.attempts,
        row.problem,
        row.refused_since,
        row.ended_at,
    )
