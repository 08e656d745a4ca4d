"""What a dbt project says about its tables beyond their SQL, and what the lineage is known to lack."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage import stored
from weirkeep.core.records import Json
from weirkeep.core.refs import TableName
from weirkeep.store.database import Transaction


@dataclass(frozen=True)
class Exposure:
    """A dashboard, application or the like that shows the warehouse's data."""

    name: str
    kind: str
    owner: str | None
    url: str | None


@dataclass
class Annotations:
    sla_minutes: dict[TableName, int] = field(default_factory=dict)
    owners: dict[TableName, list[str]] = field(default_factory=dict)
    exposures: list[tuple[Exposure, list[TableName]]] = field(default_factory=list)
    asset_keys: dict[TableName, list[str]] = field(default_factory=dict)

    def to_json(self) -> Json:
        return {
            "sla_minutes": list(self.sla_minutes.items()),
            "owners": list(self.owners.items()),
            "exposures": [(vars(exposure), tables) for exposure, tables in self.exposures],
            "asset_keys": list(self.asset_keys.items()),
        }


def declared_slas(transaction: Transaction, connection: Connection) -> Mapping[TableName, int]:
    """dbt's source freshness, in minutes."""
    return _by_table(transaction, connection, "sla_minutes")


def declared_owners(transaction: Transaction, connection: Connection) -> Mapping[TableName, Sequence[str]]:
    return _by_table(transaction, connection, "owners")


def declared_asset_keys(transaction: Transaction, connection: Connection) -> Mapping[TableName, Sequence[str]]:
    """What dagster-dbt calls each table."""
    return _by_table(transaction, connection, "asset_keys")


def exposures_of(transaction: Transaction, connection: Connection, tables: Collection[TableName]) -> list[Exposure]:
    """Those that read one of the tables directly."""
    wanted = set(tables)
    found = (exposure for exposure, read in all_exposures(transaction, connection) if not wanted.isdisjoint(read))
    return sorted(dict.fromkeys(found), key=lambda exposure: exposure.name)


def all_exposures(transaction: Transaction, connection: Connection) -> Iterator[tuple[Exposure, list[TableName]]]:
    for declared in stored.annotations(transaction, connection):
        for exposure, tables in declared["exposures"]:
            yield Exposure(**exposure), [TableName(*name) for name in tables]


def unparsed_count(transaction: Transaction, connection: Connection) -> int:
    """How many statements are missing from the lineage."""
    return len(stored.problems(transaction, connection))


def source_errors(transaction: Transaction, connection: Connection) -> list[str]:
    """Why sources could not be read last time. Their lineage is as it was before."""
    return [state.error for state in stored.source_states(transaction, connection).values() if state.error]


def _by_table(transaction: Transaction, connection: Connection, subject: str) -> dict[TableName, Any]:
    every = stored.annotations(transaction, connection)
    return {TableName(*name): value for declared in every for name, value in declared.get(subject, ())}
