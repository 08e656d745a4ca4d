"""The catalog as it was last read, so that later stages need not ask the warehouse."""

from datetime import datetime, timedelta
from typing import Any

from weirkeep.catalog.connections import Connection, change_connection
from weirkeep.core.refs import TableName
from weirkeep.store.database import Transaction
from weirkeep.store.statements import insert
from weirkeep.store.tables import catalog_tables
from weirkeep.warehouse.structure import Catalog, Column, Family, ForeignKey, Table, TableKind


def save_catalog(transaction: Transaction, connection: Connection, catalog: Catalog, read_at: datetime) -> None:
    # The connection's row comes first: its lock makes two writers take turns.
    before = change_connection(transaction, connection, {"name": connection.name}).catalog_read_at
    # The time also tells one stored catalog from the next, so it moves on even where the clock has not.
    read_at = max(read_at, before + timedelta(microseconds=1)) if before else read_at
    change_connection(transaction, connection, {"catalog_read_at": read_at})
    transaction.execute(catalog_tables.delete().where(catalog_tables.c.connection_id == connection.id))
    rows = [
        {"connection_id": connection.id, "schema_name": schema, "table_name": name, "structure": _to_json(table)}
        for (schema, name), table in catalog.items()
    ]
    insert(transaction, catalog_tables, rows)


def catalog_stamp(connection: Connection) -> str:
    """Changes whenever the stored catalog does."""
    return f"{connection.id} {connection.name} {connection.engine} {connection.catalog_read_at}"


def load_catalog(transaction: Transaction, connection: Connection) -> Catalog:
    rows = transaction.execute(catalog_tables.select().where(catalog_tables.c.connection_id == connection.id))
    tables = (_from_json(TableName(row.schema_name, row.table_name), row.structure) for row in rows)
    return {table.name: table for table in tables}


def load_table(transaction: Transaction, connection: Connection, name: TableName) -> Table | None:
    named = {"connection_id": connection.id, "schema_name": name.schema, "table_name": name.table}
    row = transaction.execute(catalog_tables.select().filter_by(**named)).first()
    return _from_json(name, row.structure) if row else None


def catalog_names(transaction: Transaction, connection: Connection) -> set[TableName]:
    query = catalog_tables.select().filter_by(connection_id=connection.id)
    names = query.with_only_columns(catalog_tables.c.schema_name, catalog_tables.c.table_name)
    return set(map(TableName._make, transaction.execute(names).all()))


def _to_json(table: Table) -> dict[str, Any]:
    return {
        "kind": table.kind,
        "columns": table.columns,
        "primary_key": table.primary_key,
        "unique_keys": table.unique_keys,
        "foreign_keys": table.foreign_keys,
        "comment": table.comment,
        "problem": table.problem,
    }


def _from_json(name: TableName, stored: dict[str, Any]) -> Table:
    return Table(
        name,
        TableKind(stored["kind"]),
        tuple(Column(title, kind, Family(family), null, note) for title, kind, family, null, note in stored["columns"]),
        tuple(stored["primary_key"]),
        tuple(map(tuple, stored["unique_keys"])),
        tuple(ForeignKey(tuple(own), TableName(*to), tuple(theirs)) for own, to, theirs in stored["foreign_keys"]),
        stored["comment"],
        stored["problem"],
    )
