"""The entries of `checks` in `weirkeep.yaml`. `docs/column-checks.md` describes them."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from weirkeep.core.records import Severity
from weirkeep.core.validators import ONE_OR_MORE

LearnedCheck = Literal[
    "null_rate", "zero_rate", "categories", "mean", "min_max", "distinct_count", "duplicate_keys", "orphaned_keys"
]
LEARNED_CHECKS: tuple[str, ...] = get_args(LearnedCheck)
_TAKEN_NAMES = frozenset(
    ("schema", "freshness", "volume", "columns", "not_null", "unique", "accepted_values", "range", *LEARNED_CHECKS)
)

Names = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], ONE_OR_MORE, Field(min_length=1)]


class _Entry(BaseModel):
    # Values stay as they were written, until the type of their column says what they are.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True)


class Limits(_Entry):
    min: str | None = None
    max: str | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        return self


class Declaration(_Entry):
    tables: Names
    connection: str | None = None

    columns: Names = ()
    exclude: Names = ()
    metrics: Annotated[tuple[LearnedCheck, ...], ONE_OR_MORE, Field(min_length=1)] = ()
    filled_later: Names = ()
    key: Names = ()
    references: dict[str, str] = Field(default_factory=dict)

    not_null: Names = ()
    unique: Annotated[tuple[Names, ...], ONE_OR_MORE] = ()
    accepted_values: dict[str, Names] = Field(default_factory=dict)
    range: dict[str, Limits] = Field(default_factory=dict)
    name: str | None = None
    sql: str | None = None
    severity: Severity | None = None

    @field_validator("name")
    @classmethod
    def _is_free(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,79}", name):
            raise ValueError("use letters, digits and underscores, as in refunds_within_total")
        if name and name.lower() in _TAKEN_NAMES:
            raise ValueError("a built-in check has that name, so choose another")
        return name

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        has_rule = self.not_null or self.unique or self.accepted_values or self.range or self.sql is not None
        if (self.sql is None) != (self.name is None):
            raise ValueError("'sql' and 'name' go together, so add the one that is missing")
        if self.metrics and not self.columns:
            raise ValueError("'metrics' needs 'columns', such as 'columns: all'")
        if self.severity and not has_rule:
            raise ValueError("'severity' is for rules and SQL checks, and this entry has none")
        if not (has_rule or self.learns or self.exclude or self.filled_later):
            raise ValueError("it checks nothing, so add 'columns: all', a rule or 'sql'")
        return self

    @property
    def learns(self) -> bool:
        return bool(self.columns or self.key or self.references)
