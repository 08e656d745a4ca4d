"""Follows the materializations of a team's own assets, each of which blanks the status of the checks on it.

A materialization makes its table due for a scan, whose verdicts are then published on that materialization. If the
table was scanned less than `dagster.rescan_minutes` before, the scan waits, and meanwhile the last verdicts stand in.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)

from weirkeep.app.asset_keys import KeyMapping, MappedAsset
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.core.batching import batched
from weirkeep.core.refs import Ref
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.stored import load_monitors

_KEYS_AT_ONCE = 500


@dataclass(frozen=True)
class MappedTable:
    monitor: Monitor
    asset: MappedAsset
    # The asset's latest materialization.
    target: Target | None
    rescan_after: timedelta

    @property
    def predates(self) -> bool:
        """Whether the asset was materialized after the table's last scan."""
        scanned_at = self.monitor.scanned_at
        return bool(self.target and scanned_at and scanned_at.timestamp() < self.target.timestamp)

    def needs_scan(self, now: datetime) -> bool:
        return self.predates and not self.monitor.due_now and self._has_rested(now)

    @property
    def awaits_scan(self) -> bool:
        """Its verdicts are too old to stand in."""
        return bool(
            self.target and self.predates and self._has_rested(datetime.fromtimestamp(self.target.timestamp, UTC))
        )

    @property
    def stamp(self) -> str:
        """Its checks have to be published again whenever this changes."""
        return ascii((self.asset.key, self.asset.check_prefix, self.target and self.target.storage_id, self.predates))

    def _has_rested(self, moment: datetime) -> bool:
        return bool(self.monitor.scanned_at and moment - self.monitor.scanned_at >= self.rescan_after)


def mapped_tables(
    instance: dg.DagsterInstance, project: Project, connection: Connection, mapping: KeyMapping
) -> dict[Ref, MappedTable]:
    if not (assets := {ref: asset for ref, asset in mapping.mapped.items() if ref.path[0] == connection.name}):
        return {}
    with project.store.read() as transaction:
        monitors = load_monitors(transaction, connection, with_state=False, only={ref.table_name for ref in assets})
    targets = _latest(instance, sorted({dg.AssetKey(asset.key) for asset in assets.values()}))
    rest = timedelta(minutes=project.settings.dagster.rescan_minutes)
    return {m.ref: MappedTable(m, assets[m.ref], targets.get(dg.AssetKey(assets[m.ref].key)), rest) for m in monitors}


def unshown(tables: Mapping[Ref, MappedTable], shown: str) -> tuple[set[Ref], str]:
    """The tables to publish again, those that are no longer mapped included, and what `shown` is afterwards."""
    before: dict[str, str] = json.loads(shown or "{}")
    after = {str(ref): before.get(str(ref), "") if each.awaits_scan else each.stamp for ref, each in tables.items()}
    differing = {Ref.parse(ref) for ref in {*before, *after} if before.get(ref, "") != after.get(ref, "")}
    return differing, json.dumps(after)


def _latest(instance: dg.DagsterInstance, keys: Sequence[dg.AssetKey]) -> dict[dg.AssetKey, Target]:
    return {
        record.asset_entry.asset_key: Target(storage_id=last.storage_id, run_id=last.run_id, timestamp=last.timestamp)
        for part in batched(keys, _KEYS_AT_ONCE)
        for record in instance.get_asset_records(part)
        if (last := record.asset_entry.last_materialization_record)
    }
