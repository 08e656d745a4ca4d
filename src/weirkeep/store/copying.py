"""Copies the whole state from either engine into either. A move, a backup and a restore all come here."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from weirkeep.core.errors import ConflictError, InvalidInputError, UnavailableError
from weirkeep.core.wording import listed, one_line
from weirkeep.store.database import Transaction
from weirkeep.store.statements import insert, upsert
from weirkeep.store.tables import addresses, leases, metadata
from weirkeep.store.tables.runs import RESTORE, chores

# They tell of running processes, which do not come along. Merely trying a new database may leave rows in them.
TRANSIENT = (leases, addresses, chores)
_ROWS_AT_A_TIME, _BYTES_AT_A_TIME = 1000, 16_000_000
Row = dict[str, Any]
Rows = sa.ColumnElement[bool] | None
# A step's output, or the snapshot of one of Dagster's jobs, may be of many megabytes.
_LARGE = ("output", "snapshot_body")


@dataclass
class Copied:
    rows: dict[str, int] = field(default_factory=dict)
    # Texts with a NUL, which PostgreSQL cannot hold, and which has become U+FFFD.
    altered: int = 0


def require_empty(transaction: Transaction, where: str, fix: str) -> None:
    lasting = [table for table in metadata.sorted_tables if table not in TRANSIENT]
    if used := [table.name for table in lasting if transaction.scalar(sa.select(sa.exists().select_from(table)))]:
        raise ConflictError(f"The state at {where} is not empty: it has {listed(used, 4)}. Nothing was changed.", fix)


def copy_state(source: Transaction, target: Transaction, advance: Callable[[int], None] = lambda _: None) -> Copied:
    """Into an empty state. Each table is read back and compared, so nothing commits unless all has arrived."""
    copied = Copied()
    if target.dialect.name == "postgresql":
        # Nobody waits for an empty database, and the source may be slow.
        target.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    for table in metadata.sorted_tables:
        if table in TRANSIENT:
            continue
        copy_table(source, target, table, copied)
        advance(1)
    # Dagster's cursors count from the last restore.
    upsert(target, chores, list(map(dict, source.execute(chores.select().filter_by(name=RESTORE)).mappings())))
    return copied


def copy_table(source: Transaction, target: Transaction, table: sa.Table, copied: Copied, only: Rows = None) -> None:
    """Into an empty one."""
    try:
        sent = _copy_rows(_rows(source, table, only), target, table, copied)
    except (sa.exc.IntegrityError, sa.exc.DataError, ValueError, TypeError, OverflowError, RecursionError) as error:
        cause = f"The table {table.name} has a row that cannot be stored: {_reason(error)}"
        raise InvalidInputError(cause, "Its source is damaged. Nothing was changed.") from None
    if sent != sum(_fingerprint(_text(row)) for row in _rows(target, table)):
        cause = f"The copy of the table {table.name} differs from its source."
        raise UnavailableError(cause, "Nothing was changed. Check the target's disk, and that it is in UTF-8.")
    _carry_counter(source, target, table)


def _copy_rows(rows: Iterator[Row], target: Transaction, table: sa.Table, copied: Copied) -> int:
    """Gives a sum of the rows' digests, which does not depend on their order."""
    texts = [each.name for each in table.c if isinstance(each.type, sa.Text) and target.dialect.name == "postgresql"]
    total = size = count = 0
    batch: list[Row] = []
    for row in rows:
        for name in texts:
            if row[name] and "\0" in row[name]:
                row[name], copied.altered = row[name].replace("\0", "\ufffd"), copied.altered + 1
        batch.append(row)
        text = _text(row)
        total, size, count = total + _fingerprint(text), size + len(text), count + 1
        if len(batch) >= _ROWS_AT_A_TIME or size >= _BYTES_AT_A_TIME:
            insert(target, table, batch)
            batch, size = [], 0
    insert(target, table, batch)
    copied.rows[table.name] = count
    return total


def _rows(transaction: Transaction, table: sa.Table, only: Rows = None) -> Iterator[Row]:
    at_a_time = 20 if any(name in table.c for name in _LARGE) else _ROWS_AT_A_TIME
    names, query = table.c.keys(), table.select() if only is None else table.select().where(only)
    try:
        with transaction.execute(query.execution_options(yield_per=at_a_time)) as result:
            for row in result:
                yield dict(zip(names, row, strict=True))
    except sa.exc.DBAPIError as error:
        # Otherwise the innermost of the two stores would take the blame.
        cause = f"The table {table.name} could not be read: {_reason(error)}"
        raise UnavailableError(cause, "Nothing was changed. Try again; if it recurs, its source is damaged.") from None


def _text(row: Row) -> str:
    return json.dumps([_comparable(value) for value in row.values()], default=str)


def _comparable(value: Any) -> Any:
    """SQLite keeps no NaN, no sign on zero, and for a lone number in JSON no point and no more than 64 bits."""
    if isinstance(value, float):
        return None if value != value else int(value) if value.is_integer() else value
    return _comparable(float(value)) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value


def _fingerprint(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=16).digest())


def _reason(error: Exception) -> str:
    """The first line only: the others quote the row."""
    return one_line(str(getattr(error, "orig", error)).partition("\n")[0], 160).rstrip(".") + "."


def _carry_counter(source: Transaction, target: Transaction, table: sa.Table) -> None:
    """The id of a row that was removed is not given again, since others may still name it."""
    if (column := table.autoincrement_column) is None:
        return
    highest = max(_counter(source, table, column.name), target.scalar(sa.select(sa.func.max(column))) or 0)
    if not highest:
        return
    if target.dialect.name == "postgresql":
        target.execute(sa.select(sa.func.setval(sa.func.pg_get_serial_sequence(table.name, column.name), highest)))
    elif table.dialect_options["sqlite"]["autoincrement"]:
        target.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        target.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, highest))


def _counter(transaction: Transaction, table: sa.Table, column: str) -> int:
    if transaction.dialect.name == "postgresql":
        query = "SELECT pg_sequence_last_value(CAST(pg_get_serial_sequence(:table, :column) AS regclass))"
    elif table.dialect_options["sqlite"]["autoincrement"]:
        query = "SELECT CAST(seq AS integer) FROM sqlite_sequence WHERE name = :table"
    else:
        return 0
    return int(transaction.scalar(sa.text(query), {"table": table.name, "column": column}) or 0)
