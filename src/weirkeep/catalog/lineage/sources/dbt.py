"""A dbt project's models, seeds and snapshots, and what it declares about them and its sources."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from weirkeep.catalog.lineage.annotations import Annotations, Exposure
from weirkeep.catalog.lineage.names import Names
from weirkeep.catalog.lineage.records import SourceKind, SourceName, digest
from weirkeep.catalog.lineage.sources.base import Script, Source
from weirkeep.core.refs import TableName
from weirkeep.core.typed import MOST_MINUTES
from weirkeep.files.folders import file_stamp

if TYPE_CHECKING:
    from weirkeep.catalog.lineage.sources.manifest import Manifest, Node, Relation


class Dbt(Source):
    def __init__(self, location: str, path: Path, dialect: str, database: str | None) -> None:
        self.name = SourceName(SourceKind.DBT, location)
        self._path = path
        self._dialect = dialect
        self._database = (database or "").casefold()

    def stamp(self) -> str:
        return file_stamp(self._path)

    def versions(self) -> Mapping[str, str]:
        """What a person wrote, and after a slash what dbt compiled it to."""
        return {
            key: f"{digest(node.raw_code, script.target, script.parents)}/{script.sql and digest(script.sql)}"
            for key, node in self._tables.items()
            for script in [self._script(node)]
        }

    def is_lesser(self, version: str, stored: str) -> bool:
        """dbt compiles only the models that a command selects, and `dbt parse` none."""
        return version.endswith("/") and stored.startswith(version) and stored != version

    def scripts(self, keys: Collection[str]) -> Mapping[str, Script]:
        return {key: self._script(self._tables[key]) for key in keys}

    def database_aliases(self) -> Collection[str]:
        return self._aliases

    def annotations(self, names: Names) -> Annotations:
        def named(table: "Relation") -> TableName:
            return names.resolve(table.parts, None, self._aliases).name

        manifest, found = self._manifest, Annotations()
        for table in (*manifest.sources.values(), *self._tables.values()):
            # A table that is both a source and a model ends up with the model's.
            found.asset_keys[named(table)] = table.asset_key
            if owners := manifest.owners_of(table):
                found.owners[named(table)] = owners
        for source in manifest.sources.values():
            name = named(source)
            if minutes := source.freshness and source.freshness.minutes:
                found.sla_minutes[name] = min(minutes, found.sla_minutes.get(name, MOST_MINUTES))
        for shown in manifest.exposures.values():
            exposure = Exposure(
                shown.label or shown.name, shown.type, next(iter(shown.owner.contacts), None), shown.url
            )
            found.exposures.append((exposure, [named(table) for table in manifest.tables_read_by(shown)]))
        return found

    def _script(self, node: "Node") -> Script:
        parents = tuple(table.parts for table in self._manifest.tables_read_by(node))
        return Script(node.sql, self._dialect, node.schema_name, node.parts, defines_target=True, parents=parents)

    @cached_property
    def _aliases(self) -> Collection[str]:
        """A manifest that never names this database was compiled for a copy of it, such as a developer's."""
        built = Counter((node.database or "").casefold() for node in self._tables.values())
        read = {(source.database or "").casefold() for source in self._manifest.sources.values()}
        return () if self._database in {*built, *read} else [name for name, _ in built.most_common(1)]

    @cached_property
    def _tables(self) -> Mapping[str, "Node"]:
        return {key: node for key, node in self._manifest.nodes.items() if node.is_table}

    @cached_property
    def _manifest(self) -> "Manifest":
        # A scan that finds the file unchanged need not build the models.
        from weirkeep.catalog.lineage.sources.manifest import read_manifest

        return read_manifest(self._path)
