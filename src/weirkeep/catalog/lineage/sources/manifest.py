"""The parts of a dbt `manifest.json` that matter to lineage, from dbt 1.0 on."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.walking import reachable
from weirkeep.files.json_file import read_json

_REMAKE = "Run `dbt compile`, and give the manifest.json that it writes to target/."
_MINUTES = {"minute": 1, "hour": 60, "day": 1440}
_BUILT = ("model", "seed", "snapshot")


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class Owner(_Part):
    name: str | None = None
    email: str | list[str] | None = None

    @property
    def contacts(self) -> list[str]:
        return _texts(self.email) or _texts(self.name)


class Group(_Part):
    name: str
    owner: Owner = Owner()


class DependsOn(_Part):
    nodes: list[str] = []


class Dependent(_Part):
    depends_on: DependsOn = DependsOn()


class Exposure(Dependent):
    name: str
    label: str | None = None
    type: str = "exposure"
    owner: Owner = Owner()
    url: str | None = None


class Threshold(_Part):
    count: int | None = None
    period: Literal["minute", "hour", "day"] | None = None


class Freshness(_Part):
    warn_after: Threshold | None = None
    error_after: Threshold | None = None

    @property
    def minutes(self) -> int | None:
        """The age at which dbt first complains."""
        given = filter(None, (self.warn_after, self.error_after))
        return min((t.count * _MINUTES[t.period] for t in given if t.period and t.count and t.count > 0), default=None)


class Config(_Part):
    materialized: str | None = None
    schema_name: str | None = Field(None, alias="schema")
    meta: dict[str, Any] | None = None


class Relation(Dependent):
    database: str | None = None
    schema_name: str | None = Field(alias="schema")
    name: str
    alias: str | None = Field(None, validation_alias=AliasChoices("alias", "identifier"))
    config: Config = Config()
    meta: dict[str, Any] | None = None
    source_meta: dict[str, Any] | None = None
    group: str | None = None

    @property
    def parts(self) -> tuple[str, ...]:
        given = (self.database, self.schema_name, self.alias or self.name)
        return tuple(part.strip('"`') for part in given if part)

    @property
    def named_owners(self) -> list[str]:
        named = (_texts(meta.get("owner")) for meta in (self.config.meta, self.meta, self.source_meta) if meta)
        return next(filter(None, named), [])

    @property
    def asset_key(self) -> list[str]:
        """As dagster-dbt's default translator gives it."""
        declared = (self.config.meta or self.meta or {}).get("dagster")
        return (_texts(declared.get("asset_key")) if isinstance(declared, dict) else []) or self._default_key()

    def _default_key(self) -> list[str]:
        return [self.name] if self.config.schema_name is None else [self.config.schema_name, self.name]


class Node(Relation):
    resource_type: str
    language: str | None = None
    version: str | float | None = None
    raw_code: str | None = Field(None, validation_alias=AliasChoices("raw_code", "raw_sql"))
    compiled_code: str | None = Field(None, validation_alias=AliasChoices("compiled_code", "compiled_sql"))

    @property
    def is_table(self) -> bool:
        return self.resource_type in _BUILT and self.config.materialized != "ephemeral"

    @property
    def sql(self) -> str:
        return (self.compiled_code or "") if self.language in (None, "sql") else ""

    def _default_key(self) -> list[str]:
        return [self.alias or self.name] if self.version else super()._default_key()


class SourceTable(Relation):
    source_name: str = ""
    freshness: Freshness | None = None

    def _default_key(self) -> list[str]:
        return [self.source_name, self.name]


class Manifest(_Part):
    nodes: dict[str, Node]
    sources: dict[str, SourceTable] = {}
    exposures: dict[str, Exposure] = {}
    groups: dict[str, Group] = {}
    metrics: dict[str, Dependent] = {}
    semantic_models: dict[str, Dependent] = {}
    functions: dict[str, Dependent] = {}

    def tables_read_by(self, reader: Dependent) -> list[Relation]:
        """Ephemeral models, metrics and functions are seen through."""
        keys = sorted(reachable(reader.depends_on.nodes, self._seen_through))
        return [table for key in keys if (table := self._table(key))]

    def _table(self, key: str) -> Relation | None:
        node = self.nodes.get(key)
        return node if node and node.is_table else self.sources.get(key)

    def _seen_through(self, key: str) -> Iterable[str]:
        between = (
            self.nodes.get(key) or self.metrics.get(key) or self.semantic_models.get(key) or self.functions.get(key)
        )
        return between.depends_on.nodes if between and not self._table(key) else ()

    def owners_of(self, table: Relation) -> list[str]:
        group = next((group for group in self.groups.values() if group.name == table.group), None)
        return table.named_owners or (group.owner.contacts if group else [])


def read_manifest(path: Path) -> Manifest:
    document = read_json(path, most_bytes=limits.MANIFEST_BYTES, fix=_REMAKE)
    if not _is_manifest(document):
        raise InvalidInputError(f"{path} is JSON, but not a dbt manifest.", _REMAKE)
    try:
        return Manifest.model_validate({key: part for key, part in document.items() if part is not None})
    except ValidationError as error:
        first = error.errors()[0]
        cause = "this is missing" if first["type"] == "missing" else first["msg"].replace("Input", "this", 1)
        cause = cause.partition(" or instance of")[0]
        raise InvalidInputError(f"{path}, at {_place(first['loc'])}: {cause}.", _REMAKE) from None


def _is_manifest(document: Any) -> bool:
    """dbt's catalog.json has nodes too."""
    if not isinstance(document, dict) or "nodes" not in document:
        return False
    metadata = document.get("metadata")
    kind = metadata.get("dbt_schema_version") if isinstance(metadata, dict) else None
    return not kind or "/manifest/" in str(kind)


def _place(steps: Iterable[object]) -> str:
    return " > ".join(map(str, steps))


def _texts(value: object) -> list[str]:
    """`meta` is free in form, so an owner may be a name, a list of them, or a name with an address."""
    if isinstance(value, dict):
        return _texts(value.get("email")) or _texts(value.get("name"))
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value.strip()] if isinstance(value, str) and value.strip() else []
