"""Connections as JSON."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

if TYPE_CHECKING:
    from weirkeep.app.connections import Reachable
    from weirkeep.catalog.connections import Connection


class ConnectionJson(TypedDict):
    id: int
    name: str
    engine: str
    url: str
    include: Sequence[str]
    exclude: Sequence[str]
    timezone: str | None
    scan_minutes: int | None


class ListedConnectionJson(ConnectionJson):
    watched_tables: int


def connection_json(connection: "Connection") -> ConnectionJson:
    return {
        "id": connection.id,
        "name": connection.name,
        "engine": connection.engine,
        "url": connection.url,
        "include": connection.scope.include,
        "exclude": connection.scope.exclude,
        "timezone": connection.timezone,
        "scan_minutes": connection.scan_minutes,
    }


def listed_connection_json(connection: "Connection", watched: int) -> ListedConnectionJson:
    return {**connection_json(connection), "watched_tables": watched}


class ReachableJson(TypedDict):
    name: str
    reachable: bool
    tables: int
    timezone: str


def reachable_json(reached: "Reachable") -> ReachableJson:
    return {"name": reached.connection.name, "reachable": True, "tables": reached.tables, "timezone": reached.timezone}
