"""An empty warehouse of any engine, which a test fills without knowing the engine's spelling of types and names."""

import math
from contextlib import closing, contextmanager
from datetime import date, datetime
from functools import cache
from itertools import count
from typing import ClassVar

from tests.support.warehouses import duckdb_lab, postgres_lab, sqlite_lab
from weirkeep.core.refs import TableName

numbers = count(1)
# Emptying a database is much faster than making one.
_one_lab_of = cache(postgres_lab)


class Site:
    # What the engine, or the stand-in for it, has. Tests that need more are left out.
    has: ClassVar[set[str]]
    # Its spelling of the types that tests call instant, naive, text, double, array and json.
    types: ClassVar[dict[str, str]]
    quote = '"'
    url: str
    schema: str
    other_schema = "other"
    # Seconds that are enough for SELECT 1.
    short_limit = 0.5
    impossible_names = ()
    odd_schema_ending = ' "odd" 100%'

    def sql(self, text):
        raise NotImplementedError

    def close(self):
        pass

    def quoted(self, name):
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def ref(self, table, schema=None):
        return f"{self.quoted(schema or self.schema)}.{self.quoted(table)}"

    def name(self, table, schema=None):
        return TableName(schema or self.schema, table)

    def table(self, name, columns, rows=(), *, schema=None, constraints=""):
        self.run(self.table_statements(name, columns, rows, schema=schema, constraints=constraints))

    def tables(self, definitions):
        """By name, each table's columns and rows."""
        self.run([sql for name, parts in definitions.items() for sql in self.table_statements(name, *parts)])

    def table_statements(self, name, columns, rows=(), *, schema=None, constraints=""):
        defined = [f"{self.quoted(column)} {self.types.get(kind, kind)}" for column, kind in columns.items()]
        yield f"CREATE TABLE {self.ref(name, schema)} ({', '.join(filter(None, [*defined, constraints]))})"
        if values := ", ".join(f"({', '.join(map(self.literal, row))})" for row in rows):
            yield f"INSERT INTO {self.ref(name, schema)} VALUES {values}"

    def run(self, statements):
        for statement in statements:
            self.sql(statement)

    def view(self, name, select):
        self.sql(f"CREATE VIEW {self.ref(name)} AS {select}")

    def add_other_schema(self):
        self.sql(f"CREATE SCHEMA {self.quoted(self.other_schema)}")

    def comment(self, table, column, on_table, on_column):
        self.sql(f"COMMENT ON TABLE {self.ref(table)} IS '{on_table}'")
        self.sql(f"COMMENT ON COLUMN {self.ref(table)}.{self.quoted(column)} IS '{on_column}'")

    def failing_view(self, name):
        """It fails only when rows are read. Returns a part of the warehouse's message."""
        self.table("words", {"word": "text"}, [["oops"]])
        word = self.quoted("word")
        self.view(name, f"SELECT {word} FROM {self.ref('words')} WHERE CAST({word} AS INTEGER) > 0")
        return "oops"

    def literal(self, value):
        if value is None:
            return "NULL"
        if isinstance(value, date):
            return self.time_literal(value)
        if isinstance(value, float) and not math.isfinite(value):
            return self.odd_float(value)
        return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else repr(value)

    def time_literal(self, value):
        return f"'{value}'"

    def odd_float(self, value):
        return f"CAST('{value}' AS {self.types.get('double', 'DOUBLE')})"


class ScriptedSite(Site):
    """Takes many statements at once, which is much faster where each call connects anew."""

    def __init__(self, lab):
        self.url, self.schema, self.sql = lab.url, lab.schema, lab.sql

    def run(self, statements):
        self.sql("BEGIN; " + "; ".join(statements) + "; COMMIT")


class DuckDbSite(ScriptedSite):
    has: ClassVar = {"file", "schemas", "keys", "comments", "read-only", "time limit", "infinity", "nan", "junk"}
    has |= {"orphaned views", "capitals", "not null"}
    types: ClassVar = {"instant": "TIMESTAMPTZ", "naive": "TIMESTAMP", "double": "DOUBLE", "array": "TIMESTAMP[]"}

    def __init__(self, folder):
        self.path = folder / "shop.duckdb"
        super().__init__(duckdb_lab(self.path))

    def holding_script(self):
        return f"import duckdb; held = duckdb.connect({str(self.path)!r})"


