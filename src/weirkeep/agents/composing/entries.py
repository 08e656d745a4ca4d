"""What is typed into a field, and the value that it stands for. What does not fit stays text, and is marked."""

import json
import re
from contextlib import suppress
from math import isfinite
from typing import Any, Literal

from weirkeep.agents.composing.editing import data_of, value_at, with_value, without
from weirkeep.agents.references import whole_reference
from weirkeep.files.json_file import load_json
from weirkeep.files.shape import Place

Reading = Literal["text", "any", "list", "lines", "values"]
_SHORTHANDS = {"data_sources": "connector_id", "skills": "skill_id", "destinations": "type"}


def shown(value: Any, reading: Reading) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        # In quotes, or the text 12 would come back as a number.
        return json.dumps(value, ensure_ascii=False) if reading == "any" and value and _any(value) != value else value
    if reading in ("list", "lines", "values") and isinstance(value, list):
        joined = ("\n" if reading == "lines" else ", ").join(shown(each, "text") for each in value)
        if understood(joined, reading) == value:
            return joined
    return json.dumps(value, ensure_ascii=False)


def understood(typed: str, reading: Reading) -> Any:
    """None for an empty field."""
    if not (typed := typed.strip()):
        return None
    if reading == "text" or whole_reference(typed):
        return typed
    if reading == "any" or (typed.startswith("[") and isinstance(_any(typed), list)):
        return _any(typed)
    parts = [part.strip() for part in typed.split("\n" if reading == "lines" else ",") if part.strip()]
    return list(map(_any, parts)) if reading == "values" else parts


def _any(typed: str) -> Any:
    with suppress(ValueError, RecursionError):
        if typed != "null" and not re.search(r"\\u[dD][89a-fA-F]|\\u0000", typed):
            return load_json(typed, parse_constant=_finite, parse_float=_finite)
    return typed


def _finite(digits: str) -> float:
    if not isfinite(number := float(digits)):
        raise ValueError(digits)
    return number


def longhand(place: Place, value: Any) -> Any:
    """A word that stands for a whole section, such as a connector's id among the data sources, as that section."""
    if not isinstance(value, str) or len(place) < 2:
        return value
    around, key = place[-2:]
    if around == "inputs" and len(place) == (3 if place[0] == "playbook" else 4):
        return {"name" if isinstance(key, int) else "type": value}
    if key == "schedule" and place[0] in ("playbook", "playbooks") and len(place) <= 3:
        return {"cron": value}
    return {_SHORTHANDS[str(around)]: value} if around in _SHORTHANDS and isinstance(key, int) else value


def written_out(text: str, place: Place) -> str:
    """With no such word in the way to that place."""
    for end in range(2, len(place)):
        value = value_at(data_of(text), place[:end])
        if (section := longhand(place[:end], value)) is not value:
            text = with_value(text, place[:end], section)
    return text


def entered(text: str, place: Place, value: Any) -> str:
    text = written_out(text, place)
    return without(text, place) if value is None else with_value(text, place, value)
