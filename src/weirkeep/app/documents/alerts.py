"""Alert destinations and the outbox as JSON. No address is part of either."""

from collections.abc import Mapping, Sequence

from typing_extensions import TypedDict

from weirkeep.app.alerts import Overview
from weirkeep.app.documents.parts import any_time_json, time_json
from weirkeep.core.records import Severity


class DestinationJson(TypedDict):
    name: str
    kind: str
    signed: bool
    min_severity: Severity
    tables: Sequence[str]
    connections: Sequence[str]
    owners: Sequence[str]
    last_delivered_at: str | None


class MessageJson(TypedDict):
    id: str
    destination: str
    state: str
    event: str
    incident_id: str
    title: str
    created_at: str
    attempts: int
    next_attempt_at: str | None
    problem: str | None


class AlertsJson(TypedDict):
    destinations: list[DestinationJson]
    alerts: list[MessageJson]


def alerts_json(found: Overview) -> AlertsJson:
    return {
        "destinations": [
            {
                "name": destination.key,
                "kind": destination.kind,
                "signed": destination.secret_env is not None,
                "min_severity": destination.min_severity,
                "tables": destination.tables,
                "connections": destination.connections,
                "owners": destination.owners,
                "last_delivered_at": any_time_json(found.last_deliveries.get(destination.key)),
            }
            for destination in found.destinations
        ],
        "alerts": [
            {
                "id": message.notification.id,
                "destination": message.destination,
                "state": message.state,
                "event": message.notification.event,
                "incident_id": message.notification.incident["id"],
                "title": message.notification.title,
                "created_at": time_json(message.created_at),
                "attempts": message.attempts,
                "next_attempt_at": None if message.ended_at else time_json(message.due_at),
                "problem": message.problem,
            }
            for message in found.undelivered
        ],
    }


class TrialJson(TypedDict):
    destination: str
    ok: bool
    problem: str | None


def trials_json(problems: Mapping[str, str | None]) -> list[TrialJson]:
    return [{"destination": key, "ok": not why, "problem": why} for key, why in problems.items()]
