"""What an adapter must do. It only reads, holds no lock between statements, and limits each statement's time."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any, ClassVar, NamedTuple, Self

from sqlglot import ErrorLevel, UnsupportedError, exp

from weirkeep.core.refs import TableName
from weirkeep.core.settings import ScanSettings
from weirkeep.store.seats import Seats
from weirkeep.warehouse import trees
from weirkeep.warehouse.address import FILE_ENGINES, Address
from weirkeep.warehouse.errors import QueryError, UnreachableError
from weirkeep.warehouse.pool import Pool
from weirkeep.warehouse.structure import Catalog, Family
from weirkeep.warehouse.trees import Tree

Row = Sequence[Any]
Type = exp.DType


@dataclass(frozen=True, slots=True)
class Statistics:
    """What a warehouse knows about a table without reading it."""

    # While this stays the same, so does the table. None where nothing can prove that.
    change_token: str | None = None
    estimated_rows: int | None = None
    # Columns on which a range of values is found without reading the rest. None if that holds for all of them.
    indexed: frozenset[str] | None = frozenset()
    # True where the warehouse keeps an exact count in its metadata.
    estimate_is_exact: bool = False
    # True where policies decide which rows this user sees.
    row_security: bool = False


class Fetched(list[Row]):
    """A statement's rows, with the names of its columns."""

    def __init__(self, rows: Iterable[Row], columns: Iterable[str]) -> None:
        super().__init__(rows)
        self.columns = list(columns)

    @classmethod
    def of(cls, cursor: Any) -> Self:
        return cls(cursor.fetchall(), (column[0] for column in cursor.description or ()))


class LoggedStatement(NamedTuple):
    sql: str
    # The session's schema, where the history tells it.
    schema: str | None = None


class Warehouse(ABC):
    """Connects on first use. Every method may raise `UnreachableError` or `QueryError`."""

    dialect: str
    # False where a second connection gains nothing.
    concurrent: ClassVar[bool] = True
    # False where a column's declared type says nothing of its values.
    enforces_types: ClassVar[bool] = True
    # How many tables' queries may share a statement.
    most_queries: ClassVar[int] = 50
    # False where `view_versions` takes a statement for each view.
    lists_views_at_once: ClassVar[bool] = True

    def __init__(self, address: Address, limits: ScanSettings) -> None:
        self.address = address
        self.limits = limits
        self.workers = limits.connections if self.concurrent else 1
        # True for a workspace, the one kind of database that Weirkeep itself writes.
        self.is_workspace = False
        self._pool = Pool(self._connect, self.workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def share_connections(self, seats: Seats) -> None:
        self._pool.seats = seats

    @abstractmethod
    def _connect(self) -> Any: ...

    @abstractmethod
    def _fetch(self, connection: Any, sql: str) -> Fetched: ...

    def _not_connected(self, message: str, fix: str) -> UnreachableError:
        return UnreachableError(f"Could not connect to {self.address}: {message}.", fix)

    def _disconnected(self, message: str) -> UnreachableError:
        return UnreachableError(f"Lost the connection to {self.address}: {message}.")

    def rows(self, sql: str) -> Fetched:
        with self._pool.connection() as connection:
            return self._fetch(connection, sql)

    @abstractmethod
    def catalog(self) -> Catalog:
        """Every table and view outside the system schemas, in a few statements."""

    @abstractmethod
    def view_definitions(self) -> Mapping[TableName, str]: ...

    def structure_version(self) -> str | None:
        """While this stays the same, so do the catalog and the views' definitions. None if nothing proves that."""
        return None

    def view_versions(self) -> Mapping[TableName, str]:
        """For each view, text that changes when its definition does. Every scan asks, so it must wait for no lock."""
        return self.view_definitions()

    def definitions_of(self, views: Collection[TableName]) -> Mapping[TableName, str]:
        """A view that a lock keeps from being read may be left out."""
        every = self.view_definitions()
        return {view: every[view] for view in views if view in every}

    def query_history(self) -> Sequence[LoggedStatement]:
        """Recent statements that may have written a table. They can hold users' values, so are never to be stored."""
        return ()

    def write_rights(self) -> Sequence[str] | None:
        """What this user may change, in a few words each. None where the engine does not tell."""
        return None

    def database(self) -> str | None:
        """What SQL puts before the schema to name a table of this warehouse."""
        if self.address.engine in FILE_ENGINES:
            return self.address.path.name.lstrip(".").partition(".")[0]
        return (self.address.url.database or "").partition("/")[0] or None

    def statistics(self) -> Mapping[TableName, Statistics]:
        return {}

    def timezone(self) -> tzinfo:
        """The zone in which this warehouse writes timestamps that carry none."""
        return UTC

    def sql(self, tree: Tree) -> str:
        try:
            return tree.sql(self.dialect, copy=False, comments=False, unsupported_level=ErrorLevel.RAISE)
        except UnsupportedError as error:
            raise QueryError(f"the query cannot be written for this warehouse: {str(error).rstrip('.')}") from None

    def source(self, table: TableName, alias: str = trees.ROW_ALIAS) -> exp.Table:
        return exp.Table(
            this=trees.name(table.table), db=trees.name(table.schema), alias=exp.TableAlias(this=trees.name(alias))
        )

    @abstractmethod
    def epoch(self, value: Tree, family: Family) -> Tree:
        """Seconds since 1970. A value without a zone is counted as if it were in UTC, whatever the session's zone."""

    @abstractmethod
    def parse_time(self, text: Tree, *, zoned: bool) -> Tree:
        """As `epoch`, from ISO 8601 text that has, or lacks, an offset. NULL if it is not a time."""

    def parse_number(self, text: Tree) -> Tree:
        """NULL if the text is not a number."""
        return trees.cast(text, Type.DOUBLE, or_null=True)

    def as_text(self, value: Tree) -> Tree:
        return trees.cast(value, Type.VARCHAR)

    def floor(self, value: Tree) -> Tree:
        return exp.Floor(this=value.copy())

    def evaluated_once(self, subquery: exp.Select) -> exp.Select:
        """Keeps the engine from copying the subquery's expressions to each place that uses them."""
        return subquery

    def time_literal(self, moment: datetime, family: Family) -> Tree:
        """Compares with a column of `family` without wrapping the column, so that an index on it is used."""
        if family is Family.DATE:
            return trees.cast(trees.text(moment.date().isoformat()), Type.DATE)
        spelled = trees.text(moment.isoformat(" ", "seconds"))
        return trees.cast(spelled, Type.TIMESTAMPTZ if family is Family.TIMESTAMP_TZ else Type.TIMESTAMP)
