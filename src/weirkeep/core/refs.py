"""How anything that Weirkeep knows about is named."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple, Self
from urllib.parse import quote, unquote


class TableName(NamedTuple):
    """A table within one warehouse, in the catalog's own spelling."""

    schema: str
    table: str

    def __str__(self) -> str:
        return f"{_quoted_if_ambiguous(self.schema)}.{_quoted_if_ambiguous(self.table)}"

    def to_json(self) -> dict[str, str]:
        return {"schema": self.schema, "table": self.table}


def _quoted_if_ambiguous(part: str) -> str:
    return '"' + part.replace('"', '""') + '"' if "." in part or part.startswith('"') else part


class RefKind(StrEnum):
    CONNECTION = "connection"
    SCHEMA = "schema"
    TABLE = "table"
    COLUMN = "column"
    MEASURE = "measure"
    CONNECTOR = "connector"
    HOST = "host"
    PLAYBOOK = "playbook"
    AGENT = "agent"
    EXECUTION = "execution"
    ENTITY = "entity"
    CLUSTER = "cluster"
    USER = "user"
    INCIDENT = "incident"
    PROPOSAL = "proposal"
    PROJECT = "project"


@dataclass(frozen=True, order=True)
class Ref:
    """The subject of a signal, a finding or an audit entry. Its text form is stored, and parses back exactly."""

    kind: RefKind
    path: tuple[str, ...]

    @classmethod
    def connection(cls, name: str) -> Self:
        return cls(RefKind.CONNECTION, (name,))

    @classmethod
    def table(cls, connection: str, name: TableName) -> Self:
        return cls(RefKind.TABLE, (connection, *name))

    @classmethod
    def column(cls, connection: str, name: TableName, column: str) -> Self:
        return cls(RefKind.COLUMN, (connection, *name, column))

    @classmethod
    def measure(cls, table: "Ref", name: str) -> Self:
        """Under a table that it rests on, which is its place in the lineage."""
        return cls(RefKind.MEASURE, (*table.path, name))

    @classmethod
    @lru_cache(maxsize=16_384)
    def parse(cls, text: str) -> Self:
        kind, _, path = text.partition(":")
        return cls(RefKind(kind), tuple(map(unquote, path.split("/")) if "%" in path else path.split("/")))

    @property
    def table_name(self) -> TableName:
        return TableName(self.path[1], self.path[2])

    @property
    def column_name(self) -> str | None:
        return self.path[3] if self.kind is RefKind.COLUMN else None

    @property
    def label(self) -> str:
        """For a sentence."""
        if self.kind in (RefKind.TABLE, RefKind.COLUMN):
            return ".".join((str(self.table_name), *self.path[3:]))
        if self.kind is RefKind.CONNECTOR:
            return f"connector {'.'.join(self.path)}"
        return f"{self.kind} {self.path[-1]}".strip()

    def __str__(self) -> str:
        return f"{self.kind}:" + "/".join(map(_escaped, self.path))


@lru_cache(maxsize=65_536)
def _escaped(part: str) -> str:
    return quote(part, safe="")


WHOLE_PROJECT = Ref(RefKind.PROJECT, ("",))
# One scope for all of them, since several may have one cause of failure.
ALL_CONNECTORS = Ref(RefKind.PROJECT, ("connectors",))
ALL_PLAYBOOKS = Ref(RefKind.PROJECT, ("playbooks",))
KNOWLEDGE_GRAPH = Ref(RefKind.PROJECT, ("graph",))
