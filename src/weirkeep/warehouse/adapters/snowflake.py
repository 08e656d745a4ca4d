"""Snowflake, one database a connection. It has no read-only session, so only the role's grants forbid writing."""

import os
from collections.abc import Mapping
from datetime import UTC, tzinfo
from math import ceil
from typing import Any

import snowflake.connector
from sqlglot import exp

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.refs import TableName
from weirkeep.core.settings import ScanSettings
from weirkeep.core.zones import zone_named
from weirkeep.warehouse import iso_text, trees
from weirkeep.warehouse.adapters import grants, history, snowflake_catalog
from weirkeep.warehouse.adapters.options import url_options
from weirkeep.warehouse.address import Address
from weirkeep.warehouse.base import Fetched, LoggedStatement, Statistics, Type, Warehouse
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError, UnreachableError
from weirkeep.warehouse.structure import Catalog, Family
from weirkeep.warehouse.trees import Tree

# At each login the driver would otherwise ask the metadata services of three clouds where it runs, and report that.
NO_PLATFORM_DETECTION = {"SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true", "SNOWFLAKE_PLATFORM_DETECTION_TIMEOUT_MS": "0"}
_OPTIONS = {
    **dict.fromkeys(("warehouse", "role", "authenticator", "token", "private_key_file", "host", "protocol"), str),
    **dict.fromkeys(("port", "login_timeout"), int),
}
_DRIVER: dict[str, Any] = {
    "autocommit": True,
    "client_out_of_band_telemetry_enabled": False,
    # Closing then logs out. Left unsaid, it brings a warning at every login.
    "enable_server_session_keep_alive_auto_detection": False,
}
_FORM = "Use snowflake://USER:PASSWORD@ACCOUNT/DATABASE?warehouse=NAME&role=NAME."
# Cancelled by the driver at its time limit, and by the server at its own.
_TIMEOUTS = (604, 630)
_NO_WAREHOUSE = 606
_GRACE_SECONDS = 10


class Snowflake(Warehouse):
    dialect = "snowflake"
    # A statement's text should stay under 1 MB.
    most_queries = 20

    def __init__(self, address: Address, limits: ScanSettings) -> None:
        super().__init__(address, limits)
        url = address.url
        database = (url.database or "").partition("/")[0]
        if not (url.host and url.username and database):
            raise InvalidInputError("The URL must name a user, an account and a database.", _FORM)
        account = url.host.removesuffix(".snowflakecomputing.com")
        self._options: dict[str, Any] = {
            "account": account,
            "user": url.username,
            "database": database,
            "login_timeout": 30,
        }
        self._options |= url_options(address, _OPTIONS)
        if url.password:
            self._options["private_key_password" if "private_key_file" in url.query else "password"] = url.password

    def _connect(self) -> Any:
        os.environ.update(NO_PLATFORM_DETECTION)
        seconds = ceil(self.limits.statement_timeout_seconds)
        session = {
            "CLIENT_TELEMETRY_ENABLED": False,
            "QUERY_TAG": "weirkeep",
            "QUOTED_IDENTIFIERS_IGNORE_CASE": False,
            "ROWS_PER_RESULTSET": 0,
            "STATEMENT_TIMEOUT_IN_SECONDS": seconds,
            "STATEMENT_QUEUED_TIMEOUT_IN_SECONDS": seconds,
            "TIMESTAMP_INPUT_FORMAT": "AUTO",
        }
        try:
            connection = snowflake.connector.connect(**_DRIVER, **self._options, session_parameters=session)
        except snowflake.connector.Error as error:
            fix = "Check the account or host, the user, the password or key, and the role in the URL."
            raise self._not_connected(self._message(error), fix) from None
        connection.telemetry_enabled = False
        return connection

    def _fetch(self, connection: Any, sql: str) -> Fetched:
        try:
            with connection.cursor() as cursor:
                cursor.execute(sql, timeout=ceil(self.limits.statement_timeout_seconds) + _GRACE_SECONDS)
                return Fetched.of(cursor)
        except snowflake.connector.Error as error:
            message = self._message(error)
            if error.errno in _TIMEOUTS:
                raise QueryTimeoutError(message) from None
            if error.errno == _NO_WAREHOUSE:
                raise UnreachableError(f"{message}.", "Add ?warehouse=NAME, for one that the role may use.") from None
            if not isinstance(error, snowflake.connector.ProgrammingError) and not error.sfqid:
                raise self._disconnected(message) from None
            raise QueryError(message) from None

    def _message(self, error: snowflake.connector.Error) -> str:
        return self.address.redact(" ".join(str(error.raw_msg or error).split()).rstrip("."))

    def catalog(self) -> Catalog:
        # A login succeeds whether or not its database exists.
        [(database,)] = self.rows("SELECT CURRENT_DATABASE()")
        if not database:
            raise UnreachableError(
                f"The database {self._options['database']} does not exist, or the role may not use it.",
                "Check the database and the role in the URL.",
            )
        return snowflake_catalog.tables(self, database)

    def statistics(self) -> Mapping[TableName, Statistics]:
        return snowflake_catalog.statistics(self.rows(snowflake_catalog.STATISTICS))

    def view_definitions(self) -> Mapping[TableName, str]:
        return {TableName(schema, view): sql for schema, view, sql in self.rows(snowflake_catalog.VIEWS) if sql}

    def query_history(self) -> list[LoggedStatement]:
        return history.logged_statements(self, history.SNOWFLAKE)

    def write_rights(self) -> list[str]:
        return [right for (right,) in self.rows(grants.SNOWFLAKE)]

    def timezone(self) -> tzinfo:
        return next((zone_named(row[1]) for row in self.rows("SHOW PARAMETERS LIKE 'TIMEZONE'")), UTC)

    def epoch(self, value: Tree, family: Family) -> Tree:
        return trees.call("date_part", exp.Var(this="epoch_second"), value)

    def parse_time(self, text: Tree, *, zoned: bool) -> Tree:
        wall = trees.cast(_part(text, iso_text.WALL_PART), Type.TIMESTAMPNTZ, or_null=True)
        wall.set("requires_string", True)
        seconds = self.epoch(wall, Family.TIMESTAMP)
        if zoned:
            seconds = iso_text.less_offset(seconds, _part(text, iso_text.OFFSET_PART))
        return trees.case((_matches(text, iso_text.TIME), seconds))

    def parse_number(self, text: Tree) -> Tree:
        return trees.case((_matches(text, iso_text.NUMBER), trees.call("try_to_double", text)))


def _part(text: Tree, pattern: str) -> Tree:
    return trees.call("regexp_substr", text, trees.text(pattern))


def _matches(text: Tree, pattern: str) -> Tree:
    return trees.call("regexp_like", text, trees.text(pattern))
