"""SQLite files. Their one schema is `main`, and their clock is UTC, as `CURRENT_TIMESTAMP` is."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from typing import Any

from sqlglot import exp

from weirkeep.core.errors import WeirkeepError
from weirkeep.core.refs import TableName
from weirkeep.warehouse import trees
from weirkeep.warehouse.adapters.database_file import file_change_token, require_file
from weirkeep.warehouse.base import Fetched, Row, Statistics, Type, Warehouse
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError, UnreachableError
from weirkeep.warehouse.structure import Catalog, Column, Family, ForeignKey, Table, TableKind
from weirkeep.warehouse.trees import Tree

_SCHEMA = "main"
_OURS = r"m.type IN ('table', 'view') AND m.name NOT LIKE 'sqlite\_%' ESCAPE '\'"
_PLAIN = "m.type = 'table' AND m.rootpage > 0"
_COLUMNS = """
    SELECT m.name, c.name, c.type, c."notnull", c.pk FROM sqlite_master m, pragma_table_xinfo(m.name) c
    WHERE c.hidden <> 1 AND {which} ORDER BY m.name, c.cid"""
_KEYS = f"""
    SELECT m.name, k.id, k.seq, k."from", k."table", k."to" FROM sqlite_master m, pragma_foreign_key_list(m.name) k
    WHERE {_PLAIN}
    UNION ALL SELECT m.name, i.name, c.seqno, c.name, NULL, NULL
    FROM sqlite_master m, pragma_index_list(m.name) i, pragma_index_info(i.name) c WHERE {_PLAIN} AND i.origin = 'u'
    ORDER BY 1, 2, 3"""
_FAMILY_CLUES = {
    "TIMESTAMP": Family.TIMESTAMP,
    "DATETIME": Family.TIMESTAMP,
    "DATE": Family.DATE,
    "BOOL": Family.BOOLEAN,
    "INT": Family.INTEGER,
    "UUID": Family.UUID,
    **dict.fromkeys(("CHAR", "CLOB", "TEXT"), Family.TEXT),
    **dict.fromkeys(("REAL", "FLOA", "DOUB"), Family.FLOAT),
    **dict.fromkeys(("NUM", "DEC"), Family.DECIMAL),
}


class Sqlite(Warehouse):
    dialect = "sqlite"
    enforces_types = False

    def _connect(self) -> Any:
        path = self.address.path
        require_file(path)
        try:
            connection = sqlite3.connect(
                f"{path.as_uri()}?mode=ro",
                uri=True,
                timeout=self.limits.lock_timeout_seconds,
                isolation_level=None,
                check_same_thread=False,
            )
        except sqlite3.Error as error:
            raise UnreachableError(f"Could not open {path}: {error}.", "Check the file's permissions.") from None
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.create_function("weirkeep_epoch", 1, _epoch, deterministic=True)
        try:
            # A lock that is met here refuses the connection, so that the other tables do not wait for it in turn.
            self._fetch(connection, "PRAGMA schema_version")
        except WeirkeepError:
            connection.close()
            raise
        return connection

    def _fetch(self, connection: Any, sql: str) -> Fetched:
        limit = self.limits.statement_timeout_seconds
        deadline = time.monotonic() + limit
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        try:
            return Fetched.of(self._execute(connection, sql))
        except sqlite3.Error as error:
            code, path = getattr(error, "sqlite_errorcode", 0) & 0xFF, self.address.path
            if _is_half_written(error):
                fix = "Open it once with a program that may write, which undoes that write."
                raise UnreachableError(f"{path} was left by a program that died within a write.", fix) from None
            if code == sqlite3.SQLITE_INTERRUPT:
                raise QueryTimeoutError(f"the statement ran past its limit of {limit:g} s") from None
            if code == sqlite3.SQLITE_BUSY:
                raise UnreachableError(f"{path} is locked by a writer.", "Try again when it has finished.") from None
            if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN):
                fix = "Check that it is a SQLite file; for a DuckDB file, use duckdb:///PATH."
                raise UnreachableError(f"Could not open {path}: {error}.", fix) from None
            raise QueryError(str(error)) from None

    def _execute(self, connection: Any, sql: str) -> Any:
        try:
            return connection.execute(sql)
        except sqlite3.Error as error:
            if not (self.is_workspace and _is_half_written(error)):
                raise
        # A connection that may write undoes it at its first read.
        location, wait = f"{self.address.path.as_uri()}?mode=rw", self.limits.lock_timeout_seconds
        with closing(sqlite3.connect(location, wait, uri=True)) as writer:
            writer.execute("PRAGMA schema_version")
        return connection.execute(sql)

    def catalog(self) -> Catalog:
        relations = self.rows(f"SELECT m.name, m.type, {_PLAIN} FROM sqlite_master m WHERE {_OURS}")
        column_rows, problems = self._columns([name for name, _, plain in relations if not plain])
        columns, primary_keys = defaultdict(list), defaultdict(list)
        for table, name, type_name, not_null, key_position in column_rows:
            columns[table].append(Column(name, type_name, _family(type_name), not not_null))
            if key_position:
                primary_keys[table].append((key_position, name))
        primary = {table: tuple(name for _, name in sorted(key)) for table, key in primary_keys.items()}
        unique, references = self._keys([name for name, _, _ in relations], primary)
        return {
            TableName(_SCHEMA, name): Table(
                TableName(_SCHEMA, name),
                TableKind(kind),
                tuple(columns[name]),
                primary.get(name, ()),
                tuple(unique[name]),
                tuple(references[name]),
                problem=problems.get(name),
            )
            for name, kind, _ in relations
        }

    def _columns(self, fallible: list[str]) -> tuple[list[Row], dict[str, str]]:
        """A broken view or a virtual table without its module fails the whole statement, and is then sought out."""
        try:
            return self.rows(_COLUMNS.format(which=_OURS)), {}
        except QueryError:
            rows, problems = self.rows(_COLUMNS.format(which=_PLAIN)), {}
        for name in fallible:
            try:
                rows += self.rows(_COLUMNS.format(which=f"m.name = {self.sql(trees.text(name))}"))
            except QueryError as error:
                problems[name] = error.cause
        return rows, problems

    def _keys(
        self, tables: list[str], primary: Mapping[str, tuple[str, ...]]
    ) -> tuple[Mapping[str, list[tuple[str, ...]]], Mapping[str, list[ForeignKey]]]:
        parts = defaultdict(list)
        for table, key, _, column, target, target_column in self.rows(_KEYS):
            parts[table, key, target].append((column, target_column))
        spelling = {name.lower(): name for name in tables}
        unique, references = defaultdict(list), defaultdict(list)
        for (table, _, target), pairs in parts.items():
            own, theirs = zip(*pairs, strict=True)
            if target is None:
                unique[table].append(own)
            elif parent := spelling.get(target.lower()):
                target_columns = theirs if all(theirs) else primary.get(parent, ())
                references[table].append(ForeignKey(own, TableName(_SCHEMA, parent), target_columns))
        return unique, references

    def structure_version(self) -> str:
        return str(self.rows("SELECT sql FROM sqlite_master"))

    def view_definitions(self) -> Mapping[TableName, str]:
        rows = self.rows("SELECT name, sql FROM sqlite_master WHERE type = 'view'")
        return {TableName(_SCHEMA, view): sql for view, sql in rows}

    def statistics(self) -> Mapping[TableName, Statistics]:
        token = file_change_token(self.address.path, "-wal")
        rows = self.rows(f"SELECT m.name FROM sqlite_master m WHERE {_PLAIN}")
        return {TableName(_SCHEMA, table): Statistics(token) for (table,) in rows}

    def epoch(self, value: Tree, family: Family) -> Tree:
        # Python reads the offsets that SQLite cannot, such as +09 and +0900, and knows that February has no 31st.
        in_every_month = trees.compare(exp.LT, trees.substring(value, 9, 2), trees.text("29"))
        native = trees.case((in_every_month, trees.cast(trees.call("strftime", trees.text("%s"), value), Type.INT)))
        return exp.Coalesce(this=native, expressions=[trees.call("weirkeep_epoch", value)])

    def parse_time(self, text: Tree, *, zoned: bool) -> Tree:
        return self.epoch(text, Family.TIMESTAMP)

    def parse_number(self, text: Tree) -> Tree:
        other_characters = trees.compare(exp.Glob, text, trees.text("*[^0-9.e+]*"))
        return trees.case((other_characters, exp.Null()), otherwise=trees.cast(text, Type.DOUBLE))

    def evaluated_once(self, subquery: exp.Select) -> exp.Select:
        return subquery.limit(trees.number(-1), copy=False).offset(trees.number(0), copy=False)

    def floor(self, value: Tree) -> Tree:
        # FLOOR is missing from some builds, and times are positive.
        return trees.cast(value, Type.INT)


def _is_half_written(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_ROLLBACK


def _epoch(text: object) -> float | None:
    try:
        moment = datetime.fromisoformat(str(text).replace("UTC", "Z").replace(" Z", "Z"))
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


@cache
def _family(type_name: str) -> Family:
    clues = (family for clue, family in _FAMILY_CLUES.items() if clue in type_name.upper())
    return next(clues, Family.OTHER if type_name else Family.UNTYPED)
