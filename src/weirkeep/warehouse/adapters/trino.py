"""Trino, one catalog a connection. A cluster has no zone of its own, so times without one are read as UTC."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import requests
from trino import exceptions
from trino.auth import BasicAuthentication, JWTAuthentication
from trino.client import ClientSession, TrinoQuery, TrinoRequest
from trino.constants import HEADER_STARTED_TRANSACTION

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.refs import TableName
from weirkeep.core.settings import ScanSettings
from weirkeep.warehouse import iso_text, trees
from weirkeep.warehouse.adapters import history, trino_catalog
from weirkeep.warehouse.adapters.options import Readers, flag, url_options
from weirkeep.warehouse.address import Address
from weirkeep.warehouse.base import Fetched, LoggedStatement, Type, Warehouse
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError, UnreachableError
from weirkeep.warehouse.structure import Catalog, Family
from weirkeep.warehouse.trees import Tree

_OPTIONS: Readers = {"ssl": flag, "ssl_ca": str, "access_token": str}
_FORM = "Use trino://USER@HOST:8080/CATALOG, or trino://USER:PASSWORD@HOST:443/CATALOG."
_NO_TRANSACTION = "NONE"
_NETWORK_ERRORS = (exceptions.HttpError, exceptions.TrinoConnectionError, requests.RequestException)
_REQUEST_SECONDS = 30


class Trino(Warehouse):
    dialect = "trino"
    # Each query takes two or three stages, and a cluster warns at 50 and refuses at 150.
    most_queries = 10

    def __init__(self, address: Address, limits: ScanSettings) -> None:
        super().__init__(address, limits)
        url = address.url
        self._options = url_options(address, _OPTIONS)
        self._catalog = (url.database or "").partition("/")[0].lower()
        if not (url.host and url.username and self._catalog):
            raise InvalidInputError("The URL must name a user, a host and a catalog.", _FORM)
        self._secure = self._options.get("ssl", bool(address.secrets or "ssl_ca" in url.query or url.port == 443))
        if address.secrets and not self._secure:
            raise InvalidInputError("Trino takes a password or a token only over TLS.", "Remove ssl=false.")

    def _connect(self) -> Any:
        url = self.address.url
        limit = f"{max(1, self.limits.statement_timeout_seconds * 1000):.0f}ms"
        session = ClientSession(
            user=url.username or "",
            catalog=self._catalog,
            source="weirkeep",
            timezone="UTC",
            properties={"query_max_run_time": limit},
            transaction_id=_NO_TRANSACTION,
        )
        http = requests.Session()
        http.verify = self._options.get("ssl_ca", True)
        port, scheme = url.port or (443 if self._secure else 8080), "https" if self._secure else "http"
        request = TrinoRequest(
            url.host or "", port, session, http, scheme, self._authentication(), request_timeout=_REQUEST_SECONDS
        )
        connection = _Session(request, http)
        try:
            connection.run("SELECT 1")
        except (*_NETWORK_ERRORS, OSError, exceptions.TrinoQueryError) as error:
            connection.close()
            fix = "Check that the server is running, and the host, the port, the user and the password in the URL."
            raise self._not_connected(self._message(error), fix) from None
        return connection

    def _authentication(self) -> BasicAuthentication | JWTAuthentication | None:
        url = self.address.url
        if token := self._options.get("access_token"):
            return JWTAuthentication(token)
        return BasicAuthentication(url.username or "", url.password) if url.password else None

    def _fetch(self, connection: Any, sql: str) -> Fetched:
        session: _Session = connection
        try:
            return session.run_read_only(sql)
        except exceptions.TrinoQueryError as error:
            message = self._message(error)
            if error.error_name == "CATALOG_NOT_FOUND" and f"'{self._catalog}'" in message:
                raise UnreachableError(
                    f"There is no catalog '{self._catalog}'.", "Check the catalog in the URL."
                ) from None
            raise (QueryTimeoutError if error.error_name == "EXCEEDED_TIME_LIMIT" else QueryError)(message) from None
        except _NETWORK_ERRORS as error:
            raise self._disconnected(self._message(error)) from None

    def _message(self, error: Exception) -> str:
        if isinstance(error, exceptions.TrinoQueryError):
            return self.address.redact(error.message.partition("\n")[0].rstrip("."))
        # The HTTP library wraps the cause in several layers of its own.
        cause: BaseException = error
        while cause.__context__:
            cause = cause.__context__
        return self.address.redact(" ".join(str(cause).split())[:300].rstrip("."))

    def catalog(self) -> Catalog:
        return trino_catalog.tables(self.rows, self.sql(trees.text(self._catalog)))

    def view_definitions(self) -> Mapping[TableName, str]:
        return {TableName(schema, view): sql for schema, view, sql in self.rows(trino_catalog.VIEWS) if sql}

    def query_history(self) -> list[LoggedStatement]:
        return history.logged_statements(self, history.TRINO)

    def epoch(self, value: Tree, family: Family) -> Tree:
        # The session is in UTC.
        return trees.call("to_unixtime", value)

    def parse_time(self, text: Tree, *, zoned: bool) -> Tree:
        wall = trees.cast(iso_text.with_space(_part(text, iso_text.WALL_PART)), Type.TIMESTAMP, or_null=True)
        seconds = self.epoch(wall, Family.TIMESTAMP)
        if zoned:
            seconds = iso_text.less_offset(seconds, _part(text, iso_text.OFFSET_PART))
        return trees.case((_matches(text, iso_text.TIME), seconds))

    def parse_number(self, text: Tree) -> Tree:
        return trees.case((_matches(text, iso_text.NUMBER), trees.cast(text, Type.DOUBLE, or_null=True)))


@dataclass(frozen=True)
class _Session:
    """Uses the client below its DB-API, which cannot start a read-only transaction."""

    request: TrinoRequest
    http: requests.Session

    def run(self, sql: str) -> Fetched:
        query = TrinoQuery(self.request, sql)
        rows = list(query.execute())
        return Fetched(rows, (column["name"] for column in query.columns or ()))

    def run_read_only(self, sql: str) -> Fetched:
        try:
            self._begin()
            return self.run(sql)
        finally:
            if self.request.transaction_id != _NO_TRANSACTION:
                with suppress(exceptions.TrinoQueryError):
                    self.run("ROLLBACK")
            self.request.transaction_id = _NO_TRANSACTION

    def _begin(self) -> None:
        response, started = self.request.post("START TRANSACTION READ ONLY"), None
        while True:
            started = response.headers.get(HEADER_STARTED_TRANSACTION, started)
            if not (more := self.request.process(response).next_uri):
                break
            response = self.request.get(more)
        self.request.transaction_id = started or _NO_TRANSACTION

    def close(self) -> None:
        self.http.close()


def _part(text: Tree, pattern: str) -> Tree:
    return trees.call("regexp_extract", text, trees.text(pattern))


def _matches(text: Tree, pattern: str) -> Tree:
    return trees.call("regexp_like", text, trees.text(pattern))
