"""Any other engine that has a SQLAlchemy dialect. Nothing is committed, but only the user's grants forbid writing."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlglot import exp

from weirkeep.core.deadlines import finished_within
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.refs import TableName
from weirkeep.core.settings import ScanSettings
from weirkeep.warehouse import trees
from weirkeep.warehouse.adapters import reflection
from weirkeep.warehouse.adapters.portable_epoch import portable_epoch
from weirkeep.warehouse.address import Address
from weirkeep.warehouse.base import Fetched, Type, Warehouse
from weirkeep.warehouse.engines import dialect_of
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError
from weirkeep.warehouse.structure import Catalog, Family
from weirkeep.warehouse.trees import Tree

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Session:
    """An engine with one connection at rest, which it replaces when a statement had to be abandoned."""

    engine: sa.Engine

    def close(self) -> None:
        self.engine.dispose()


class Generic(Warehouse):
    most_queries = 20
    lists_views_at_once = False

    def __init__(self, address: Address, limits: ScanSettings) -> None:
        super().__init__(address, limits)
        self.dialect = dialect_of(address.url.get_dialect().name)

    def _connect(self) -> Any:
        try:
            session = _Session(sa.create_engine(self.address.url, poolclass=sa.QueuePool, pool_size=1, max_overflow=-1))
            self._within_limit(session, lambda _: None)
        except ImportError as error:
            raise InvalidInputError(
                f"The driver for {self.address.url.drivername} is not installed ({error}).",
                f"Install the package that provides '{error.name}', or name another driver in the URL.",
            ) from None
        except Exception as error:
            fix = "Check that the server is running, and the host, port, user, password and database in the URL."
            raise self._not_connected(self._message(error), fix) from None
        return session

    def _fetch(self, connection: Any, sql: str) -> Fetched:
        # Without parameters, a driver leaves % and : in names alone.
        verbatim = {"no_parameters": True}

        def fetch(open_: sa.Connection) -> Fetched:
            result = open_.exec_driver_sql(sql, execution_options=verbatim)
            return Fetched(result, result.keys())

        return self._run(connection, fetch)

    def catalog(self) -> Catalog:
        with self._pool.connection() as session:
            return self._run(session, reflection.tables)

    def view_definitions(self) -> Mapping[TableName, str]:
        with self._pool.connection() as session:
            return self._run(session, reflection.view_definitions)

    def _run(self, session: _Session, work: Callable[[sa.Connection], Result]) -> Result:
        try:
            return self._within_limit(session, work)
        except QueryTimeoutError:
            raise
        # Not every dialect wraps its driver's errors.
        except Exception as error:
            if getattr(error, "connection_invalidated", False):
                raise self._disconnected(self._message(error)) from None
            raise QueryError(self._message(error)) from None

    def _within_limit(self, session: _Session, work: Callable[[sa.Connection], Result]) -> Result:
        """There is no common way to set a limit on the server, so we stop waiting, and cancel if the driver can."""
        in_use, limit = [], self.limits.statement_timeout_seconds

        def run() -> Result:
            with session.engine.connect() as connection:
                in_use.append(connection.connection.dbapi_connection)
                return work(connection)

        if outcome := finished_within(limit, run):
            return outcome.result()
        note = "" if any(map(_cancel, in_use)) else ", and may still be running on the server"
        raise QueryTimeoutError(f"the statement ran past its limit of {limit:g} s{note}")

    def _message(self, error: Exception) -> str:
        first_line = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        return self.address.redact(first_line.rstrip("."))

    def sql(self, tree: Tree) -> str:
        # SQL Server and Oracle, among others, cannot group by position.
        if self.dialect in ("tsql", "oracle", "") and isinstance(tree, exp.Select) and tree.args.get("group"):
            tree = tree.copy()
            for key in list(tree.args["group"].expressions):
                if key.is_int:
                    key.replace(tree.expressions[key.to_py() - 1].unalias().copy())
        return super().sql(tree)

    def epoch(self, value: Tree, family: Family) -> Tree:
        return portable_epoch(value, family)

    def parse_time(self, text: Tree, *, zoned: bool) -> Tree:
        to, family = (Type.TIMESTAMPTZ, Family.TIMESTAMP_TZ) if zoned else (Type.TIMESTAMP, Family.TIMESTAMP)
        return self.epoch(self._lenient_cast(text, to), family)

    def parse_number(self, text: Tree) -> Tree:
        return self._lenient_cast(text, Type.DOUBLE)

    def _lenient_cast(self, text: Tree, to: Type) -> Tree:
        """On an engine without TRY_CAST this is a plain cast, and junk fails the table."""
        try:
            return trees.rendered(self.sql(trees.cast(text, to, or_null=bool(self.dialect))))
        except QueryError:
            return trees.rendered(self.sql(trees.cast(text, to)))


def _cancel(driver_connection: Any) -> bool:
    with suppress(Exception):
        driver_connection.cancel()
        return True
    return False
