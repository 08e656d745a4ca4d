"""What one asset in Dagster stands for. Dagster holds every asset in memory, and stores an event for each check."""

from collections.abc import Mapping
from enum import StrEnum

from weirkeep.app.project import Project
from weirkeep.core.refs import Ref, TableName
from weirkeep.monitoring.stored import count_by_connection

_ALL_SCHEMAS, _ALL_TABLES = "all_schemas", "all_tables"


class Grain(StrEnum):
    SCHEMA = "schema"
    CONNECTION = "connection"

    def group_of(self, ref: Ref) -> Ref:
        """Shaped like a table's, so that its key cannot be that of a connector or of the pipeline's own assets."""
        schema = ref.table_name.schema if self is Grain.SCHEMA else _ALL_SCHEMAS
        return Ref.table(ref.path[0], TableName(schema, _ALL_TABLES))


def coarse_grains(project: Project) -> dict[str, Grain]:
    """By connection, for those that do not have an asset for each table."""
    with project.store.read() as transaction:
        return fitting_grains(count_by_connection(transaction), project.settings.dagster.most_table_assets)


def fitting_grains(counts: Mapping[str, tuple[int, int]], most: int) -> dict[str, Grain]:
    """`counts` are of tables and of schemas. The one with most assets gives way first, so small ones stay whole."""
    assets, grains = {name: tables for name, (tables, _) in sorted(counts.items())}, dict[str, Grain]()
    while sum(assets.values()) > most and assets[name := max(assets, key=assets.__getitem__)] > 1:
        grains[name] = Grain.CONNECTION if name in grains else Grain.SCHEMA
        assets[name] = counts[name][1] if grains[name] is Grain.SCHEMA else 1
    return grains