class SqliteSite(ScriptedSite):
    has: ClassVar = {"file", "keys", "read-only", "time limit", "junk", "orphaned views", "capitals", "not null"}
    types: ClassVar = {"instant": "TIMESTAMP", "naive": "DATETIME", "array": "BLOB"}

    def __init__(self, folder):
        self.path = folder / "shop.sqlite"
        super().__init__(sqlite_lab(self.path))

    def failing_view(self, name):
        self.table("words", {"word": "text"}, [["oops"]])
        self.view(name, "SELECT word FROM words WHERE json(word) > 0")
        return "malformed JSON"

    def holding_script(self):
        return f"import sqlite3; held = sqlite3.connect({str(self.path)!r}); held.execute('BEGIN EXCLUSIVE')"


class PostgresSite(ScriptedSite):
    has: ClassVar = {"server", "schemas", "keys", "comments", "read-only", "time limit", "infinity", "nan", "junk"}
    has |= {"capitals", "case twins", "zone", "partitions", "materialized views", "grants", "locks"}
    has |= {"passwords", "databases", "connection limit", "not null"}
    types: ClassVar = {
        "instant": "TIMESTAMPTZ",
        "naive": "TIMESTAMP",
        "double": "DOUBLE PRECISION",
        "array": "TIMESTAMP[]",
    }

    def __init__(self, server):
        super().__init__(_one_lab_of(server))
        self.server, self.database, self.port = server, self.url.rpartition("/")[2], server.port

    def close(self):
        self.sql(f"""
            DROP SCHEMA IF EXISTS public, {self.quoted(self.other_schema)} CASCADE;
            CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC; ALTER DATABASE {self.database} RESET ALL""")

    def set_zone(self, zone):
        self.sql(f"ALTER DATABASE {self.database} SET timezone = '{zone}'")

    def partitioned_table(self, name, rows):
        self.sql(f"""
            CREATE TABLE {name} (id int, loaded_at timestamp) PARTITION BY RANGE (id);
            CREATE TABLE {name}_low PARTITION OF {name} FOR VALUES FROM (0) TO (2);
            CREATE TABLE {name}_high PARTITION OF {name} DEFAULT PARTITION BY HASH (id);
            CREATE TABLE {name}_high_all PARTITION OF {name}_high FOR VALUES WITH (MODULUS 1, REMAINDER 0);
            INSERT INTO {name} VALUES {", ".join(f"({key}, '{time}')" for key, time in rows)}""")

    def reader(self, *readable, connections=-1):
        """The URL of a user who sees every table, and may read only these."""
        user = f"reader{next(numbers)}"
        self.sql(f"CREATE ROLE {user} LOGIN CONNECTION LIMIT {connections}")
        self.sql(f"GRANT SELECT ON {', '.join(map(self.ref, readable))} TO {user}")
        return self.url.replace("postgres@", f"{user}@")

    def user_with_password(self, password):
        self.server.guard_with(password)
        return "guarded"

    @contextmanager
    def locked(self, table):
        with closing(self.server.connect(self.database)) as connection, connection.cursor() as cursor:
            cursor.execute(f"BEGIN; LOCK TABLE {self.ref(table)}")
            yield


class GenericSite(PostgresSite):
    """PostgreSQL under a scheme that has no adapter of its own."""

    has: ClassVar = PostgresSite.has - {"read-only", "junk", "zone", "partitions"}

    def __init__(self, server):
        from sqlalchemy.dialects import registry

        super().__init__(server)
        registry.register("otherdb", "sqlalchemy.dialects.postgresql.psycopg2", "PGDialect_psycopg2")
        self.url = self.url.replace("postgresql://", "otherdb://")


def naive(moment: datetime, zone):
    return moment.astimezone(zone).replace(tzinfo=None, fold=0)
