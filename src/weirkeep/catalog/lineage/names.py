"""Finds the catalog's table for a name as SQL spells it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from weirkeep.catalog.lineage.records import digest
from weirkeep.core.names import spelling_of
from weirkeep.core.refs import TableName
from weirkeep.warehouse.structure import Catalog

# Where PostgreSQL, Snowflake, DuckDB, SQLite, Trino and SQL Server put a table that names no schema.
_USUAL_SCHEMAS = ("public", "main", "default", "dbo")
_GUESSED = 0.6


class Resolved(NamedTuple):
    name: TableName
    confidence: float = 1.0


class Names:
    def __init__(self, catalog: Catalog, database: str | None) -> None:
        self.catalog = catalog
        self.database = database

    @cached_property
    def stamp(self) -> str:
        return digest(sorted((*name, self.columns(name)) for name in self.catalog))

    def columns(self, name: TableName) -> list[str] | None:
        table = self.catalog.get(name)
        return [column.name for column in table.columns] if table and table.columns else None

    def column(self, table: TableName, spelled: str) -> str:
        """In the catalog's spelling, if it is there."""
        return spelling_of(spelled, self.columns(table) or ()) or spelled

    def resolve(self, parts: Sequence[str], schema: str | None, aliases: Collection[str] = ()) -> Resolved:
        """`schema` is searched first for a bare name, and `aliases` are other names of this database.

        A table that the catalog lacks keeps its name, with its database in front of the schema if that is another.
        """
        *qualifiers, table = (part for part in parts if part) if any(parts) else ("",)
        if not qualifiers:
            return self._bare(table, schema)
        if len(qualifiers) > 1 and not self._is_ours(qualifiers[-2], aliases):
            return Resolved(TableName(".".join(qualifiers).lower(), table.lower()))
        if found := self._in_schema(qualifiers[-1], table):
            return Resolved(found)
        # DuckDB takes `database.table` for a table of the main schema.
        if len(qualifiers) == 1 and self._is_ours(qualifiers[0], aliases) and (found := self._in_schema("main", table)):
            return Resolved(found)
        return Resolved(TableName(self._schemas.get(qualifiers[-1].casefold(), qualifiers[-1]), table))

    def _bare(self, table: str, schema: str | None) -> Resolved:
        path = [schema] if schema else []
        path += [self._schemas[name] for name in (*_USUAL_SCHEMAS, self._folded_database) if name in self._schemas]
        if found := next(filter(None, (self._in_schema(candidate, table) for candidate in path)), None):
            return Resolved(found)
        if len(namesakes := self._namesakes.get(table.casefold(), ())) == 1:
            return Resolved(namesakes[0], _GUESSED)
        return Resolved(TableName(path[0] if path else _USUAL_SCHEMAS[0], table), _GUESSED)

    def _in_schema(self, schema: str, table: str) -> TableName | None:
        if (exact := TableName(schema, table)) in self.catalog:
            return exact
        namesakes = self._namesakes.get(table.casefold(), ())
        return next((name for name in namesakes if name.schema.casefold() == schema.casefold()), None)

    def _is_ours(self, database: str, aliases: Collection[str]) -> bool:
        return not self.database or database.casefold() in (self._folded_database, *aliases)

    @property
    def _folded_database(self) -> str:
        return (self.database or "").casefold()

    @cached_property
    def _namesakes(self) -> dict[str, Sequence[TableName]]:
        found = defaultdict(list)
        for name in sorted(self.catalog):
            found[name.table.casefold()].append(name)
        return dict(found)

    @cached_property
    def _schemas(self) -> dict[str, str]:
        return {name.schema.casefold(): name.schema for name in sorted(self.catalog)}
