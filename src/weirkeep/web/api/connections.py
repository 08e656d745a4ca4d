"""Connections, discovery and enrolment."""

from typing import Literal

from pydantic import Field
from typing_extensions import TypedDict

from weirkeep.app import catalog_reading, connections, discovery, enrolment
from weirkeep.app.apart import apart
from weirkeep.app.documents.connections import (
    ConnectionJson,
    ListedConnectionJson,
    ReachableJson,
    connection_json,
    listed_connection_json,
    reachable_json,
)
from weirkeep.app.documents.parts import TableJson, table_json
from weirkeep.catalog.patterns import Scope
from weirkeep.core.errors import about_field
from weirkeep.core.sections import Minutes
from weirkeep.discovery.report import DiscoveryReport, TableDelta, TableSelectionItem
from weirkeep.web.api.callers import Administrator, ConnectionInPath, Editor, Viewer
from weirkeep.web.api.routing import Body, Paging, api_router

router = api_router("Connections")


class _ConnectionFields(Body):
    password_env: str | None = Field(None, description="Read the password from this variable of the server's.")
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    timezone: str | None = None
    scan_minutes: Minutes | None = None


class NewConnection(_ConnectionFields):
    name: str
    url: str
    use_model: bool = True


class ConnectionChange(_ConnectionFields):
    url: str | None = None


class DiscoveryOptions(Body):
    use_model: bool = True


class DiscoveryConfirm(Body):
    table_selections: list[TableSelectionItem] = Field(min_length=1)


class TablePatterns(Body):
    tables: list[str] = Field(min_length=1, description="SCHEMA.TABLE; * and ? are wildcards.")


class EnrolledJson(TypedDict):
    enrolled: list[TableJson]
    warnings: list[str]


class DismissedJson(TypedDict):
    dismissed: list[TableJson]


class RemovedJson(TypedDict):
    removed: str


def enrolled_json(done: enrolment.Enrolment) -> EnrolledJson:
    return {"enrolled": [table_json(monitor.name) for monitor in done.monitors], "warnings": done.warnings}


@router.get("/connections")
def list_connections(caller: Viewer, paging: Paging, engine: str | None = None) -> list[ListedConnectionJson]:
    found = [pair for pair in connections.list_connections(*caller) if engine in (None, pair[0].engine)]
    return paging.of(found, lambda pair: listed_connection_json(*pair))


@router.post("/connections")
def connect(caller: Administrator, new: NewConnection) -> DiscoveryReport:
    """Adds a warehouse if it answers, and proposes what to watch."""
    address, scope = connections.address_of(new.url, new.password_env), Scope(new.include, new.exclude)
    return connections.connect(
        *caller, new.name, address, scope, timezone=new.timezone, scan_minutes=new.scan_minutes, use_model=new.use_model
    )


@router.get("/connections/{id}")
def get_connection(caller: Viewer, connection: ConnectionInPath) -> ListedConnectionJson:
    return listed_connection_json(connection, len(catalog_reading.watched_names(caller.project, connection)))


@router.patch("/connections/{id}")
def edit_connection(caller: Administrator, connection: ConnectionInPath, change: ConnectionChange) -> ConnectionJson:
    """Changes the fields that are given. A new URL is tried first."""
    address = connections.changed_address(caller.project, connection, change.url, change.password_env)
    changes = {name: value for name, value in change.given.items() if name not in ("url", "password_env")}
    return connection_json(connections.edit_connection(*caller, connection.name, address, changes))


@router.delete("/connections/{id}")
def remove_connection(caller: Administrator, connection: ConnectionInPath) -> RemovedJson:
    """Forgets it with its monitors and their history. The warehouse is not touched."""
    connections.remove_connection(*caller, connection.name)
    return {"removed": connection.name}


@router.post("/connections/{id}/test")
def test_connection(caller: Editor, connection: ConnectionInPath) -> ReachableJson:
    return reachable_json(connections.try_connection(*caller, connection.name))


@router.get("/connections/{id}/discover")
def last_discovery(caller: Viewer, connection: ConnectionInPath) -> DiscoveryReport:
    """The stored report, without asking the warehouse."""
    return discovery.stored_report(*caller, connection.name)


@router.post("/connections/{id}/discover")
def discover(caller: Editor, connection: ConnectionInPath, options: DiscoveryOptions | None = None) -> DiscoveryReport:
    """Says what each table is and what should be watched. Enrols nothing."""
    return apart(discovery.discover, *caller, connection.name, use_model=not options or options.use_model)


@router.post("/connections/{id}/discover/confirm")
def confirm(caller: Editor, connection: ConnectionInPath, chosen: DiscoveryConfirm) -> EnrolledJson:
    """Enrols all of the tables, or none. Repeating it changes nothing."""
    return enrolled_json(enrolment.confirm(*caller, connection.name, chosen.table_selections))


@router.get("/connections/{id}/deltas")
def deltas(
    caller: Viewer, connection: ConnectionInPath, paging: Paging, action: Literal["new", "dropped"] | None = None
) -> list[TableDelta]:
    """The new and dropped tables of the last discovery, less those answered for since."""
    found = discovery.stored_deltas(*caller, connection.name)
    return paging.of([delta for delta in found if action in (None, delta.action)], lambda delta: delta)


@router.post("/connections/{id}/deltas")
def rediscover(caller: Editor, connection: ConnectionInPath) -> list[TableDelta]:
    """Looks again for new and dropped tables, without a model."""
    return apart(discovery.rediscover, *caller, connection.name)


@router.post("/connections/{id}/dismiss")
def dismiss(caller: Editor, connection: ConnectionInPath, chosen: TablePatterns) -> DismissedJson:
    """Declines new tables, so that they are no longer deltas."""
    with about_field("tables"):
        return {"dismissed": list(map(table_json, discovery.dismiss(*caller, connection.name, chosen.tables)))}
