"""Lineage in the state database."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage.records import Basis, ColumnEdge, Problem, SourceKind, SourceName, TableEdge, Traced
from weirkeep.core.batching import batched
from weirkeep.core.records import Json
from weirkeep.core.refs import TableName
from weirkeep.store.database import Transaction
from weirkeep.store.statements import dialect_insert, upsert
from weirkeep.store.tables import lineage_scripts as scripts
from weirkeep.store.tables import lineage_sources as sources

_KEYS_PER_STATEMENT = 500


@dataclass(frozen=True)
class SourceState:
    # While both stamps stay the same, the source need not be read.
    stamp: str | None = None
    catalog_stamp: str | None = None
    # When its lineage was last taken in, and what has gone wrong since.
    read_at: datetime | None = None
    error: str | None = None
    # While the warehouse gives the same, its catalog need not be read either.
    structure_version: str | None = None


@dataclass(frozen=True)
class Update:
    source: SourceName
    state: SourceState
    traced: Mapping[str, Traced] = field(default_factory=dict)
    removed: Collection[str] = ()
    seen_again: Collection[str] = ()
    annotations: Json | None = None
    parsed: int = 0


class Known(NamedTuple):
    basis: Basis
    seen_at: datetime


class ScriptName(NamedTuple):
    source: SourceName
    key: str


def source_states(transaction: Transaction, connection: Connection) -> dict[SourceName, SourceState]:
    query = sa.select(*(column for column in sources.c if column.name != "annotations"))
    return {
        _source(row): SourceState(row.stamp, row.catalog_stamp, row.read_at, row.error, row.structure_version)
        for row in transaction.execute(query.where(sources.c.connection_id == connection.id).order_by(sources.c.id))
    }


def known_scripts(transaction: Transaction, connection: Connection, source: SourceName) -> dict[str, Known]:
    query = _scripts(connection, scripts.c.basis, scripts.c.seen_at).where(_named(source))
    return {row.key: Known(Basis(**row.basis), row.seen_at) for row in transaction.execute(query)}


Scripts = Mapping[ScriptName, Sequence[TableEdge]]


def table_edges(transaction: Transaction, connection: Connection) -> dict[ScriptName, list[TableEdge]]:
    rows = transaction.execute(_scripts(connection, scripts.c.table_edges)).all()
    named = {(kind, place): SourceName(SourceKind(kind), place) for kind, place in {row[:2] for row in rows}}
    return {ScriptName(named[kind, place], key): _table_edges(edges) for kind, place, key, edges in rows}


def column_edges(
    transaction: Transaction, connection: Connection, keys: Collection[str]
) -> Iterator[tuple[ScriptName, list[ColumnEdge]]]:
    for chunk in batched(sorted(keys), _KEYS_PER_STATEMENT):
        for row in transaction.execute(_scripts(connection, scripts.c.column_edges).where(scripts.c.key.in_(chunk))):
            yield ScriptName(_source(row), row.key), _column_edges(row.column_edges)


def traced_scripts(
    transaction: Transaction, connection: Connection, source: SourceName, keys: Collection[str]
) -> dict[str, Traced]:
    query = _scripts(connection, scripts.c.basis, scripts.c.table_edges, scripts.c.column_edges, scripts.c.problems)
    return {
        row.key: Traced(
            Basis(**row.basis), _table_edges(row.table_edges), _column_edges(row.column_edges), _problems(row.problems)
        )
        for chunk in batched(sorted(keys), _KEYS_PER_STATEMENT)
        for row in transaction.execute(query.where(_named(source), scripts.c.key.in_(chunk)))
    }


def problems(transaction: Transaction, connection: Connection) -> list[tuple[ScriptName, Problem]]:
    query = _scripts(connection, scripts.c.problems).where(scripts.c.problems.is_not(None))
    rows = transaction.execute(query.order_by(sources.c.id, scripts.c.key))
    return [(ScriptName(_source(row), row.key), problem) for row in rows for problem in _problems(row.problems)]


def annotations(transaction: Transaction, connection: Connection) -> list[Json]:
    ours = (sources.c.connection_id == connection.id) & sources.c.annotations.is_not(None)
    return list(transaction.scalars(sa.select(sources.c.annotations).where(ours).order_by(sources.c.id)))


def save_update(transaction: Transaction, connection: Connection, update: Update, now: datetime) -> None:
    # The source's row comes first: its lock makes two writers take turns.
    values = vars(update.state) | ({} if update.annotations is None else {"annotations": update.annotations})
    identity = {"connection_id": connection.id, **update.source._asdict()}
    statement = dialect_insert(transaction, sources).values(**identity, **values)
    statement = statement.on_conflict_do_update(index_elements=list(identity), set_=values)
    source_id = transaction.scalar(statement.returning(sources.c.id))
    ours = scripts.c.lineage_source_id == source_id
    for chunk in batched(sorted(update.removed), _KEYS_PER_STATEMENT):
        transaction.execute(scripts.delete().where(ours, scripts.c.key.in_(chunk)))
    for chunk in batched(sorted(update.seen_again), _KEYS_PER_STATEMENT):
        transaction.execute(scripts.update().where(ours, scripts.c.key.in_(chunk)).values(seen_at=now))
    shared = {"lineage_source_id": source_id, "seen_at": now}
    upsert(transaction, scripts, [{**shared, "key": key, **_row(traced)} for key, traced in update.traced.items()])


def mark_current(transaction: Transaction, connection: Connection, structure_version: str) -> None:
    sound = (sources.c.connection_id == connection.id) & sources.c.error.is_(None)
    transaction.execute(sources.update().where(sound).values(structure_version=structure_version))


def forget_sources(transaction: Transaction, connection: Connection, names: Iterable[SourceName]) -> None:
    for name in names:
        transaction.execute(sources.delete().where(sources.c.connection_id == connection.id, _named(name)))


def _scripts(connection: Connection, *columns: sa.Column[Any]) -> sa.Select[*tuple[Any, ...]]:
    query = sa.select(sources.c.kind, sources.c.location, scripts.c.key, *columns).join_from(sources, scripts)
    return query.where(sources.c.connection_id == connection.id)


def _named(source: SourceName) -> sa.ColumnElement[bool]:
    return (sources.c.kind == source.kind) & (sources.c.location == source.location)


def _source(row: Any) -> SourceName:
    return SourceName(SourceKind(row.kind), row.location)


def _row(traced: Traced) -> Json:
    edges = {"table_edges": traced.tables, "column_edges": traced.columns}
    return {"basis": vars(traced.basis), "problems": traced.problems or None, **edges}


def _table_edges(rows: list[Any]) -> list[TableEdge]:
    return [TableEdge(TableName(*parent), TableName(*child), confidence) for parent, child, confidence in rows]


def _column_edges(rows: list[Any]) -> list[ColumnEdge]:
    return [ColumnEdge(TableName(*parent), read, TableName(*child), *rest) for parent, read, child, *rest in rows]


def _problems(rows: list[Any] | None) -> list[Problem]:
    return [Problem(*row) for row in rows or ()]
