"""Empty warehouses that a test can write to."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from tests.support.shortcuts import duckdb_files
from weirkeep.core.refs import TableName


@dataclass(frozen=True)
class Lab:
    engine: str
    url: str
    # Where a table without a schema goes.
    schema: str
    # Runs one or more statements.
    sql: Callable[[str], object]

    def name(self, table):
        return TableName(self.schema, table)


def duckdb_lab(path):
    sql = partial(duckdb_files.write, path)
    sql("SELECT 1")
    return Lab("duckdb", f"duckdb:///{path}", "main", sql)


def sqlite_lab(path):
    def sql(text):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(text)

    sql("PRAGMA user_version = 1")
    return Lab("sqlite", f"sqlite:///{path}", "main", sql)


def postgres_lab(server):
    database = server.new_database()
    return Lab("postgresql", server.url(database), "public", lambda text: server.sql(text, database))
