"""Puts values into an expression that is worked out later, for each record. They stay values."""

import json
from typing import Any

from weirkeep.agents.expressions.nodes import Scope
from weirkeep.agents.expressions.parser import parse
from weirkeep.agents.expressions.tokens import ExpressionError, refuse_too_long, tokenize


def with_literals(source: str, scope: Scope) -> str:
    """The same expression, with no reference in braces left."""
    for token in reversed(tokenize(source)):
        if token.kind in ("reference", "text") and (part := parse(token.text)).braced:
            end = token.position + len(token.text)
            source = source[: token.position] + _literal(part.evaluate(scope), token.text) + source[end:]
            refuse_too_long(source)
    return source


def _literal(value: Any, written: str) -> str:
    if isinstance(value, dict):
        raise ExpressionError(f"{written} is an object, which an expression cannot hold.", "Name one of its fields.")
    if isinstance(value, list):
        return f"[{', '.join(_literal(item, written) for item in value)}]"
    if isinstance(value, str):
        return "'" + "".join(f"\\u{ord(each):04x}" if each in "{}'\\" else each for each in value) + "'"
    return f"({json.dumps(value)})"
