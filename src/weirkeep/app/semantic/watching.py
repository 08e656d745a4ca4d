"""The semantic layer's share of a scan. Every scan imports this, so a project without entries loads nothing more."""

import os
from collections.abc import Collection

from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.snapshot import catalog_stamp, load_catalog, save_catalog
from weirkeep.core.records import Finding, Severity, Status
from weirkeep.core.refs import Ref, RefKind, TableName
from weirkeep.monitoring.response.problems import BROKEN_MEASURE, MEASURE
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.semantic.folder import FOLDER, folder_stamp
from weirkeep.warehouse.structure import Catalog


def has_entries(project: Project) -> bool:
    return os.path.lexists(project.root / FOLDER)


def entries_stamp(project: Project) -> tuple[str, ...]:
    """Changes with any file of entries and any stored catalog. Empty if there are no such files."""
    files = folder_stamp(project.root / FOLDER)
    return (*files, *map(catalog_stamp, project.connections())) if files else ()


def follow_schema(project: Project, connection: Connection, seen: Catalog, watched: Collection[TableName]) -> None:
    """Keeps the catalog that entries are held against as new as the last scan, and not only the last discovery."""
    if not has_entries(project):
        return
    from weirkeep.app.catalog_reading import in_view

    catalog = in_view(seen, connection.scope, watched)
    with project.store.read() as transaction:
        if load_catalog(transaction, connection) == catalog:
            return
    with project.store.write() as transaction:
        save_catalog(transaction, connection, catalog, project.clock())


def judge_measures(project: Project, connection: Connection) -> list[Finding]:
    """A finding for each measure that needs a table or a column which the stored catalog lacks."""
    if not has_entries(project):
        return []
    from weirkeep.app.semantic.layer import open_layer

    layer, now = open_layer(project), project.clock()
    return [
        Finding(
            Ref.measure(table, name),
            MEASURE,
            BROKEN_MEASURE,
            Status.FAIL,
            f"The measure {name} cannot be answered. {layer.blocked[name]}",
            now,
            Severity.HIGH,
            {"measure": name, "table_is_gone": table.table_name not in layer.sources[connection.name].catalog},
        )
        for name, table in layer.stranded.items()
        if table.path[0] == connection.name
    ]


def name_measures(project: Project, scope: Ref, incidents: Collection[Incident]) -> None:
    """Tells each incident which measures rest on its tables, or on any that are built from them."""
    by_table: dict[TableName, set[Ref]] = {}
    if incidents and scope.kind is RefKind.CONNECTION and has_entries(project):
        from weirkeep.app.semantic.layer import open_layer
        from weirkeep.semantic.impact import measures_by_table

        by_table = measures_by_table(open_layer(project), scope.path[0])
    for incident in incidents:
        nodes = {incident.root, *incident.affected, *(member.node for member in incident.active)}
        found = (ref for node in nodes if node.kind is RefKind.TABLE for ref in by_table.get(node.table_name, ()))
        incident.measures = list({ref.path[-1]: ref for ref in sorted(found, key=_name_first)}.values())


def _name_first(measure: Ref) -> tuple[str, ...]:
    return measure.path[::-1]
