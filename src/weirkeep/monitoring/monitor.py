"""An enrolled table: what people decided about it, and where its scans have got to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from weirkeep.core.declarations import Declaration
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.records import Json
from weirkeep.core.refs import Ref, TableName
from weirkeep.monitoring.memory import Memory
from weirkeep.warehouse.structure import Table

CHECKS = SCHEMA, FRESHNESS, VOLUME, COLUMNS = "schema", "freshness", "volume", "columns"


class VolumeBasis(StrEnum):
    """What volume is learned from: the rows of each period, or the table's total from scan to scan."""

    ROWS = "rows"
    TOTALS = "totals"


class ColumnShape(NamedTuple):
    name: str
    type: str
    nullable: bool


class Watermark(NamedTuple):
    name: TableName
    checks: tuple[str, ...]
    scan_minutes: int | None
    scanned_at: datetime | None
    enrolled_at: datetime
    role: str

    @property
    def checks_freshness(self) -> bool:
        return FRESHNESS in self.checks


def has_stopped(last_run: datetime, interval: timedelta, now: datetime) -> bool:
    """One missed scan, and a slow one after it, is not yet a stop."""
    return now - last_run > 2 * interval + timedelta(minutes=10)


@dataclass(frozen=True)
class Monitor:
    id: int
    connection: str
    name: TableName
    role: str
    checks: tuple[str, ...]
    # A person's. It wins over the learned cadence, which wins over the suggestion.
    sla_minutes: int | None
    suggested_sla_minutes: int | None
    timestamp_column: str | None
    # A person chose the column, or chose none, so discovery leaves it alone.
    timestamp_pinned: bool
    timezone: str | None
    scan_minutes: int | None
    volume_basis: VolumeBasis | None
    baseline: Sequence[Sequence[Any]]
    enrolled_at: datetime
    # The batch that holds its latest signals, and when that was taken: its watermark.
    batch_id: str | None
    scanned_at: datetime | None
    # It is new, or has been changed since its last scan.
    due_now: bool
    backfilled_at: datetime | None
    memory: Memory
    learned: Json | None
    column_norms: Json | None = None
    # The entries of `weirkeep.yaml` that name it. They are not stored: `declared_monitors` adds them.
    declared: tuple[Declaration, ...] = ()
    # dbt's source freshness, which it adds too.
    declared_sla_minutes: int | None = None

    @property
    def ref(self) -> Ref:
        return Ref.table(self.connection, self.name)

    @property
    def baseline_columns(self) -> list[ColumnShape]:
        return [ColumnShape(*column) for column in self.baseline]

    @property
    def reads_rows(self) -> bool:
        return FRESHNESS in self.checks or VOLUME in self.checks or self.checks_columns

    @property
    def checks_columns(self) -> bool:
        return COLUMNS in self.checks or bool(self.declared)

    @property
    def has_load_history(self) -> bool:
        if self.volume_basis:
            return self.volume_basis is VolumeBasis.ROWS and self.timestamp_column is not None
        mostly_timeless = self.memory.reading and self.memory.reading.mostly_timeless
        return self.timestamp_column is not None and not self.memory.timestamps_move and not mostly_timeless

    def interval(self, default_minutes: int) -> timedelta:
        return timedelta(minutes=self.scan_minutes or default_minutes)

    def is_due(self, now: datetime, default_minutes: int) -> bool:
        return self.due_now or self.scanned_at is None or now - self.scanned_at >= self.interval(default_minutes)


def shape_of(table: Table) -> list[ColumnShape]:
    return [ColumnShape(column.name, column.type, column.nullable) for column in table.columns]


def valid_checks(names: Iterable[str]) -> tuple[str, ...]:
    wanted = [name.strip().lower() for name in names if name.strip()]
    choices = f"Choose from {', '.join(CHECKS)}."
    for name in wanted:
        if name not in CHECKS:
            raise InvalidInputError(
                f"There is no check named '{name}'.", did_you_mean(name, CHECKS, choices), field="checks"
            )
    if not wanted:
        raise InvalidInputError("A watched table needs at least one check.", choices, field="checks")
    return tuple(name for name in CHECKS if name in wanted)
