"""Add, test, change and remove warehouse connections."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from weirkeep.app import catalog_reading, discovery, lineage_refresh
from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.project import Project
from weirkeep.app.response.closing import close_response
from weirkeep.catalog import connections as stored
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.patterns import Scope
from weirkeep.catalog.snapshot import save_catalog
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, WeirkeepError, about_field
from weirkeep.core.zones import zone_named
from weirkeep.discovery.proposals import as_report, save_report
from weirkeep.discovery.report import DiscoveryReport
from weirkeep.monitoring.enrolment import forget_times
from weirkeep.monitoring.stored import load_monitors, monitored_names
from weirkeep.runtime.findings import forget_findings
from weirkeep.runtime.signals import forget_signals
from weirkeep.warehouse.address import Address


@dataclass(frozen=True)
class Reachable:
    connection: Connection
    tables: int
    timezone: str


def address_of(url: str, password_env: str | None = None, password: str | None = None) -> Address:
    with about_field("url"):
        address = Address.parse(url)
        return _with_variable(address.with_password(password) if password else address, password_env)


def changed_address(
    project: Project, connection: Connection, url: str | None, password_env: str | None
) -> Address | None:
    """None if neither is given."""
    if url:
        return address_of(url, password_env)
    return _with_variable(connection.address(project.vault), password_env) if password_env else None


def connect(
    project: Project,
    actor: Actor,
    name: str,
    address: Address,
    scope: Scope,
    *,
    timezone: str | None = None,
    scan_minutes: int | None = None,
    use_model: bool = True,
) -> DiscoveryReport:
    """Stores nothing unless the warehouse answers. Repeating it with the same arguments only discovers again."""
    require(actor, Access.ADMINISTRATOR, "add a connection")
    stored.check_name(name)
    _check_zone(timezone)
    if same := next((known for known in project.connections() if known.name == name), None):
        given = (address, scope, timezone, scan_minutes)
        if (same.address(project.vault), same.scope, same.timezone, same.scan_minutes) != given:
            raise stored.name_in_use(name)
        return discovery.discover(project, actor, name, use_model=use_model)

    with about_field("url", WeirkeepError), project.warehouse(address) as warehouse:
        everything = catalog_reading.whole_catalog(project, warehouse, ())
        catalog = catalog_reading.in_view(everything, scope, ())
        lineage = lineage_refresh.first_lineage(project, name, warehouse, everything)
        graph = partial(lineage_refresh.graph_of, lineage)
        classification = discovery.classify(project, name, warehouse, catalog, timezone, graph, use_model=use_model)
    now = project.clock()
    columns = {"include": scope.include, "exclude": scope.exclude, "timezone": timezone, "scan_minutes": scan_minutes}
    with project.store.write() as transaction:
        made = {
            **columns,
            **stored.address_columns(address, project.vault),
            "created_at": now,
            "created_by": actor.name,
        }
        connection = stored.add_connection(transaction, name, made)
        project.audit(transaction, actor, "connection.added", connection.ref, f"Connected {connection.url}.")
        report = as_report(connection, classification, now)
        save_catalog(transaction, connection, catalog, now)
        save_report(transaction, report, shown=True)
        lineage_refresh.save_lineage(project, transaction, connection, lineage)
    return report


def list_connections(project: Project, actor: Actor) -> list[tuple[Connection, int]]:
    """Each with the number of tables that it watches."""
    require(actor, Access.VIEWER, "list connections")
    with project.store.read() as transaction:
        return [
            (connection, len(monitored_names(transaction, connection)))
            for connection in stored.all_connections(transaction)
        ]


def try_connection(project: Project, actor: Actor, name: str) -> Reachable:
    require(actor, Access.EDITOR, "test a connection")
    connection = project.connection(name)
    with project.warehouse(connection) as warehouse:
        tables = sum(table in connection.scope for table in warehouse.catalog())
        return Reachable(connection, tables, connection.timezone or str(warehouse.timezone()))


def edit_connection(
    project: Project, actor: Actor, name: str, address: Address | None, changes: Mapping[str, Any]
) -> Connection:
    """`changes` may hold `include`, `exclude`, `timezone` and `scan_minutes`. A new address must answer."""
    require(actor, Access.ADMINISTRATOR, "change a connection")
    connection, columns = project.connection(name), dict(changes)
    _check_zone(changes.get("timezone"))
    if address:
        with about_field("url", WeirkeepError), project.warehouse(address) as warehouse:
            warehouse.catalog()
    if not (columns or address):
        raise InvalidInputError("Nothing to change.", "See `weirkeep connection edit --help`.")
    with project.lease(connection) as lease, lease.write() as transaction:
        # Only now, since the key may have been rotated during the wait for a scan.
        columns |= stored.address_columns(address, project.vault) if address else {}
        if changes.get("timezone", connection.timezone) != connection.timezone:
            forget_times(transaction, [m for m in load_monitors(transaction, connection) if not m.timezone])
        project.audit(transaction, actor, "connection.changed", connection.ref, f"Changed {', '.join(columns)}.")
        return stored.change_connection(transaction, connection, columns)


def remove_connection(project: Project, actor: Actor, name: str) -> None:
    """Forgets the connection with its monitors and their history. The warehouse is not touched."""
    require(actor, Access.ADMINISTRATOR, "remove a connection")
    connection = project.connection(name)
    with project.lease(connection) as lease, lease.write() as transaction:
        close_response(project, actor, transaction, connection)
        forget_signals(transaction, connection.ref)
        forget_findings(transaction, connection.ref)
        project.audit(transaction, actor, "connection.removed", connection.ref, "Removed.")
        stored.delete_connection(transaction, connection)
    deliver_alerts(project, actor)


def _check_zone(name: str | None) -> None:
    if name:
        with about_field("timezone"):
            zone_named(name)


def _with_variable(address: Address, name: str | None) -> Address:
    with about_field("password_env"):
        return address.with_password_variable(name) if name else address
