"""The `warehouse_tables` code location: every enrolled table and every connector, with its checks."""

from itertools import starmap

import dagster as dg
from dagster.components.definitions import lazy_repository

from assets.connectors import connector_checks, connector_specs
from assets.table_groups import group_checks, group_spec
from assets.tables import table_checks, table_specs
from platform_defs.mapped_checks import with_mapped_checks
from resources.project import ProjectResource
from resources.webserver import serves_only_the_daemon
from weirkeep.app.inventory import table_groups, watched_tables
from weirkeep.core.actors import DAGSTER


def build_definitions(project: ProjectResource) -> dg.Definitions:
    """Of Weirkeep's own assets."""
    return _read(project)[0]


def build_repository(project: ProjectResource) -> dg.RepositoryDefinition:
    own, mapped = _read(project)
    # Only the UI needs these, and a daemon that knew of them would fail the team's backfills.
    return with_mapped_checks(own, [] if serves_only_the_daemon() else mapped)


def _read(project: ProjectResource) -> tuple[dg.Definitions, list[dg.AssetChecksDefinition]]:
    with project.open() as opened:
        tables, connectors = watched_tables(opened, DAGSTER), connector_specs(opened)
        groups = table_groups(opened, DAGSTER)
    own = dg.Definitions(
        assets=[*table_specs(tables), *map(group_spec, groups), *connectors],
        asset_checks=[*table_checks(tables), *starmap(group_checks, enumerate(groups)), *connector_checks(connectors)],
        resources={"project": project, "io_manager": dg.mem_io_manager},
        executor=dg.in_process_executor,
    )
    return own, table_checks(tables, mapped=True)


@lazy_repository
def defs() -> dg.RepositoryDefinition:
    return build_repository(ProjectResource())
