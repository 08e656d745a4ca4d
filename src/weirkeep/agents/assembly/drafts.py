"""A draft: an agent's text, and the connectors that would be saved with it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from weirkeep.agents.composing.editing import data_of, with_value
from weirkeep.agents.composing.merging import Merge
from weirkeep.files.shape import Place


@dataclass
class Draft:
    text: str
    # The text of each new or changed connector, by its id.
    connectors: dict[str, str] = field(default_factory=dict)


def values_in(data: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from values_in(value, (*place, key))
    else:
        yield place, data


def rewritten(text: str, before: Any, after: Any) -> str:
    """`text` holds the values `before`. Only those that differ are written, so its comments and layout stay."""
    merge = Merge(text)
    merge.take((), before, before, after)
    return merge.text


def retargeted(text: str, old: str, new: str, tools: Mapping[str, str]) -> str:
    """The agent calls the connector `new` wherever it called `old`, by its id or by the names of its `tools`."""
    for place, value in list(values_in(data_of(text))):
        if value == old and (place[-1] in ("connector", "connector_id") or place[:-1] == ("data_sources",)):
            text = with_value(text, place, new)
        elif value in tools and (place[-1] == "action" or "tools" in place[-2:]):
            text = with_value(text, place, tools[value])
    return text


def self_approving(data: Mapping[str, Any]) -> set[Place]:
    return {place for place, value in values_in(data) if place[-1:] == ("approval_policy",) and value != "ask"}
