"""Splits an expression into its words."""

import re
from typing import NamedTuple

from weirkeep.agents.references import BRACED
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import one_line

_STEPS = r"(?:\.\w+|\[-?\d{1,9}\])*"
_TOKEN = re.compile(
    rf"""(?P<reference>{BRACED}{_STEPS})
    |(?P<number>(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w))
    |(?P<text>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
    |(?P<field>`[^`]+`{_STEPS})
    |(?P<word>\w+{_STEPS})
    |(?P<symbol><=|>=|==|!=|<>|&&|\|\||[-+*/%<>=!(),\[\]])
    |(?P<space>\s+)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Token(NamedTuple):
    kind: str
    text: str
    position: int


class ExpressionError(InvalidInputError):
    @classmethod
    def at(cls, source: str, position: int, cause: str, fix: str = "") -> "ExpressionError":
        return cls(f"The expression '{one_line(source, 100)}' {cause} at character {position + 1}.", fix)


def refuse_too_long(source: str) -> None:
    if len(source) > limits.EXPRESSION_CHARACTERS:
        raise ExpressionError(
            f"An expression has at most {limits.EXPRESSION_CHARACTERS:,} characters.", "Use a join instead."
        )


def tokenize(source: str) -> list[Token]:
    refuse_too_long(source)
    tokens, position = [], 0
    while position < len(source):
        if not (found := _TOKEN.match(source, position)):
            is_quote = source[position] in "'\"`"
            cause = "has a quote that is never closed" if is_quote else f"has a stray {source[position]!r}"
            raise ExpressionError.at(source, position, cause)
        if found.lastgroup != "space":
            tokens.append(Token(found.lastgroup or "", found[0], position))
        position = found.end()
    return tokens


def unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _ESCAPES.get(found[2], found[2])

    return re.sub(r"""\\(?:u([0-9a-fA-F]{4})|([ntr'"\\]))""", character, text)
