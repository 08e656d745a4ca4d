"""What steps hand to each other. It is all JSON, so that it can be stored."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

Record = dict[str, Any]
# Where a step's output keeps its main list, in order of preference.
LIST_FIELDS = ("results", "files", "changes", "documents", "entities", "matches", "paths")


def records_in(value: Any) -> list[Any] | None:
    """A list as it is, or the list that a step's whole output holds. None for anything else."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        return None
    if isinstance(columns := value.get("columns"), list) and isinstance(rows := value.get("rows"), list):
        return [dict(zip(columns, row, strict=False)) for row in rows]
    return next((value[name] for name in LIST_FIELDS if isinstance(value.get(name), list)), None)


def _unwrapped(value: Any) -> Any:
    found = records_in(value)
    return value if found is None else found


# For an input: `{gifts}` serves as well as `{gifts.results}`.
Records = Annotated[list[Record], BeforeValidator(_unwrapped)]


class Arguments(BaseModel):
    """The base of what an action takes."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class RecordSet(BaseModel):
    results: list[Record]
    count: int


class Origin(BaseModel):
    """Where data came from."""

    # A connector's id, or the name of the action that fetched it.
    source: str
    # None unless `source` is a connector.
    endpoint: str | None = None
    # What was asked, as `name=value, name=value`.
    query: str = ""
    at: datetime
