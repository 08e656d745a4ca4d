"""PostgreSQL 13 and later."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import tzinfo
from typing import Any

import psycopg2
from psycopg2 import errorcodes
from sqlglot import exp

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.refs import TableName
from weirkeep.core.zones import zone_named, zone_or_offset
from weirkeep.warehouse import iso_text, trees
from weirkeep.warehouse.adapters import grants, postgres_catalog, postgres_lineage
from weirkeep.warehouse.base import Fetched, LoggedStatement, Statistics, Type, Warehouse
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError
from weirkeep.warehouse.structure import Catalog, Family
from weirkeep.warehouse.trees import Tree

_DEFAULTS = {
    "application_name": "weirkeep",
    "client_encoding": "UTF8",
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
}
# Local to the transaction, so that nothing leaks to other clients of a pooler. Compiling a batch takes longer than
# running it, hence no JIT.
_PRELUDE = (
    "SELECT set_config('transaction_read_only', 'on', true), set_config('statement_timeout', '{statement:.0f}', true),"
    " set_config('lock_timeout', '{lock:.0f}', true), set_config('jit', 'off', true),"
    " set_config('standard_conforming_strings', 'on', true); "
)
_FIXES = {
    "password": "Check the user and the password in the URL.",
    "does not exist": "Check the user and the database name in the URL.",
    "pg_hba.conf": "Allow this machine and user in the server's pg_hba.conf.",
    "connection option": "Remove or correct that option in the URL.",
    "too many": "Free a connection on the server, or raise the limit.",
}


class Postgres(Warehouse):
    dialect = "postgres"

    def _connect(self) -> Any:
        url = self.address.url
        given = url.translate_connect_args(username="user", database="dbname")
        options: dict[str, Any] = {**_DEFAULTS, **given, **url.query}
        try:
            connection = psycopg2.connect(**options)
        except psycopg2.Error as error:
            message = self._message(error)
            fixes = (fix for clue, fix in _FIXES.items() if clue in message)
            fix = next(fixes, "Check that the server is running, and the host and port in the URL.")
            raise self._not_connected(message, fix) from None
        connection.autocommit = True
        return connection

    def _fetch(self, connection: Any, sql: str) -> Fetched:
        prelude = _PRELUDE.format(
            statement=max(1, self.limits.statement_timeout_seconds * 1000),
            lock=max(1, self.limits.lock_timeout_seconds * 1000),
        )
        try:
            with connection.cursor() as cursor:
                cursor.execute(prelude + sql)
                return Fetched.of(cursor)
        except psycopg2.Error as error:
            if connection.closed:
                raise self._disconnected(self._message(error)) from None
            timed_out = error.pgcode in (errorcodes.QUERY_CANCELED, errorcodes.LOCK_NOT_AVAILABLE)
            raise (QueryTimeoutError if timed_out else QueryError)(self._message(error)) from None

    def _message(self, error: psycopg2.Error) -> str:
        first_line = error.diag.message_primary or str(error).strip().partition("\n")[0]
        return self.address.redact(" ".join(first_line.split()).rstrip("."))

    def catalog(self) -> Catalog:
        return postgres_catalog.tables(self.rows(postgres_catalog.TABLES))

    def statistics(self) -> Mapping[TableName, Statistics]:
        return postgres_catalog.statistics(self.rows(postgres_catalog.STATISTICS))

    def view_definitions(self) -> Mapping[TableName, str]:
        return self.definitions_of(self.view_versions())

    def structure_version(self) -> str:
        return postgres_lineage.structure_version(self)

    def view_versions(self) -> Mapping[TableName, str]:
        return postgres_lineage.view_versions(self)

    def definitions_of(self, views: Collection[TableName]) -> Mapping[TableName, str]:
        return postgres_lineage.definitions_of(self, views)

    def query_history(self) -> Sequence[LoggedStatement]:
        return postgres_lineage.query_history(self)

    def write_rights(self) -> Sequence[str]:
        return [right for (right,) in self.rows(grants.POSTGRES)]

    def timezone(self) -> tzinfo:
        with self._pool.connection() as connection:
            name = connection.get_parameter_status("TimeZone") or ""
        # PostgreSQL reads a bare offset the POSIX way, with the opposite sign, so only place names are taken as given.
        if "/" in name or name == "UTC":
            with suppress(InvalidInputError):
                return zone_named(name)
        [(offset,)] = self.rows("SELECT date_part('timezone', now())")
        return zone_or_offset(name, offset)

    def epoch(self, value: Tree, family: Family) -> Tree:
        # EXTRACT returns a numeric, which is several times slower.
        return trees.call("date_part", trees.text("epoch"), value)

    def parse_time(self, text: Tree, *, zoned: bool) -> Tree:
        parsed = trees.cast(text, Type.TIMESTAMPTZ if zoned else Type.TIMESTAMP)
        return trees.case((_matches(text, iso_text.TIME), self.epoch(parsed, Family.TIMESTAMP)))

    def parse_number(self, text: Tree) -> Tree:
        return trees.case((_matches(text, iso_text.NUMBER), trees.cast(text, Type.DOUBLE)))

    def evaluated_once(self, subquery: exp.Select) -> exp.Select:
        return subquery.offset(trees.number(0), copy=False)


def _matches(text: Tree, pattern: str) -> Tree:
    return trees.compare(exp.RegexpLike, text, trees.text(pattern))
