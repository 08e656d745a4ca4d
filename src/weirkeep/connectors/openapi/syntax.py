"""A document's text as plain data. Such documents are far larger than the YAML files that people write by hand."""

import json
import re
from typing import Any

import yaml

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.json_file import parse_json
from weirkeep.files.text import refuse_web_page
from weirkeep.files.yaml_syntax import explain, without_stray_spaces

_FIX = "Give the OpenAPI document itself, as JSON or YAML."
_LITERAL = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,30})(\.[0-9]{0,30}[1-9])?")


def parse(text: str, source: str) -> Any:
    if len(text) > limits.OPENAPI_BYTES:
        raise InvalidInputError(f"{source} is larger than the limit of {limits.OPENAPI_BYTES / 1e6:g} MB.", "Split it.")
    text = text.lstrip("\ufeff")
    refuse_web_page(text[:5000], source, "an OpenAPI document")
    if not text.strip() or re.match(r'\s*\{\s*"', text):
        return parse_json(text, source, _FIX)
    if "\xa0" in text or "\t" in text:
        text = without_stray_spaces(text)
    try:
        return _built(text, source)
    except yaml.MarkedYAMLError as error:
        line, cause, fix = explain(error, text)
        raise InvalidInputError(f"{source}, line {line}: {cause}", f"{fix} {_FIX}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InvalidInputError(f"{source}: this is not valid YAML.", _FIX) from None


def _built(text: str, source: str) -> Any:
    """From the parser's events, without recursion and without YAML's guesses, by which `no` and `010` are not text."""
    anchors: dict[str | None, Any] = {}
    open_values: list[tuple[list[Any], str | None]] = [([], None)]
    merged = 0
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            open_values.append(([], event.anchor))
        elif isinstance(event, yaml.AliasEvent):
            open_values[-1][0].append(anchors.get(event.anchor))
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = event.value if event.style else _plain(event.value)
            open_values[-1][0].append(anchors[event.anchor])
        elif isinstance(event, yaml.CollectionEndEvent):
            items, anchor = open_values.pop()
            anchors[anchor] = _mapping(items) if isinstance(event, yaml.MappingEndEvent) else items
            open_values[-1][0].append(anchors[anchor])
            merged += max(0, len(anchors[anchor]) - len(items))
        if len(open_values) - 1 > limits.JSON_DEPTH or merged > limits.OPENAPI_MERGED_KEYS:
            most = f"{limits.JSON_DEPTH} levels and {limits.OPENAPI_MERGED_KEYS:,} merged keys"
            raise InvalidInputError(f"{source} is nested too deeply, or merges too much: it may have {most}.", _FIX)
    return next(iter(open_values[0][0]), None)


def _plain(text: str) -> Any:
    if text in ("", "~", "Null", "NULL"):
        return None
    word = text.lower() if text in ("True", "TRUE", "False", "FALSE") else text
    return json.loads(word) if _LITERAL.fullmatch(word) else text


def _mapping(items: list[Any]) -> dict[str, Any]:
    pairs = zip(items[::2], items[1::2], strict=True)
    own = {key if isinstance(key, str) else json.dumps(key): value for key, value in pairs if _is_scalar(key)}
    bases = own.pop("<<", None)
    for base in bases[:20] if isinstance(bases, list) else [bases]:
        own = base | own if isinstance(base, dict) else own
    return own


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, list | dict)
