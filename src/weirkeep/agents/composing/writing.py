"""Values as YAML that any reader takes alike, whether or not it thinks that `no` is false and `010` is 8."""

import json
import re
from decimal import Decimal
from typing import Any

_PLAIN = re.compile(r"[^\W\d][\w./@-]*(,? [\w./@()'?-]+)*")
_WORDS = {"true", "false", "null", "yes", "no", "on", "off"}


def inline(value: Any, style: str = "", *, in_flow: bool = True) -> str:
    """`style` is the quote that the value before it had."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, float):
        digits = f"{Decimal(repr(value)):f}"
        return digits if "." in digits else f"{digits}.0"
    if not isinstance(value, str):
        return json.dumps(value)
    if style == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    is_plain = _PLAIN.fullmatch(value) and value.lower() not in _WORDS and not (in_flow and re.search("[,?]", value))
    return value if is_plain and style != '"' else '"' + "".join(map(_escaped, value)) + '"'


def _escaped(character: str) -> str:
    if character in '"\\\n\t':
        return json.dumps(character)[1:-1]
    return character if character.isprintable() else f"\\U{ord(character):08x}"


def is_one_line(value: Any, *, literal: bool) -> bool:
    if isinstance(value, str):
        lines = value.split("\n")
        is_tidy = all(line.isprintable() and line == line.rstrip() for line in lines) and value == value.strip()
        return not (literal and len(lines) > 1 and is_tidy)
    if isinstance(value, list):
        return not any(isinstance(each, dict | list) for each in value)
    return not (isinstance(value, dict) and value)


def after_key(value: Any, column: int, *, literal: bool, is_item: bool = False) -> str:
    """What follows the colon of a key, or the dash of an item, that stands in that column."""
    margin = "\n" + " " * (column + 2)
    if is_one_line(value, literal=literal):
        return " " + inline(value, in_flow=False)
    if isinstance(value, str):
        return " |-" + "".join(margin + line if line else "\n" for line in value.split("\n"))
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    lines = margin.join(entry(key, each, column + 2, literal=literal) for key, each in entries)
    return (" " if is_item and isinstance(value, dict) else margin) + lines


def entry(key: str | int, value: Any, column: int, *, literal: bool) -> str:
    is_item = isinstance(key, int)
    return ("-" if is_item else f"{inline(key)}:") + after_key(value, column, literal=literal, is_item=is_item)
