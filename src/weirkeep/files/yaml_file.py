"""A YAML file read into a Pydantic model. The model, not YAML's guesswork, decides what is text."""

import re
from math import isfinite
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from weirkeep.core import limits
from weirkeep.files.complaints import dotted
from weirkeep.files.document import Document, M, Origin, Problem, refusal
from weirkeep.files.shape import Place, Shape
from weirkeep.files.text import read_text
from weirkeep.files.yaml_syntax import UNQUOTED, compose, is_empty, line_of

_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,30})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+]?[0-9]+)?)?")

_Entries = dict[str, tuple[yaml.Node, yaml.Node]]


def read_yaml(path: Path | str, model: type[M]) -> M:
    """Raises one `InvalidInputError` that lists every problem with its line."""
    return read_document(path, model).validate(model)


def read_document(path: Path | str, model: type[BaseModel]) -> Document:
    return parse_document(read_text(path, most_bytes=limits.YAML_BYTES), str(path), model)


def parse_document(text: str, source: str, model: type[BaseModel]) -> Document:
    root = compose(text, source)
    shape, builder = Shape.of(model), _Builder(source)
    data = builder.build(root, shape, ()) if root else [] if shape.is_list else {}
    return Document(data, {(): Origin(source), **builder.origins}, builder.problems)


class _Builder:
    def __init__(self, source: str) -> None:
        self.source = source
        self.origins: dict[Place, Origin] = {}
        self.problems: list[Problem] = []
        self._seen: set[int] = set()
        self._aliased_values = self._aliased_characters = 0

    def build(self, node: yaml.Node, shape: Shape, place: Place) -> Any:
        self._count(node, len(place))
        self.origins.setdefault(place, self._origin(node))
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, shape, place)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, shape.item, (*place, index)) for index, item in enumerate(node.value)]
        if is_empty(node):
            return {} if shape.is_section and not shape.allows_none else None
        if node.tag == UNQUOTED and re.fullmatch("[“„].*[”“]|\u2018.*\u2019", node.value):
            self._note(node, f"'{dotted(place)}' is in curly quotes, which YAML keeps as text.", "Use straight ones.")
        return _whole_characters(node.value) if node.tag.endswith(":str") else _scalar(node.value, shape)

    def _mapping(self, node: yaml.Node, shape: Shape, place: Place) -> dict[str, Any]:
        data = {}
        for key, (key_node, value) in self._entries(node, len(place)).items():
            child = shape.child(key)
            if is_empty(value) and key in shape.fields and (child.is_list or key == "description"):
                continue
            self.origins[(*place, key)] = self._origin(key_node)
            data[key] = self.build(value, child, (*place, key))
        return data

    def _entries(self, node: yaml.Node, depth: int) -> _Entries:
        own: _Entries = {}
        merged: _Entries = {}
        for key, value in node.value:
            self._count(key, depth)
            if not isinstance(key, yaml.ScalarNode):
                self._note(key, "a list or a mapping stands where a key should.", "Quote any value that starts with {.")
            elif key.tag == UNQUOTED and key.value == "<<":
                merged = self._merged(value, depth + 1) | merged
            elif key.value in own:
                first = line_of(own[key.value][0])
                self._note(key, f"'{dotted((key.value,))}' is already set on line {first}.", "Keep one, or merge them.")
            else:
                own[key.value] = key, value
        return merged | own

    def _merged(self, node: yaml.Node, depth: int) -> _Entries:
        entries: _Entries = {}
        for source in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            self._count(source, depth)
            if isinstance(source, yaml.MappingNode):
                entries = self._entries(source, depth) | entries
            else:
                self._note(source, "'<<' can merge only mappings.", "Point it at the anchor of a section.")
        return entries

    def _count(self, node: yaml.Node, depth: int) -> None:
        if depth > limits.YAML_DEPTH:
            cause = f"aliases refer to themselves, or nest more than {limits.YAML_DEPTH} deep."
            raise refusal([Problem(self._origin(node), cause, "Write the values out.")])
        if id(node) not in self._seen:
            self._seen.add(id(node))
            return
        self._aliased_values += 1
        self._aliased_characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        values, characters = limits.YAML_ALIASED_VALUES, limits.YAML_ALIASED_CHARACTERS
        if self._aliased_values > values or self._aliased_characters > characters:
            cause = f"its aliases stand for more than {values:,} keys and values, or {characters:,} characters."
            raise refusal([Problem(self._origin(node), cause, "Use fewer aliases, or split the file.")])

    def _note(self, node: yaml.Node, cause: str, fix: str) -> None:
        self.problems.append(Problem(self._origin(node), cause, fix))

    def _origin(self, node: yaml.Node) -> Origin:
        return Origin(self.source, line_of(node))


def _whole_characters(text: str) -> str:
    """JSON escapes an emoji as two halves, which PyYAML leaves apart."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _scalar(text: str, shape: Shape) -> Any:
    """Only JSON's spellings are converted, and only where allowed. Pydantic converts the rest from text, or objects."""
    if text.lower() in ("true", "false") and shape.allows(bool):
        return text.lower() == "true"
    if _INTEGER.fullmatch(text) and shape.allows(int):
        return int(text)
    if _DECIMAL.fullmatch(text) and shape.allows(float) and isfinite(float(text)):
        # Where text will do too, 1.10 may be a version, and as a number it would lose its zero.
        return text if str in shape.types and text not in (str(float(text)), text.split(".")[0]) else float(text)
    return text
