"""YAML text to a tree of nodes, within limits that keep a small file from costing much."""

import re
from contextlib import suppress
from typing import Any

import yaml

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.document import Origin, Problem, refusal

_WORTH_HURRYING = 4000
UNQUOTED = "unquoted"
_STANDARD_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_QUOTE_IT = "Put the value in quotes."
_ADVICE = (
    ("undefined alias", "a value starts with '*' but names no anchor.", _QUOTE_IT),
    ("undefined tag", "a value starts with '!'.", _QUOTE_IT),
    ("cannot start any token", "a value starts with a character that YAML reserves.", _QUOTE_IT),
    ("escape", "a backslash in double quotes starts an escape.", "Use single quotes."),
    ("quoted scalar", "a quote is never closed.", "Close it."),
    ("flow", "a bracket is never closed, or a comma is missing.", "Close it, or put the value in quotes."),
    ("expected ':'", "a key has no colon.", "Write 'key: value', with a space after the colon."),
    (
        "mapping values are not allowed",
        "a key is not expected here.",
        "Check the indentation and the colon of this line and the one above, and quote any value that holds ': '.",
    ),
)


class _Limited(yaml.composer.Composer):
    depth = 0
    values = 0

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        # YAML 1.1 would decide here that `no` is false and `010` is 8. The model decides later instead.
        return UNQUOTED if kind is yaml.ScalarNode and implicit[0] else "tag:yaml.org,2002:str"

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        self.values += 1
        if self.values > limits.YAML_VALUES:
            raise _LimitError(
                self._line(), f"there are more than {limits.YAML_VALUES:,} keys and values.", "Split the file."
            )
        if self.depth > limits.YAML_DEPTH:
            raise _LimitError(self._line(), f"values are nested more than {limits.YAML_DEPTH} deep.", "Flatten them.")
        node = super().compose_node(parent, index)
        self.depth -= 1
        if node is not None and node.tag != UNQUOTED and node.tag not in _STANDARD_TAGS:
            raise _LimitError(
                line_of(node), "a value starts with '!', which marks a tag, and tags are not read.", _QUOTE_IT
            )
        return node

    def _line(self) -> int:
        return int(self.peek_event().start_mark.line) + 1  # type: ignore[attr-defined]


class _Composer(_Limited, yaml.SafeLoader):
    pass


class _FastComposer(_Limited, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """libyaml reads five times as fast, but words its errors in another way."""

    def __init__(self, text: str) -> None:
        super(yaml.composer.Composer, self).__init__(text)
        self.anchors = {}


def _documents(text: str) -> list[yaml.Node]:
    if len(text) > _WORTH_HURRYING and "\t" not in text:
        with suppress(yaml.YAMLError, ValueError):
            return list(yaml.compose_all(text, _FastComposer))
    return list(yaml.compose_all(text, _Composer))


class _LimitError(Exception):
    """Holds a line, a cause and a fix."""


def line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def is_empty(node: yaml.Node) -> bool:
    return node.tag == UNQUOTED and node.value in ("", "~", "null", "Null", "NULL")


def compose(text: str, source: str) -> yaml.Node | None:
    text = without_stray_spaces(text)
    try:
        documents = [node for node in _documents(text) if not is_empty(node)]
    except _LimitError as error:
        raise _refusal(source, *error.args) from None
    except yaml.MarkedYAMLError as error:
        raise _refusal(source, *explain(error, text)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise _refusal(source, line, "there is a control character.", "Remove it.") from None
    except (ValueError, OverflowError):
        raise _refusal(source, 0, "a backslash escape names no character.", "Use single quotes.") from None
    if len(documents) > 1:
        raise _refusal(source, line_of(documents[1]), "a second document starts here.", "Remove the '---' above it.")
    return documents[0] if documents else None


def without_stray_spaces(text: str) -> str:
    """Tabs and pasted no-break spaces are harmless where they only separate, though PyYAML stumbles on them."""
    if re.search(r"[:-]\s+[|>][-+\d]*\s*(#.*)?$", text, re.MULTILINE):
        return text  # Inside a block of text they are content.
    lines = []
    for line in text.split("\n"):
        start = re.match(r"[ \xa0]*(-[ \xa0\t]+)?([\w.-]+:[ \xa0\t]+)?", line)
        end = start.end() if start else 0
        lines.append((re.sub(r"[\xa0\t]", " ", line[:end]) + line[end:]).rstrip(" \t\xa0"))
    return "\n".join(lines)


def explain(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str, str]:
    """PyYAML's own message quotes the file, which may hold a secret."""
    said = f"{error.context} {error.problem}"
    began_earlier = any(part in said for part in ("quoted scalar", "flow", "expected ':'"))
    mark = (error.context_mark if began_earlier else None) or error.problem_mark
    line = mark.line + 1 if mark else 1
    if error.problem_mark and text[error.problem_mark.index :].startswith("\t"):
        return error.problem_mark.line + 1, "there is a tab, which YAML does not allow here.", "Use spaces."
    if error.problem_mark and text[error.problem_mark.index :].startswith("```"):
        return line, "there is a Markdown code fence.", "Remove the lines that start with ```."
    for sign, cause, fix in _ADVICE:
        if sign in said:
            return line, cause, fix
    return line, "this is not valid YAML.", "Indent the keys of a section alike, and quote values that hold symbols."


def _refusal(source: str, line: int, cause: str, fix: str) -> InvalidInputError:
    return refusal([Problem(Origin(source, line), cause, fix)])
