"""Puts records into a workspace's table, within the caller's transaction."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from itertools import repeat
from typing import Any, NamedTuple

from weirkeep.agents.outputs.column_types import Kind, text_to_store
from weirkeep.agents.outputs.table_layout import PROVENANCE, Column, Layout, label_of, lay_out
from weirkeep.agents.outputs.table_options import OWN_TABLES, TableOptions, name_prefix
from weirkeep.agents.outputs.workspace_file import TABLES, WRITES, Database, quoted, saved_tables, table_named
from weirkeep.agents.values import Record
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.wording import listed, one_line


class Provenance(NamedTuple):
    source: str
    query: str
    timestamp: str


@dataclass
class Written:
    name: str
    inserted: int = 0
    updated: int = 0
    skipped: int = 0
    is_new: bool = False
    # A sentence for each thing that happened to the columns.
    changes: list[str] = field(default_factory=list)


def written_before(database: Database, key: str) -> list[Written] | None:
    row = database.execute(f"SELECT outcome FROM {WRITES} WHERE key = ?", [key]).fetchone()
    return [Written(**each) for each in json.loads(row[0])] if row else None


def remember(database: Database, key: str, outcome: Sequence[Written], now: datetime) -> None:
    text = json.dumps([asdict(each) for each in outcome])
    database.execute(f"INSERT INTO {WRITES} VALUES (?, ?, ?)", [key, text, now.isoformat()])


def write_table(
    database: Database,
    short_name: str,
    records: Sequence[Record],
    options: TableOptions,
    provenance: Provenance,
    now: datetime,
    *,
    distinct: bool = False,
) -> Written:
    """With `distinct` and no key, a record is left out if the table has one that is equal in every field."""
    name = name_prefix(options.workspace_id, options.database_id) + (short_name := short_name.strip())
    if not short_name or len(name) > 200 or not name.isprintable() or name.lower().startswith((OWN_TABLES, "sqlite_")):
        fix = f"Give up to 200 printable characters that do not start with {OWN_TABLES} or sqlite_."
        raise InvalidInputError(f"A table cannot be named '{one_line(name, 60)}'.", fix)
    if not (table := table_named(database, name)) and not options.create_if_missing:
        fix = did_you_mean(name, [each.name for each in saved_tables(database)], "Set create_if_missing: true.")
        raise NotFoundError(f"The workspace has no table named '{name}'.", fix)
    name, before = (table.name, table.columns) if table else (name, [])
    rows_before = table.rows if table else 0
    if table and options.mode == "replace":
        database.execute(f"DELETE FROM {quoted(name)}")
        rows_before = 0

    def largest(column: Column) -> int:
        ends = database.execute(f"SELECT min({quoted(column.name)}), max({quoted(column.name)}) FROM {quoted(name)}")
        return max(abs(int(end or 0)) for end in ends.fetchone())

    layout = lay_out(before, records, options.schema_mapping, largest)
    if not table:
        _create(database, name, layout.columns)
    elif layout.columns != before:
        _reshape(database, name, before, layout.columns)
    nulls = [None] * len(records)
    by_name = {column.name: layout.values.get(column.label, nulls) for column in layout.columns}
    by_name |= {column: list(repeat(value, len(records))) for column, value in zip(PROVENANCE, provenance, strict=True)}
    key = _key_columns(layout, options) if records else []
    key = key or ([column.name for column in layout.columns] if distinct and records else [])
    rows: Any = zip(*by_name.values(), strict=True)
    taken, updated = len(records), 0
    if key:
        kept, updated = _without_repeats(database, name, key, by_name, renew=options.mode == "update")
        rows, taken = (row for position, row in enumerate(rows) if position in kept), len(kept)
    names, marks = ", ".join(map(quoted, by_name)), ", ".join("?" * len(by_name))
    database.executemany(f"INSERT INTO {quoted(name)} ({names}) VALUES ({marks})", rows)
    total = rows_before + taken
    if updated:
        total = database.execute(f"SELECT count(*) FROM {quoted(name)}").fetchone()[0]
    entry = [name, short_name, json.dumps(layout.columns), total, now.isoformat(timespec="seconds")]
    database.execute(f"INSERT OR REPLACE INTO {TABLES} VALUES (?, ?, ?, ?, ?)", entry)
    changes = _changes(before if table else None, layout.columns)
    return Written(name, taken - updated, updated, len(records) - taken, not table, changes)


def drop_table(database: Database, name: str) -> None:
    database.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
    database.execute(f"DELETE FROM {TABLES} WHERE name = ?", [name])


def _create(database: Database, name: str, columns: Sequence[Column]) -> None:
    kinds = {column.name: column.kind or Kind.TEXT for column in columns} | PROVENANCE
    database.execute(f"CREATE TABLE {quoted(name)} ({', '.join(f'{quoted(n)} {k}' for n, k in kinds.items())})")


def _reshape(database: Database, name: str, before: Sequence[Column], columns: Sequence[Column]) -> None:
    pairs = list(zip(before, columns, strict=False))
    if all((old.kind or Kind.TEXT) is (new.kind or Kind.TEXT) for old, new in pairs):
        for column in columns[len(before) :]:
            database.execute(f"ALTER TABLE {quoted(name)} ADD COLUMN {quoted(column.name)} {column.kind or Kind.TEXT}")
        return
    # SQLite cannot change a column's type, and its own text for a number drops digits.
    database.create_function("number_text", 1, text_to_store, deterministic=True)
    draft = f"{OWN_TABLES}_draft"
    _create(database, draft, columns)
    names = ", ".join([*(quoted(old.name) for old in before), *PROVENANCE])
    values = ", ".join([*(_carried_over(old, new) for old, new in pairs), *PROVENANCE])
    database.execute(f"INSERT INTO {draft} ({names}) SELECT {values} FROM {quoted(name)}")
    database.execute(f"DROP TABLE {quoted(name)}")
    database.execute(f"ALTER TABLE {draft} RENAME TO {quoted(name)}")


def _carried_over(old: Column, new: Column) -> str:
    if new.kind is Kind.TEXT and old.kind is Kind.BOOLEAN:
        return f"CASE {quoted(old.name)} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END"
    return f"number_text({quoted(old.name)})" if new.kind is Kind.TEXT and old.kind is Kind.REAL else quoted(old.name)


def _key_columns(layout: Layout, options: TableOptions) -> list[str]:
    known = {name: name for name in PROVENANCE} | {column.label: column.name for column in layout.columns}
    labels = [label_of(each, options.schema_mapping) for each in options.deduplication_key]
    if unknown := next((label for label in labels if label not in known), None):
        fix = did_you_mean(unknown, known, f"The fields are {listed([one_line(each, 40) for each in known], 20)}.")
        raise InvalidInputError(f"No record has the field '{unknown}', which the deduplication_key names.", fix)
    return [known[label] for label in labels]


def _without_repeats(
    database: Database, name: str, key: Sequence[str], values: dict[str, Sequence[Any]], *, renew: bool
) -> tuple[set[int], int]:
    """The positions of the records to insert, and how many of them take the place of rows, which are deleted."""
    positions: dict[tuple[Any, ...], int] = {}
    keyless = []
    for position, each in enumerate(zip(*(values[column] for column in key), strict=True)):
        # Records with no key at all are not known to be the same one.
        if each.count(None) == len(each):
            keyless.append(position)
        elif renew or each not in positions:
            positions[each] = position
    stored = database.execute(f"SELECT _rowid_, {', '.join(map(quoted, key))} FROM {quoted(name)}")
    found = [(row[0], positions[row[1:]]) for row in stored if row[1:] in positions]
    kept, known = {*positions.values(), *keyless}, {position for _, position in found}
    if not renew:
        return kept - known, 0
    database.executemany(f"DELETE FROM {quoted(name)} WHERE _rowid_ = ?", [(row_id,) for row_id, _ in found])
    return kept, len(known)


def _changes(before: Sequence[Column] | None, columns: Sequence[Column]) -> list[str]:
    added = columns[len(before or ()) :]
    pairs = zip(before or (), columns, strict=False)
    return [
        *([f"It gained {listed([each.name for each in added])}."] if added and before is not None else []),
        *(f"{old.name} went from {old.kind} to {new.kind}." for old, new in pairs if old.kind not in (None, new.kind)),
        *(f"The field '{one_line(c.label, 60)}' is the column {c.name}." for c in added if c.label != c.name),
    ]
