"""Which of a team's own Dagster assets each watched table is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from weirkeep.app.backfilled_assets import spared_keys
from weirkeep.app.grain import Grain, coarse_grains
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage.annotations import declared_asset_keys
from weirkeep.catalog.patterns import named_by
from weirkeep.core.dagster_keys import can_hold_checks, key_path, slug
from weirkeep.core.dagster_settings import PLACEHOLDER, AssetKeyRule, DagsterSettings
from weirkeep.core.refs import Ref, RefKind, TableName
from weirkeep.core.wording import listed
from weirkeep.monitoring.stored import change_monitors, monitored_names

Source = Literal["asset_keys", "dbt"]
SPARED_FIX = (
    "To see them there, let the webserver and the daemon each start Weirkeep's code locations, "
    "as `dagster dev --use-legacy-code-server-behavior` does. Or set dagster.spare_backfills to false."
)


@dataclass(frozen=True)
class MappedAsset:
    key: tuple[str, ...]
    source: Source
    # Keeps the checks' names apart from the team's own, and from those of other tables on the same asset.
    check_prefix: str


@dataclass(frozen=True)
class KeyMapping:
    """A table that is not in `mapped` is an asset of Weirkeep's own. A column stands for its table."""

    mapped: Mapping[Ref, MappedAsset] = field(default_factory=dict)
    # What in the settings or in dbt's keys came to nothing.
    problems: Sequence[str] = ()
    # By connection, where Weirkeep's own assets each stand for many tables.
    grains: Mapping[str, Grain] = field(default_factory=dict)
    # The keys that are not used, since checks on them would make the team's backfills fail.
    spared: Sequence[str] = ()

    def why_spared(self) -> str:
        return (
            f"Checks are kept off {listed([*self.spared])}, since they would make Dagster fail a backfill. "
            "They are on assets of Weirkeep's instead."
        )

    def asset_of(self, ref: Ref) -> MappedAsset | None:
        return self.mapped.get(Ref(RefKind.TABLE, ref.path[:3])) if self.mapped else None

    def group_of(self, ref: Ref) -> Ref | None:
        """What stands for it, if it has no asset to itself."""
        grain = None if ref.kind is RefKind.CONNECTOR else self.grains.get(ref.path[0])
        return grain.group_of(ref) if grain and not self.asset_of(ref) else None

    def key(self, ref: Ref) -> list[str]:
        return list(asset.key) if (asset := self.asset_of(ref)) else key_path(self.group_of(ref) or ref)

    def check_name(self, ref: Ref, check: str) -> str:
        return (asset.check_prefix if (asset := self.asset_of(ref)) else "") + slug(check)


def key_mapping(project: Project) -> KeyMapping:
    """Nothing is mapped unless the project runs in a team's own Dagster."""
    if not (settings := project.settings.dagster).url:
        return KeyMapping(grains=coarse_grains(project))
    keys: dict[Ref, tuple[tuple[str, ...], Source]] = {}
    unused, problems = dict(enumerate(settings.asset_keys)), []
    to_spare, spared = spared_keys(project) if settings.spare_backfills else set(), set[str]()
    for connection in project.connections():
        with project.store.read() as transaction:
            watched, from_dbt = monitored_names(transaction, connection), declared_asset_keys(transaction, connection)
        for name, key, rule in _wanted(settings, connection, watched, from_dbt):
            unused.pop(rule, None)
            if "/".join(key) in to_spare:
                spared.add("/".join(key))
            elif key and can_hold_checks(key):
                keys[Ref.table(connection.name, name)] = tuple(key), "dbt" if rule < 0 else "asset_keys"
            elif key:
                problems.append(f"Dagster can hold no check on the key '{'/'.join(key)}', which is that of {name}.")
    problems += [f"dagster.asset_keys[{number}] applies to no watched table." for number in unused]
    sharing = Counter(key for key, _ in keys.values())
    mapped = {ref: MappedAsset(key, source, _prefix(ref, sharing[key])) for ref, (key, source) in sorted(keys.items())}
    return KeyMapping(mapped, problems, coarse_grains(project), sorted(spared))


def make_due(project: Project, monitor_ids: Iterable[int]) -> None:
    """Takes no lease. If a scan that is under way undoes it, the next look at the assets finds them due again."""
    if changes := {monitor_id: {"due_now": True} for monitor_id in monitor_ids}:
        with project.store.write() as transaction:
            change_monitors(transaction, changes)


def _wanted(
    settings: DagsterSettings,
    connection: Connection,
    watched: set[TableName],
    from_dbt: Mapping[TableName, Sequence[str]],
) -> Iterator[tuple[TableName, Sequence[str], int]]:
    """With the number of the first rule that applies, or -1 for dbt's key."""
    left = set(watched)
    for number, rule in enumerate(settings.asset_keys):
        if rule.connection in (None, connection.name):
            named = left.intersection(name for pattern in rule.tables for name in named_by(pattern, watched))
            for name in sorted(named & from_dbt.keys() if "{dbt}" in (rule.key or "") else named):
                left.remove(name)
                yield name, _filled(rule, connection, name, from_dbt.get(name, ())), number
    if settings.dbt_keys:
        yield from ((name, from_dbt[name], -1) for name in sorted(left & from_dbt.keys()))


def _filled(rule: AssetKeyRule, connection: Connection, name: TableName, dbt_key: Sequence[str]) -> list[str]:
    if rule.key is None:
        return []
    values = {"connection": connection.name, "schema": name.schema, "table": name.table, "dbt": "/".join(dbt_key)}
    return PLACEHOLDER.sub(
        lambda found: values[found[1]].lower() if rule.lowercase else values[found[1]], rule.key
    ).split("/")


def _prefix(table: Ref, tables_on_the_asset: int) -> str:
    return "weirkeep_" if tables_on_the_asset == 1 else f"weirkeep_{slug('.'.join(table.path))}_"
