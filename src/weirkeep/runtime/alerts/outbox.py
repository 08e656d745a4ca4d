"""Puts alerts into the outbox, once for each destination that is to hear of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from weirkeep.catalog.patterns import fits, matches
from weirkeep.core.alert_settings import Destination
from weirkeep.core.records import Json, Severity, new_id
from weirkeep.core.refs import TableName
from weirkeep.runtime.alerts.content import bounded_body, bounded_incident, bounded_title
from weirkeep.runtime.alerts.messages import OPENED, RESOLVED, UPDATED, State
from weirkeep.store.database import Transaction
from weirkeep.store.statements import insert
from weirkeep.store.tables import alert_audiences, alert_outbox


@dataclass(frozen=True)
class Alert:
    event: Literal["incident.opened", "incident.updated", "incident.resolved"]
    # The same from an opening to its recovery, and new at a reopening.
    thread: str
    severity: Severity
    connection: str
    tables: Sequence[TableName]
    owners: Sequence[str]
    title: str
    body: str
    incident: Json


def enqueue(
    transaction: Transaction, destinations: Sequence[Destination], alerts: Sequence[Alert], now: datetime
) -> None:
    """In the transaction that changed the incidents, so that there is never one without the other."""
    for alert in alerts:
        if events := _events_by_destination(transaction, destinations, alert):
            _add(transaction, events, alert.thread, _content(alert), now)


def enqueue_notice(
    transaction: Transaction, destinations: Sequence[Destination], event: str, notice: Json, now: datetime
) -> None:
    """For what is no incident, and is said once. `notice` has an `id`, a `title`, a `message` and a `url`."""
    events = {each.key: event for each in destinations if each.takes_notifications}
    texts = {"title": notice["title"], "body": notice["message"]}
    content = {"severity": Severity.LOW, "connection": "playbooks", **texts, "incident": notice}
    _add(transaction, events, str(notice["id"]), {**content, "about": "notification"}, now)


def _add(transaction: Transaction, events: dict[str, str], thread: str, content: Json, now: datetime) -> None:
    shared = {"thread": thread, "content": content, "created_at": now, "due_at": now}
    rows = [{**shared, "message_id": new_id("msg"), "destination": key, "event": each} for key, each in events.items()]
    insert(transaction, alert_outbox, [{**row, "state": State.WAITING, "attempts": 0} for row in rows])


def is_routed(destination: Destination, alert: Alert) -> bool:
    """Every condition that the destination sets must hold, each by any one of its patterns."""
    tables, connections, owners = destination.tables, destination.connections, destination.owners
    return (
        alert.severity.rank >= destination.min_severity.rank
        and (not connections or any(fits(pattern, alert.connection) for pattern in connections))
        and (not owners or any(fits(pattern, owner) for pattern in owners for owner in alert.owners))
        and (not tables or any(matches(pattern, table) for pattern in tables for table in alert.tables))
    )


def _events_by_destination(
    transaction: Transaction, destinations: Sequence[Destination], alert: Alert
) -> dict[str, str]:
    """Whoever was told follows the incident to its end, whatever the routing says by then."""
    told = [row.destination for row in transaction.execute(alert_audiences.select().filter_by(thread=alert.thread))]
    if alert.event == RESOLVED:
        transaction.execute(alert_audiences.delete().filter_by(thread=alert.thread))
        return dict.fromkeys(told, RESOLVED)
    new = {each.key: OPENED for each in destinations if each.key not in told and is_routed(each, alert)}
    insert(transaction, alert_audiences, [{"thread": alert.thread, "destination": key} for key in new])
    return dict.fromkeys(told, UPDATED) | new


def _content(alert: Alert) -> Json:
    return {
        "severity": alert.severity,
        "connection": alert.connection,
        "title": bounded_title(alert.title),
        "body": bounded_body(alert.body),
        "incident": bounded_incident(alert.incident),
    }
