"""A warehouse's lineage, in the catalog's own spelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from weirkeep.core.hashing import hash_of
from weirkeep.core.refs import TableName

# Stands for every column of a table whose columns are not known.
EVERY_COLUMN = "*"


class SourceKind(StrEnum):
    VIEWS = "views"
    DBT = "dbt"
    SQL_FILES = "sql_files"
    QUERY_HISTORY = "query_history"

    @property
    def confidence(self) -> float:
        """A file may not be what runs, and a statement that once ran may never run again."""
        return {SourceKind.SQL_FILES: 0.9, SourceKind.QUERY_HISTORY: 0.8}.get(self, 1.0)


class SourceName(NamedTuple):
    kind: SourceKind
    # The file or folder, as the settings spell it.
    location: str = ""

    def __str__(self) -> str:
        return f"{self.kind.replace('_', ' ').replace('sql', 'SQL')} {self.location}".strip()


class TableEdge(NamedTuple):
    parent: TableName
    child: TableName
    confidence: float


class ColumnEdge(NamedTuple):
    parent: TableName
    parent_column: str
    child: TableName
    # None when the child needs the column, as in a filter or a join, but takes no values from it.
    child_column: str | None
    confidence: float


class Problem(NamedTuple):
    line: int | None
    cause: str


@dataclass(frozen=True)
class Basis:
    """What a script's lineage rests on. While none of it changes, the script is not parsed again."""

    version: str
    text: str
    schema: str | None
    # The tables as the script names them, those of them that were in the catalog, and a digest of their columns.
    names: Sequence[Sequence[str]]
    found: int
    columns: str


@dataclass(frozen=True)
class Traced:
    """What one view, dbt model, file or logged statement says."""

    basis: Basis
    tables: Sequence[TableEdge]
    columns: Sequence[ColumnEdge]
    problems: Sequence[Problem]


def digest(*parts: object) -> str:
    return hash_of(parts, 24)
