"""What the semantic tools take, in the forms in which clients send it."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from weirkeep.app.semantic.querying import QueryRequest
from weirkeep.core import limits
from weirkeep.core.validators import ONE_OR_MORE, without_nulls

_Name = Annotated[str, Field(max_length=500)]
# A client puts every row before its model, so it gets few unless it asks for more.
ROWS_UNASKED = 200
_SPEAKER = re.compile(r"(?im)^[^\w\n]*(user|human|question|q|assistant|ai|answer|a|system)\W*:\**")
_ASKERS = ("user", "human", "question", "q")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # Some clients send null for every argument that they do not use.
    _null_is_left_out = model_validator(mode="before")(without_nulls)


class Gathering(_Strict):
    query: str = Field(description="The question, in plain words.")
    conversation_context: list[str] | str | None = Field(None, description="The earlier questions, the oldest first.")

    @field_validator("conversation_context", mode="before")
    @classmethod
    def _from_messages(cls, given: Any) -> Any:
        if isinstance(given, list) and all(isinstance(each, dict) and "role" in each for each in given):
            return [each.get("content") for each in given if each["role"] in _ASKERS]
        return given

    @property
    def conversation(self) -> list[str]:
        """Of a transcript, only what the user said."""
        given = self.conversation_context or []
        turns = given.splitlines() if isinstance(given, str) else given
        _, *parts = _SPEAKER.split("\n".join(turns))
        spoken = zip(parts[::2], parts[1::2], strict=True)
        return [text for speaker, text in spoken if speaker.lower() in _ASKERS] if parts else turns


class Search(_Strict):
    query: str
    top: int | None = Field(None, ge=1, le=25, description="Exactly this many tables.")


class WhichTable(_Strict):
    table_name: _Name = Field(description="An entry's name, or SCHEMA.TABLE.")


class WhichTables(_Strict):
    tables: Annotated[list[_Name], ONE_OR_MORE] = Field(
        min_length=1, max_length=limits.JOINED_TABLES, description="Entries' names, or SCHEMA.TABLE."
    )


class MeasureSearch(_Strict):
    name: _Name = Field("", description="A name, or any words. Leave it out to list the measures.")


class WhichMeasure(_Strict):
    name: _Name


class RuleSearch(_Strict):
    query: str = Field("", description="Any words. With no tables either, the rules are listed.")
    tables: Annotated[list[_Name], ONE_OR_MORE] = Field([], max_length=limits.JOINED_TABLES)


class WhichRule(_Strict):
    rule_name: _Name


class Querying(QueryRequest, _Strict):
    limit: int | None = Field(None, ge=0, le=10**12, description=f"Without it, {ROWS_UNASKED} rows at most.")
    explain: bool = Field(False, description="Give the SQL without running it.")
