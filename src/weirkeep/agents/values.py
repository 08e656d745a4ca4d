"""What steps hand to each other. It is all JSON, so that it can be stored."""

from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from weirkeep.files.shape import Shape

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


def fitted(arguments: Record, takes: type[BaseModel]) -> Record:
    """A skipped step's output counts as an empty list, or as left out. One value serves as a list of one."""
    fields, result = _fields(takes), {}
    for name, value in arguments.items():
        wants_list, is_required = fields.get(name, (False, True))
        if wants_list and not isinstance(value, list) and (value is not None or is_required):
            items = [] if value is None else records_in(value)
            result[name] = [value] if items is None and not str(value).startswith("[") else _unwrapped(value or [])
        elif value is not None or is_required:
            result[name] = value
    return result


@lru_cache(maxsize=512)
def _fields(takes: type[BaseModel]) -> dict[str, tuple[bool, bool]]:
    """For each, whether it takes only lists, and whether it is required."""
    found = {}
    for name, field in takes.model_fields.items():
        types = [each for each in Shape.of(field.annotation).types if each is not type(None)]
        found[field.alias or name] = all(Shape((each,)).is_list for each in types), field.is_required()
    return found
