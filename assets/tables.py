"""Every enrolled table as an external asset, with an asset check for each sentinel."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import dagster as dg

from assets.keys import check_key, table_key
from assets.markdown import escaped
from assets.publication import by_check, check_result, has_verdict
from resources.project import ProjectResource
from weirkeep.app import scanning
from weirkeep.app.asset_keys import KeyMapping
from weirkeep.app.inventory import WatchedTable
from weirkeep.core.actors import DAGSTER
from weirkeep.core.dagster_keys import slug
from weirkeep.core.hashing import hash_of
from weirkeep.core.refs import Ref
from weirkeep.core.wording import duration

# Dagster's cost for one definition grows faster than its checks do.
_CHECKS_PER_DEFINITION = 100
_KINDS = {"postgresql": "postgres"}
# Dagster refuses to load an owner that is neither an e-mail address nor a team.
_OWNER = re.compile(r"team:\w+|\w[\w.%+-]*@[A-Za-z0-9.-]+\.[A-Za-z]{2,7}", re.ASCII)
_DESCRIPTIONS = {
    "schema": "The columns, their types and their nullability match the baseline.",
    "freshness": "The newest row is within the SLA, or within the table's learned cadence.",
    "volume": "The table is not empty, and its last complete period is normal for it.",
    "null_rate": "Each column's share of NULLs is normal for it.",
    "zero_rate": "Each numeric column's share of zeros is normal for it.",
    "categories": "No column has a new value, or has lost a usual one.",
    "mean": "Each numeric column's mean is normal for it.",
    "min_max": "Each numeric column's least and greatest values are normal for it.",
    "distinct_count": "Each column has as many different values as is normal for it.",
    "duplicate_keys": "The key has no more duplicates than is normal for it.",
    "orphaned_keys": "Foreign keys have no more orphans than is normal for them.",
}


@dataclass(frozen=True)
class _Check:
    table: Ref
    spec: dg.AssetCheckSpec


def table_specs(tables: Sequence[WatchedTable]) -> list[dg.AssetSpec]:
    """None for a table that is a team's own asset, since a second definition could hide theirs."""
    mapping = _mapping(tables)
    return [_spec(mapping, table) for table in tables if not table.asset]


def engine_kind(engine: str) -> str:
    return _KINDS.get(engine, slug(engine))


def check_description(name: str) -> str:
    return _DESCRIPTIONS.get(name, "A rule in weirkeep.yaml.")


def _mapping(tables: Sequence[WatchedTable]) -> KeyMapping:
    return KeyMapping({table.monitor.ref: table.asset for table in tables if table.asset})


def _spec(mapping: KeyMapping, table: WatchedTable) -> dg.AssetSpec:
    monitor = table.monitor
    columns = [
        dg.TableColumn(name, kind, table.column_comments.get(name), dg.TableColumnConstraints(nullable=nullable))
        for name, kind, nullable in monitor.baseline_columns
    ]
    about = f"{monitor.name} is a {monitor.role.replace('unknown', 'watched')} {table.kind} of {monitor.connection}."
    return dg.AssetSpec(
        table_key(mapping, monitor.ref),
        deps=dict.fromkeys(
            table_key(mapping, Ref.table(monitor.connection, name)) for name in table.lineage.parents
        ).keys(),
        owners=[owner for owner in table.lineage.owners if _OWNER.fullmatch(owner)],
        description=escaped(f"{table.comment or ''} {about}"),
        group_name=slug(f"{slug(monitor.connection)}_{monitor.name.schema}"),
        kinds={engine_kind(table.engine)},
        tags={"weirkeep/role": monitor.role},
        metadata={
            **({"console": dg.MetadataValue.url(table.page)} if table.page else {}),
            "dagster/table_name": str(monitor.name),
            "dagster/column_schema": dg.TableSchema(columns),
            **_column_lineage(mapping, table),
            "timestamp_column": monitor.timestamp_column or "none",
            "sla": duration(monitor.sla_minutes) if monitor.sla_minutes else "auto",
        },
    )


def table_checks(tables: Sequence[WatchedTable], *, mapped: bool = False) -> list[dg.AssetChecksDefinition]:
    """Those on Weirkeep's own assets, or else those on a team's."""
    mapping, chosen = _mapping(tables), [table for table in tables if bool(table.asset) is mapped]
    return [_definition(mapping, number, chunk, mapped) for number, chunk in enumerate(_chunks(mapping, chosen))]


def fingerprint(tables: Sequence[WatchedTable]) -> str:
    """Changes whenever the definitions would."""
    shown = [
        (t.monitor.ref, t.monitor.role, t.monitor.baseline, t.monitor.timestamp_column, t.monitor.sla_minutes)
        for t in tables
    ]
    described = [(t.engine, t.kind, t.comment, t.column_comments, t.checks, t.lineage, t.page, t.asset) for t in tables]
    return hash_of((shown, described), 16)


def _column_lineage(mapping: KeyMapping, table: WatchedTable) -> dict[str, dg.TableColumnLineage]:
    connection = table.monitor.connection
    deps = {
        column: [dg.TableColumnDep(table_key(mapping, Ref.table(connection, name)), read) for name, read in own]
        for column, own in table.lineage.column_parents.items()
    }
    return {"dagster/column_lineage": dg.TableColumnLineage(deps)} if deps else {}


def _chunks(mapping: KeyMapping, tables: Sequence[WatchedTable]) -> Iterator[list[_Check]]:
    chunk: dict[str, _Check] = {}
    for table in tables:
        for name in table.checks:
            key = check_key(mapping, table.monitor.ref, name)
            spec = dg.AssetCheckSpec(key.name, asset=key.asset_key, description=check_description(name))
            # Dagster joins key and name with underscores, so different checks can get the same output.
            if len(chunk) == _CHECKS_PER_DEFINITION or spec.get_python_identifier() in chunk:
                yield list(chunk.values())
                chunk = {}
            chunk[spec.get_python_identifier()] = _Check(table.monitor.ref, spec)
    if chunk:
        yield list(chunk.values())


def _definition(mapping: KeyMapping, number: int, checks: list[_Check], mapped: bool) -> dg.AssetChecksDefinition:
    name = f"scan_{'mapped_' if mapped else ''}tables_{number}"

    @dg.multi_asset_check(name=name, specs=[check.spec for check in checks], can_subset=True)
    def scan_tables(context: dg.AssetCheckExecutionContext, project: ProjectResource) -> Iterator[dg.AssetCheckResult]:
        """Scans the tables whose checks were selected."""
        selected = context.selected_asset_check_keys
        refs = {check.table for check in checks if check.spec.key in selected}
        with project.open() as opened:
            for connection in {ref.path[0] for ref in refs}:
                names = [str(ref.table_name) for ref in refs if ref.path[0] == connection]
                for key, alike in by_check(mapping, scanning.scan(opened, DAGSTER, connection, names)).items():
                    if key in selected and has_verdict(alike[0]):
                        yield dg.AssetCheckResult(asset_key=key.asset_key, check_name=key.name, **check_result(alike))

    return _only_together(scan_tables) if mapped else scan_tables


def _only_together(checks: dg.AssetChecksDefinition) -> dg.AssetChecksDefinition:
    """The UI would send a single check to the team's location. Results stay optional, since some have no verdict."""
    whole: dg.AssetChecksDefinition = dg.AssetChecksDefinition.create(
        keys_by_input_name=checks.node_keys_by_input_name,
        node_def=checks.op,
        check_specs_by_output_name=checks.check_specs_by_output_name,
        can_subset=False,
    )
    return whole
