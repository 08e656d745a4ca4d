"""Reads a warehouse's catalog, and the part of it that a connection has in view. Nothing is stored."""

from collections.abc import Collection

from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.patterns import Scope
from weirkeep.core.refs import TableName
from weirkeep.monitoring.probes.survey import refuse_blank_catalog
from weirkeep.monitoring.stored import monitored_names
from weirkeep.warehouse.base import Warehouse
from weirkeep.warehouse.structure import Catalog


def read_catalog(project: Project, warehouse: Warehouse, scope: Scope, watched: Collection[TableName]) -> Catalog:
    return in_view(whole_catalog(project, warehouse, watched), scope, watched)


def whole_catalog(project: Project, warehouse: Warehouse, watched: Collection[TableName]) -> Catalog:
    with project.reporter.progress("Reading the catalog"):
        everything = warehouse.catalog()
    refuse_blank_catalog(everything, watched)
    return everything


def in_view(everything: Catalog, scope: Scope, watched: Collection[TableName]) -> Catalog:
    """A watched table stays in view whatever the scope says, or it would seem to have been dropped."""
    return {name: table for name, table in everything.items() if name in watched or name in scope}


def watched_names(project: Project, connection: Connection) -> set[TableName]:
    with project.store.read() as transaction:
        return monitored_names(transaction, connection)
