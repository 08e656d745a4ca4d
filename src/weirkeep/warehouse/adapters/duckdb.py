"""DuckDB files. A reader locks writers out, so the file is open only while a statement runs."""

import time
from collections import defaultdict
from collections.abc import Mapping
from datetime import tzinfo
from functools import cache, cached_property
from sys import intern
from threading import Timer
from typing import Any

import duckdb
from sqlglot import exp

from weirkeep.core.refs import TableName
from weirkeep.core.zones import zone_or_offset
from weirkeep.warehouse import iso_text, trees
from weirkeep.warehouse.adapters.database_file import file_change_token, require_file
from weirkeep.warehouse.base import Fetched, Row, Statistics, Type, Warehouse
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError, UnreachableError
from weirkeep.warehouse.structure import Catalog, Column, Family, ForeignKey, Table, TableKind
from weirkeep.warehouse.trees import Tree

_OURS = "database_name = current_database() AND NOT internal"
_TABLES = f"""
    SELECT r.schema_name, r.name, r.kind, r.comment, c.columns, k.keys
    FROM (SELECT table_oid AS oid, schema_name, table_name AS name, 'table' AS kind, comment
          FROM duckdb_tables() WHERE {_OURS}
          UNION ALL SELECT view_oid, schema_name, view_name, 'view', comment FROM duckdb_views() WHERE {_OURS}) r
    LEFT JOIN (SELECT table_oid, list((column_index, column_name, data_type, is_nullable, comment)) AS columns
               FROM duckdb_columns() WHERE {_OURS} GROUP BY 1) c ON c.table_oid = r.oid
    LEFT JOIN (SELECT table_oid, list((constraint_type, constraint_column_names,
                                       referenced_table, referenced_column_names)) AS keys
               FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')
               GROUP BY 1) k ON k.table_oid = r.oid"""
_FAMILIES = {
    "TIMESTAMP WITH TIME ZONE": Family.TIMESTAMP_TZ,
    "TIMESTAMPTZ": Family.TIMESTAMP_TZ,
    "TIMESTAMP": Family.TIMESTAMP,
    "DATE": Family.DATE,
    "DECIMAL": Family.DECIMAL,
    "DOUBLE": Family.FLOAT,
    "FLOAT": Family.FLOAT,
    "VARCHAR": Family.TEXT,
    "ENUM": Family.TEXT,
    "BOOLEAN": Family.BOOLEAN,
    "UUID": Family.UUID,
}


class DuckDb(Warehouse):
    dialect = "duckdb"
    concurrent = False

    def rows(self, sql: str) -> Fetched:
        try:
            return super().rows(sql)
        finally:
            self._pool.close()

    def _connect(self) -> Any:
        path = self.address.path
        require_file(path)
        deadline = time.monotonic() + 5 * self.limits.lock_timeout_seconds
        while True:
            try:
                return duckdb.connect(str(path), read_only=True, config={"autoinstall_known_extensions": False})
            except duckdb.Error as error:
                if "lock" not in str(error).replace(str(path), "").lower().split():
                    fix = "Check that it is a DuckDB file; for a SQLite file, use sqlite:///PATH."
                    raise UnreachableError(f"Could not open {path}: {_message(error)}.", fix) from None
                if time.monotonic() > deadline:
                    raise UnreachableError(
                        f"{path} is locked by a program that has it open for writing.",
                        "Close that program or open the file read-only there, then try again.",
                    ) from None
            time.sleep(0.1)

    def _fetch(self, connection: Any, sql: str) -> Fetched:
        limit = self.limits.statement_timeout_seconds
        alarm = Timer(limit, connection.interrupt)
        alarm.daemon = True
        alarm.start()
        try:
            return Fetched.of(connection.execute(sql))
        except duckdb.InterruptException:
            raise QueryTimeoutError(f"the statement ran past its limit of {limit:g} s") from None
        except duckdb.Error as error:
            raise QueryError(_message(error)) from None
        finally:
            alarm.cancel()

    def catalog(self) -> Catalog:
        return {table.name: table for table in map(_table, self.rows(_TABLES))}

    def structure_version(self) -> str | None:
        with self._pool.connection():
            return file_change_token(self.address.path, ".wal")

    def view_definitions(self) -> Mapping[TableName, str]:
        rows = self.rows(f"SELECT schema_name, view_name, sql FROM duckdb_views() WHERE {_OURS}")
        return {TableName(schema, view): sql for schema, view, sql in rows}

    def statistics(self) -> Mapping[TableName, Statistics]:
        token = file_change_token(self.address.path, ".wal")
        rows = self.rows(f"SELECT schema_name, table_name FROM duckdb_tables() WHERE {_OURS}")
        # No estimates: DuckDB's count deleted rows, and it counts exactly in no time.
        return {TableName(schema, table): Statistics(token) for schema, table in rows}

    @cached_property
    def _session(self) -> Row:
        return self.rows("SELECT current_database(), current_setting('TimeZone'), date_part('timezone', now())")[0]

    def timezone(self) -> tzinfo:
        return zone_or_offset(self._session[1], self._session[2])

    def source(self, table: TableName, alias: str = trees.ROW_ALIAS) -> exp.Table:
        # Without the database, a schema that is named like the file is ambiguous.
        source = super().source(table, alias)
        source.set("catalog", trees.name(self._session[0]))
        return source

    def epoch(self, value: Tree, family: Family) -> Tree:
        return trees.call("epoch", value)

    def parse_time(self, text: Tree, *, zoned: bool) -> Tree:
        spelled = trees.call("regexp_replace", text, trees.text(" ([+-])"), trees.text(r"\1")) if zoned else text
        parsed = trees.cast(spelled, Type.TIMESTAMPTZ if zoned else Type.TIMESTAMP, or_null=True)
        return trees.case((trees.call("regexp_matches", text, trees.text(iso_text.TIME)), trees.call("epoch", parsed)))


def _message(error: duckdb.Error) -> str:
    return str(error).partition("\n")[0].rstrip(".!")


@cache
def _family(type_name: str) -> Family:
    if type_name.endswith("]"):
        return Family.OTHER
    if type_name.endswith(("INT", "INTEGER")):
        return Family.INTEGER
    return next((family for start, family in _FAMILIES.items() if type_name.startswith(start)), Family.OTHER)


def _table(row: Row) -> Table:
    schema, name, kind, comment, columns, constraints = row
    keys = defaultdict(list)
    references = []
    for key_kind, key_columns, target, target_columns in sorted(constraints or (), key=lambda key: key[:2]):
        keys[key_kind].append(tuple(key_columns))
        if key_kind == "FOREIGN KEY":
            references.append(ForeignKey(tuple(key_columns), TableName(schema, target), tuple(target_columns)))
    return Table(
        TableName(schema, name),
        TableKind(kind),
        tuple(
            Column(intern(column), intern(type_name), _family(type_name), nullable, note)
            for _, column, type_name, nullable, note in sorted(columns or ())
        ),
        next(iter(keys["PRIMARY KEY"]), ()),
        tuple(keys["UNIQUE"]),
        tuple(references),
        comment,
    )
