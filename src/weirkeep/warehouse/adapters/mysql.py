"""MySQL 8 and MariaDB. Their databases are our schemas; a URL that names none covers all that the user can see."""

from collections.abc import Mapping
from datetime import datetime, timedelta, timezone, tzinfo
from math import ceil
from typing import Any

import pymysql
from sqlglot import exp

from weirkeep.core.refs import TableName
from weirkeep.core.settings import ScanSettings
from weirkeep.core.zones import zone_or_offset
from weirkeep.warehouse import iso_text, trees
from weirkeep.warehouse.adapters import grants, history, mysql_catalog
from weirkeep.warehouse.adapters.options import Readers, flag, url_options
from weirkeep.warehouse.address import Address
from weirkeep.warehouse.base import Fetched, LoggedStatement, Row, Statistics, Type, Warehouse
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError
from weirkeep.warehouse.structure import Catalog, Family
from weirkeep.warehouse.trees import Tree

_OPTIONS: Readers = {
    **dict.fromkeys(("user", "password", "charset", "unix_socket", "ssl_ca", "ssl_cert", "ssl_key"), str),
    **dict.fromkeys(("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity"), flag),
    "connect_timeout": int,
}
_SERVER_ZONE = "SELECT @@time_zone, TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())"
# In UTC, a TIMESTAMP column has no repeated hour. An empty sql_mode makes quotes and backslashes mean what we send.
_SESSION = (
    "SET time_zone = '+00:00', sql_mode = '', sql_select_limit = 18446744073709551615, lock_wait_timeout = {}, {}"
)
# A lock wait, MariaDB's time limit and MySQL's.
_TIMEOUTS = (1205, 1969, 3024)
_FIXES = {
    **dict.fromkeys((1045, 1698), "Check the user and the password in the URL."),
    **dict.fromkeys((1044, 1049), "Check the database name in the URL, and that the user has a grant on it."),
    **dict.fromkeys((1040, 1203, 1226), "Free a connection on the server, or raise the limit."),
    1130: "Allow this user to connect from this machine.",
    3159: "The server requires TLS: add ?ssl_ca=PATH to the URL.",
}
# For a server that has stopped answering, and so cannot enforce the limit itself.
_GRACE_SECONDS = 10


class MySql(Warehouse):
    dialect = "mysql"

    def __init__(self, address: Address, limits: ScanSettings) -> None:
        super().__init__(address, limits)
        given = address.url.translate_connect_args(username="user")
        self._options = {"connect_timeout": 10, **given, **url_options(address, _OPTIONS), "charset": "utf8mb4"}
        # The driver would encode it as Latin-1.
        self._options["password"] = self._options.get("password", "").encode()
        self._server_zone: Row = ()
        self._is_mariadb = False

    def _connect(self) -> Any:
        patience = self.limits.statement_timeout_seconds + _GRACE_SECONDS
        try:
            connection = pymysql.connect(
                **self._options, autocommit=True, read_timeout=patience, write_timeout=patience, program_name="weirkeep"
            )
            self._prepare(connection)
        except (pymysql.Error, OSError, ValueError) as error:
            fix = _FIXES.get(
                _code(error), "Check that the server is running, and the host, port and options in the URL."
            )
            raise self._not_connected(self._message(error), fix) from None
        return connection

    def _prepare(self, connection: Any) -> None:
        self._is_mariadb = "mariadb" in connection.get_server_info().lower()
        seconds = max(0.001, self.limits.statement_timeout_seconds)
        # MySQL would otherwise serve row counts and change times that are up to a day old.
        for_mysql = f"max_execution_time = {seconds * 1000:.0f}, information_schema_stats_expiry = 0"
        own = f"max_statement_time = {seconds:.3f}" if self._is_mariadb else for_mysql
        with connection.cursor() as cursor:
            cursor.execute(_SERVER_ZONE)
            self._server_zone = cursor.fetchone()
            cursor.execute(_SESSION.format(ceil(self.limits.lock_timeout_seconds), own))
            cursor.execute("SET SESSION TRANSACTION READ ONLY")

    def _fetch(self, connection: Any, sql: str) -> Fetched:
        try:
            with connection.cursor() as cursor:
                cursor.execute(sql)
                return Fetched.of(cursor)
        except pymysql.Error as error:
            if not connection.open:
                raise self._disconnected(self._message(error)) from None
            raise (QueryTimeoutError if _code(error) in _TIMEOUTS else QueryError)(self._message(error)) from None

    def _message(self, error: Exception) -> str:
        return self.address.redact(str(error.args[-1] if error.args else error).rstrip("."))

    def catalog(self) -> Catalog:
        return mysql_catalog.tables(self.rows)

    def statistics(self) -> Mapping[TableName, Statistics]:
        with self._pool.connection():
            # MariaDB dates a change by when its transaction began, so a late commit can leave the time as it was.
            dated_at_commit = not self._is_mariadb
        return mysql_catalog.statistics(self.rows, dated_at_commit=dated_at_commit)

    def view_definitions(self) -> Mapping[TableName, str]:
        return {TableName(schema, view): sql for schema, view, sql in self.rows(mysql_catalog.VIEWS) if sql}

    def query_history(self) -> list[LoggedStatement]:
        return history.logged_statements(self, history.MYSQL)

    def write_rights(self) -> list[str]:
        return list(grants.mysql_writes(self.rows(grants.MYSQL)))

    def timezone(self) -> tzinfo:
        with self._pool.connection():
            name, minutes = self._server_zone
        # Of the zone SYSTEM, the server tells only an abbreviation, which does not say when clocks change.
        return timezone(timedelta(minutes=minutes)) if name == "SYSTEM" else zone_or_offset(name, 60 * minutes)

    def epoch(self, value: Tree, family: Family) -> Tree:
        # UNIX_TIMESTAMP knows nothing past 2038 on some servers.
        return trees.call("timestampdiff", exp.Var(this="SECOND"), trees.text("1970-01-01"), value)

    def parse_time(self, text: Tree, *, zoned: bool) -> Tree:
        seconds = self.epoch(iso_text.with_space(_part(text, iso_text.WALL_PART)), Family.TIMESTAMP)
        if zoned:
            seconds = iso_text.less_offset(seconds, _part(text, iso_text.OFFSET_PART))
        return trees.case((_matches(text, iso_text.TIME), seconds))

    def parse_number(self, text: Tree) -> Tree:
        return trees.case((_matches(text, iso_text.NUMBER), trees.cast(text, Type.DOUBLE)))

    def time_literal(self, moment: datetime, family: Family) -> Tree:
        return super().time_literal(moment.replace(tzinfo=None), family if family is Family.DATE else Family.TIMESTAMP)


def _code(error: Exception) -> int:
    return error.args[0] if error.args and isinstance(error.args[0], int) else 0


def _part(text: Tree, pattern: str) -> Tree:
    return trees.call("regexp_substr", text, trees.text(pattern))


def _matches(text: Tree, pattern: str) -> Tree:
    # MariaDB has no REGEXP_LIKE.
    return trees.compare(exp.GT, trees.call("regexp_instr", text, trees.text(pattern)), trees.number(0))
