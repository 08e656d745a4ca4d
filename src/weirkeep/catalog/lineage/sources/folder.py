"""A folder of SQL files."""

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from weirkeep.catalog.lineage.names import Names
from weirkeep.catalog.lineage.records import SourceKind, SourceName, digest
from weirkeep.catalog.lineage.sources.base import Parts, Script, Source
from weirkeep.core import limits
from weirkeep.core.errors import NotFoundError, WeirkeepError
from weirkeep.core.lineage_settings import SqlFolder
from weirkeep.files.folders import file_stamp, files_under
from weirkeep.files.text import read_text


class Folder(Source):
    def __init__(self, settings: SqlFolder, path: Path, dialect: str, names: Names) -> None:
        self.name = SourceName(SourceKind.SQL_FILES, settings.folder)
        self._settings = settings
        self._path = path
        self._dialect = settings.dialect or dialect
        self._names = names

    def stamp(self) -> str:
        return digest(self._stamps)

    def versions(self) -> Mapping[str, str]:
        return {key: digest(self._stamps[key], self._table_named_like(path)) for key, path in self._files.items()}

    def scripts(self, keys: Collection[str]) -> Mapping[str, Script]:
        if self._settings.dialect:
            from weirkeep.catalog.lineage.sql.dialects import grammar_of

            grammar_of(self._settings.dialect)
        return {key: self._script(self._files[key]) for key in keys}

    def _script(self, path: Path) -> Script:
        try:
            sql = read_text(path, most_bytes=limits.LINEAGE_CHARACTERS)
        except WeirkeepError as error:
            return Script(problem=_printable(str(error)))
        return Script(sql, self._dialect, self._settings.default_schema, self._table_named_like(path))

    def _table_named_like(self, path: Path) -> Parts | None:
        """A bare query in `marts/orders.sql`, `marts.orders.sql` or `orders.sql` defines that table, if it exists."""
        for parts in ((path.parent.name, path.stem), path.stem.split(".")):
            found = self._names.resolve(parts, self._settings.default_schema).name
            if found in self._names.catalog:
                return tuple(found)
        return None

    @cached_property
    def _stamps(self) -> Mapping[str, str]:
        how = (self._dialect, self._settings.default_schema)
        return {key: digest(file_stamp(path), how) for key, path in self._files.items()}

    @cached_property
    def _files(self) -> Mapping[str, Path]:
        found = {_printable(path.relative_to(self._path).as_posix()): path for path in files_under(self._path, ".sql")}
        if not found:
            raise NotFoundError(f"{self._path} holds no .sql file.", "Check the path, or remove it from `lineage.sql`.")
        return found


def _printable(text: str) -> str:
    """A file's name need not be valid UTF-8."""
    return text.encode(errors="backslashreplace").decode()
