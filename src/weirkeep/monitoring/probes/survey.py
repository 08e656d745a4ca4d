"""What the probes of one scan or backfill share: the warehouse, its catalog and its statistics."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from typing import Self

from weirkeep.catalog.connections import Connection
from weirkeep.catalog.time_columns import can_hold_time
from weirkeep.core.refs import TableName
from weirkeep.core.zones import zone_named
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.probes.loads import LoadProbe
from weirkeep.warehouse.base import Statistics, Warehouse
from weirkeep.warehouse.errors import QueryError, UnreachableError
from weirkeep.warehouse.structure import Catalog
from weirkeep.warehouse.times import TimeColumn

Progress = Callable[[int], None]
_UNKNOWN = Statistics()


@dataclass(frozen=True)
class Survey:
    warehouse: Warehouse
    catalog: Catalog
    default_zone: tzinfo
    now: datetime
    _statistics: Mapping[TableName, Statistics]
    _probes: dict[tuple[object, ...], LoadProbe] = field(default_factory=dict)
    # Alike for most tables, and the SQL that reads a time out of text takes milliseconds to build.
    _times: dict[tuple[object, ...], TimeColumn] = field(default_factory=dict)

    @classmethod
    def take(cls, warehouse: Warehouse, connection: Connection, now: datetime) -> Self:
        catalog = warehouse.catalog()
        try:
            # Before any rows are read: a write in between then costs one more read, and is never missed.
            statistics = warehouse.statistics()
        except QueryError:
            statistics = {}
        zone = zone_named(connection.timezone) if connection.timezone else warehouse.timezone()
        return cls(warehouse, catalog, zone, now, statistics)

    def statistics(self, monitor: Monitor) -> Statistics:
        return self._statistics.get(monitor.name, _UNKNOWN)

    def change_token(self, table: TableName) -> str | None:
        return self._statistics.get(table, _UNKNOWN).change_token

    def size(self, monitor: Monitor) -> int:
        """In rows, as well as is known without reading them."""
        reading = monitor.memory.reading
        return self.statistics(monitor).estimated_rows or (reading.row_count if reading else 0)

    def zone(self, monitor: Monitor) -> tzinfo:
        return zone_named(monitor.timezone) if monitor.timezone else self.default_zone

    def today(self, monitor: Monitor) -> date:
        return self.now.astimezone(self.zone(monitor)).date()

    def time_column(self, monitor: Monitor) -> TimeColumn | None:
        column = self.catalog[monitor.name].column(monitor.timestamp_column)
        if not (column and can_hold_time(column)):
            return None
        zone = self.zone(monitor)
        return self._times.setdefault((column, zone), TimeColumn(self.warehouse, column, zone))

    def load_probe(self, time: TimeColumn, since: datetime, until: datetime) -> LoadProbe:
        key = (time.column.name, time.column.type, time.zone, since, until)
        if key not in self._probes:
            self._probes[key] = LoadProbe(time, since, until)
        return self._probes[key]


def refuse_blank_catalog(catalog: Catalog, watched: Collection[object]) -> None:
    """A replaced file or lost rights are far likelier than every table having been dropped."""
    if not catalog and len(watched) > 1:
        raise UnreachableError(
            f"The warehouse shows no tables at all, where {len(watched):,} are watched.",
            "Check that the URL names the right database, and that its user can still see them.",
        )
