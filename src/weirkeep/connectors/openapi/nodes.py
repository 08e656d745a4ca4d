"""A place in a document. It follows local references, and a part of the wrong kind reads as a missing one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from weirkeep.core.wording import one_line

_MOST_PARTS = 50


@dataclass(eq=False)
class Document:
    data: Any
    unresolved: dict[str, None] = field(default_factory=dict)

    def node(self, value: Any) -> "Node":
        beside: dict[str, Any] = {}
        for _ in range(_MOST_PARTS):
            if not (isinstance(value, dict) and isinstance(reference := value.get("$ref"), str)):
                break
            beside = {key: each for key, each in value.items() if key != "$ref"} | beside
            value = self._target(reference)
        else:
            value = None
        return Node(self, value | beside if beside and isinstance(value, dict) else value)

    def _target(self, reference: str) -> Any:
        value = self.data if reference.startswith("#/") else None
        for step in unquote(reference).split("/")[1:]:
            holder = {str(at): each for at, each in enumerate(value)} if isinstance(value, list) else value
            value = holder.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(holder, dict) else None
        if value is None:
            self.unresolved[one_line(reference)[:200]] = None
        return value


@dataclass(frozen=True, eq=False)
class Node:
    document: Document
    value: Any

    def __bool__(self) -> bool:
        return bool(self.value)

    def __getitem__(self, key: str) -> "Node":
        return self.document.node(self.value.get(key) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator["Node"]:
        return map(self.document.node, self.value if isinstance(self.value, list) else ())

    def entries(self) -> dict[str, "Node"]:
        return {key: self[key] for key in self.value} if isinstance(self.value, dict) else {}

    @property
    def scalar(self) -> str | bool | int | float | None:
        return None if isinstance(self.value, list | dict) else self.value

    @property
    def number(self) -> str | bool | int | float | None:
        """Some generators put quotes around one."""
        is_quoted = isinstance(self.value, str) and re.fullmatch(r"-?[0-9]{1,18}", self.value)
        return int(self.value) if is_quoted else self.scalar

    @property
    def text(self) -> str:
        return "" if self.scalar is None else one_line(str(self.scalar)[:2000])


class Schema:
    """With the parts of `allOf`, and the one choice of `oneOf` or `anyOf` that is not null, taken as its own."""

    def __init__(self, node: Node) -> None:
        self._parts = [node]
        for part in self._parts:
            choices = [each for each in (*part["oneOf"], *part["anyOf"]) if each["type"].text != "null"]
            self._parts += [*part["allOf"], *(choices if len(choices) == 1 else ())][: _MOST_PARTS - len(self._parts)]

    def __getitem__(self, key: str) -> Node:
        return next((found for part in self._parts if (found := part[key]).value is not None), self._parts[0][key])

    @cached_property
    def properties(self) -> dict[str, Node]:
        return {name: each for part in self._parts for name, each in part["properties"].entries().items()}

    @property
    def required(self) -> set[str]:
        return {each.text for part in self._parts for each in part["required"]}

    @property
    def type(self) -> str:
        """Empty where it is not known."""
        named = [each.text for each in (self["type"], *self["type"]) if each.text not in ("", "null")]
        if named:
            return named[0] if len(named) == 1 else ""
        return "object" if self.properties else "array" if self["items"] else ""

    @property
    def items(self) -> "Schema":
        return Schema(self["items"])
