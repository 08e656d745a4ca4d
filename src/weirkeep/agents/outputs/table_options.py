"""What a playbook says about the table that it writes."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from weirkeep.agents.outputs.column_types import KIND_NAMED, Kind
from weirkeep.agents.values import Arguments
from weirkeep.core.validators import ONE_OR_MORE

OWN_TABLES = "_weirkeep"


def _kind(name: Any) -> Any:
    return KIND_NAMED.get(name.strip().upper(), name) if isinstance(name, str) else name


class ColumnChoice(Arguments):
    column: str | None = Field(None, description="The column's name")
    type: Annotated[Kind | None, BeforeValidator(_kind)] = Field(None, description="The column's type")

    @model_validator(mode="before")
    @classmethod
    def _from_a_word(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        # In small letters, `date` is far likelier to be meant as a name.
        name = re.sub(r"\([\d, ]*\)$", "", given).strip().upper()
        return {"type": name} if name in KIND_NAMED and given != "date" else {"column": given}


Fields = Annotated[list[str], ONE_OR_MORE]


class TableOptions(Arguments):
    create_if_missing: bool = Field(True, description="Make the table if there is none")
    schema_mapping: dict[str, ColumnChoice] = Field({}, description="For a field, its column's type or name")
    deduplication_key: Fields = Field([], description="The fields that tell a record which is already there")
    mode: Literal["append", "update", "replace"] = Field(
        "append", description="Add rows, also renew those with the same key, or put them in the place of all"
    )
    workspace_id: str | None = Field(None, description="A group of databases")
    database_id: str | None = Field(None, description="A group of tables")

    @model_validator(mode="after")
    def _can_update(self) -> Self:
        if self.mode == "update" and not self.deduplication_key:
            raise ValueError("'mode: update' needs a deduplication_key")
        return self


def name_prefix(workspace_id: str | None, database_id: str | None) -> str:
    """Groups are part of a table's name, so that one query, quota and connection cover all of an owner's tables."""
    return "".join(re.sub(r"\W", "_", group.strip()) + "__" for group in (workspace_id, database_id) if group)
