"""The `dagster` section of `weirkeep.yaml`. `docs/own-dagster.md` describes it."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from weirkeep.core.console_settings import DagsterUrl
from weirkeep.core.dagster_keys import can_hold_checks
from weirkeep.core.declarations import Names
from weirkeep.core.sections import Section
from weirkeep.core.typed import MOST_MINUTES

PLACEHOLDER = re.compile(r"\{(connection|schema|table|dbt)\}")


class AssetKeyRule(Section):
    tables: Names
    connection: str | None = None
    # Null leaves the tables as assets of Weirkeep's own.
    key: str | None
    lowercase: bool = False

    @field_validator("key")
    @classmethod
    def _is_a_key(cls, key: str | None) -> str | None:
        if key is not None and not can_hold_checks(PLACEHOLDER.sub("x", key).split("/")):
            raise ValueError(
                "join its parts with '/', and make each of letters, digits, '_', '-', '.', "
                "{connection}, {schema}, {table} and {dbt}"
            )
        return key


class DagsterSettings(Section):
    """With a `url`, the project runs as code locations in that Dagster, and not under `weirkeep up`."""

    url: DagsterUrl | None = None
    dbt_keys: bool = True
    asset_keys: tuple[AssetKeyRule, ...] = ()
    rescan_minutes: int = Field(5, ge=0, le=MOST_MINUTES)
    spare_backfills: bool = True
    most_table_assets: int = Field(1000, ge=1)

    @model_validator(mode="after")
    def _names_the_dagster(self) -> Self:
        if self.asset_keys and not self.url:
            raise ValueError("'asset_keys' are the keys of a Dagster of your own, so add its 'url'")
        return self
