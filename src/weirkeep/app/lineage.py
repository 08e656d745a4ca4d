"""Refresh a connection's lineage, and ask it what feeds what."""

from dataclasses import dataclass
from functools import partial

from weirkeep.app.lineage_refresh import refresh_unless_current
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage.annotations import Exposure, exposures_of, source_errors, unparsed_count
from weirkeep.catalog.lineage.finding import find_place
from weirkeep.catalog.lineage.impact import Impact, column_impact
from weirkeep.catalog.lineage.stored import table_edges
from weirkeep.catalog.lineage.summary import Summary, summarise
from weirkeep.catalog.lineage.walks import Direction, Place, Walk, walk
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.store.database import Transaction
from weirkeep.warehouse.base import Warehouse
from weirkeep.warehouse.structure import Catalog


@dataclass(frozen=True)
class Refreshed:
    summary: Summary
    parsed: int


@dataclass(frozen=True)
class Gaps:
    """Why an answer may be incomplete."""

    unparsed: int
    errors: list[str]


def connection_names(project: Project, actor: Actor, name: str | None) -> list[str]:
    """The one named, or all. Settings for a connection that does not exist would otherwise go unnoticed."""
    require(actor, Access.VIEWER, "see lineage")
    known, settings = [connection.name for connection in project.connections()], project.settings.lineage
    if not known:
        raise NotFoundError("There is no connection yet.", "Add one with `weirkeep connect NAME URL`.")
    for named in [entry.connection for entry in settings.dbt] + [entry.connection for entry in settings.sql]:
        if named is not None and named not in known:
            advice = did_you_mean(named, known, f"There are: {', '.join(known)}.")
            project.reporter.notice(f"The `lineage` settings name a connection '{named}' that does not exist. {advice}")
    return [connection.name for connection in project.connections(name)]


def refresh(project: Project, actor: Actor, name: str, *, full: bool = False) -> Refreshed:
    require(actor, Access.EDITOR, "refresh lineage")
    connection = project.connection(name)
    with project.warehouse(connection) as warehouse:
        read_catalog = partial(_whole_catalog, project, connection, warehouse)
        updates = refresh_unless_current(project, connection, warehouse, read_catalog, full=full)
    return Refreshed(summary(project, actor, name), sum(update.parsed for update in updates))


def summary(project: Project, actor: Actor, name: str) -> Summary:
    require(actor, Access.VIEWER, "see lineage")
    connection = project.connection(name)
    with project.store.read() as transaction:
        return summarise(transaction, connection)


def follow(
    project: Project, actor: Actor, name: str, table: str, column: str | None, direction: Direction, depth: int | None
) -> tuple[Walk, list[Exposure], Gaps]:
    """Downstream of a table, it also gives the exposures that show what was reached."""
    require(actor, Access.VIEWER, "see lineage")
    connection = project.connection(name)
    with project.store.read() as transaction:
        scripts = table_edges(transaction, connection)
        start = find_place(transaction, connection, scripts, table, column)
        found = walk(transaction, connection, scripts, start, direction, depth)
        shown = direction is Direction.DOWNSTREAM and found.start.column is None
        exposures = exposures_of(transaction, connection, [place.table for place in found.depths]) if shown else []
        return found, exposures, _gaps(transaction, connection)


def impact(project: Project, actor: Actor, name: str, table: str, column: str | None) -> tuple[Place, Impact, Gaps]:
    require(actor, Access.VIEWER, "see lineage")
    connection = project.connection(name)
    with project.store.read() as transaction:
        place = find_place(transaction, connection, table_edges(transaction, connection), table, column)
        if place.column is None:
            raise InvalidInputError(
                f"{place} is a table, and this needs a column.",
                f"Add the column's name, or run `weirkeep lineage downstream {name} {table}`.",
            )
        return place, column_impact(transaction, connection, place.table, place.column), _gaps(transaction, connection)


def gaps(project: Project, actor: Actor, name: str) -> Gaps:
    require(actor, Access.VIEWER, "see lineage")
    connection = project.connection(name)
    with project.store.read() as transaction:
        return _gaps(transaction, connection)


def _whole_catalog(project: Project, connection: Connection, warehouse: Warehouse) -> Catalog:
    # The probes take longer to load than an unchanged lineage takes to check.
    from weirkeep.app.catalog_reading import watched_names, whole_catalog

    return whole_catalog(project, warehouse, watched_names(project, connection))


def _gaps(transaction: Transaction, connection: Connection) -> Gaps:
    return Gaps(unparsed_count(transaction, connection), source_errors(transaction, connection))
