"""A schema, or a whole connection, as one external asset, where there are too many tables for one each."""

from collections.abc import Iterator, Sequence

import dagster as dg

from assets.group_checks import group_findings, group_result, is_judged, note_published
from assets.markdown import escaped
from assets.tables import check_description, engine_kind
from resources.project import ProjectResource
from weirkeep.app import scanning
from weirkeep.app.asset_keys import key_mapping
from weirkeep.app.grain import Grain
from weirkeep.app.inventory import TableGroup
from weirkeep.core.actors import DAGSTER
from weirkeep.core.dagster_keys import key_path, slug
from weirkeep.core.hashing import hash_of


def group_spec(group: TableGroup) -> dg.AssetSpec:
    connection, schema, _ = group.ref.path
    where = f"{schema}, in {connection}" if group.grain is Grain.SCHEMA else connection
    why = "There are more than dagster.most_table_assets, so they share this asset. A check names those that fail it."
    return dg.AssetSpec(
        key_path(group.ref),
        description=escaped(f"The watched tables of {where}. {why}"),
        group_name=slug(connection),
        kinds={engine_kind(group.engine)},
        metadata={"console": dg.MetadataValue.url(group.page)} if group.page else {},
    )


def groups_digest(groups: Sequence[TableGroup]) -> str:
    """Empty without groups."""
    return hash_of(groups, 16) if groups else ""


def group_checks(number: int, group: TableGroup) -> dg.AssetChecksDefinition:
    specs = [
        dg.AssetCheckSpec(slug(name), asset=key_path(group.ref), description=check_description(name))
        for name in group.checks
    ]

    @dg.multi_asset_check(name=f"scan_group_{number}", specs=specs, can_subset=True)
    def scan_group(context: dg.AssetCheckExecutionContext, project: ProjectResource) -> Iterator[dg.AssetCheckResult]:
        """Scans all of its tables."""
        with project.open() as opened:
            connection, mapping = opened.connection(group.ref.path[0]), key_mapping(opened)
            with opened.lease(connection) as lease:
                scanning.scan_under_lease(
                    opened, DAGSTER, lease, connection, lambda monitor: mapping.group_of(monitor.ref) == group.ref
                )
            for key, alike in group_findings(opened, connection, mapping).items():
                if key in context.selected_asset_check_keys and is_judged(alike):
                    yield dg.AssetCheckResult(asset_key=key.asset_key, check_name=key.name, **group_result(alike))
                    note_published(context.instance, key, alike)

    return scan_group
