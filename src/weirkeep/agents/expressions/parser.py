"""Parses an expression by the binding power of its operators."""

import math
from functools import lru_cache, reduce
from typing import Any

from weirkeep.agents.expressions.functions import FUNCTIONS
from weirkeep.agents.expressions.nodes import Expression, Node, Scope
from weirkeep.agents.expressions.operators import BINARY, is_true, joined
from weirkeep.agents.expressions.tokens import ExpressionError, Token, tokenize, unescaped
from weirkeep.agents.references import Reference, pieces, step_into
from weirkeep.core import limits
from weirkeep.core.errors import did_you_mean

_SPELLINGS = {"=": "==", "<>": "!=", "&&": "and", "||": "or", "!": "not", "is": "=="}
_NOT, _COMPARISON, _SIGN = 3, 4, 7
_POWERS = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in", "not in", "contains"), _COMPARISON),
    **dict.fromkeys("+-", 5),
    **dict.fromkeys("*/%", 6),
}
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}


@lru_cache(maxsize=256)
def parse(source: str) -> Expression:
    parser = _Parser(source)
    root = parser.expression(0, 0)
    if parser.ahead.kind != "end":
        raise parser.unexpected()
    return Expression(source, root, tuple(parser.braced), tuple(parser.bare))


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = [*tokenize(source), Token("end", "", len(source))][::-1]
        self.braced: list[Reference] = []
        self.bare: list[Reference] = []

    @property
    def ahead(self) -> Token:
        return self.tokens[-1]

    def expression(self, power: int, depth: int) -> Node:
        left, compared = self._operand(depth), False
        while _POWERS.get(name := self._operator(), 0) > power:
            if compared and _POWERS[name] == _COMPARISON:
                raise self._error("has two comparisons in a row", "Join them with 'and'.")
            compared, depth = _POWERS[name] == _COMPARISON, depth + 1
            if self.tokens.pop().text.lower() == "is" and self._take("not"):
                name = "!="
            elif name == "not in":
                self.tokens.pop()
            left = _combined(name, left, self.expression(_POWERS[name], depth))
        return left

    def unexpected(self) -> ExpressionError:
        if self.ahead.kind == "end":
            return self._error("ends too soon")
        return self._error(f"cannot have {self.ahead.text[:30]}", "Put text in quotes, and odd names in backticks.")

    def _operand(self, depth: int) -> Node:
        if depth > limits.EXPRESSION_DEPTH:
            raise self._error(
                f"is nested more than {limits.EXPRESSION_DEPTH} deep", "Split it, or use 'in' with a list."
            )
        if self._take("not"):
            denied = self.expression(_NOT, depth + 1)
            return lambda scope: not is_true(denied(scope))
        if self._take("-"):
            return _combined("-", _constant(0), self.expression(_SIGN, depth + 1))
        if self._take("("):
            inner = self.expression(0, depth + 1)
            self._expect(")")
            return inner
        if self._take("["):
            items = self._items("]", depth)
            return lambda scope: [item(scope) for item in items]
        if self.ahead.kind in ("end", "symbol") or self._operator() in _POWERS:
            raise self.unexpected()
        token = self.tokens.pop()
        return self._call(token, depth) if token.kind == "word" and self._take("(") else self._value(token)

    def _value(self, token: Token) -> Node:
        if token.kind == "number":
            if len(token.text) > 100 or not math.isfinite(float(token.text)):
                raise ExpressionError.at(self.source, token.position, "has a number that is too large")
            return _constant(int(token.text) if token.text.isdigit() else float(token.text))
        if token.kind == "text":
            parts = [self._followed(p) if isinstance(p, Reference) else _constant(unescaped(p)) for p in _inside(token)]
            return parts[0] if len(parts) == 1 else lambda scope: joined(*(part(scope) for part in parts))
        if token.kind == "reference":
            return self._followed(Reference.parse(token.text))
        if token.text.lower() in _CONSTANTS:
            return _constant(_CONSTANTS[token.text.lower()])
        _, name, rest = token.text.split("`") if token.kind == "field" else ("", "", token.text)
        field = Reference(name, Reference.parse(f"_{rest}").steps) if name else Reference.parse(rest)
        self.bare.append(field)
        return lambda scope: reduce(step_into, field.steps, scope.get(field.name))

    def _followed(self, reference: Reference) -> Node:
        self.braced.append(reference)
        return reference.follow

    def _call(self, token: Token, depth: int) -> Node:
        name, given = token.text.lower(), self._items(")", depth)
        if name != "if" and name not in FUNCTIONS:
            fix = did_you_mean(name, FUNCTIONS, f"The functions are if, {', '.join(FUNCTIONS)}.")
            raise ExpressionError.at(self.source, token.position, f"calls the unknown function {name[:30]}", fix)
        fewest, most = (3, 3) if name == "if" else FUNCTIONS[name][:2]
        if not fewest <= len(given) <= most:
            fix = f"It takes {fewest}{f' to {most}' if most > fewest else ''}."
            raise ExpressionError.at(self.source, token.position, f"gives {name} {len(given)} values", fix)
        if name == "if":
            return lambda scope: given[1 if is_true(given[0](scope)) else 2](scope)
        return lambda scope: FUNCTIONS[name].call(*(each(scope) for each in given))

    def _items(self, closing: str, depth: int) -> list[Node]:
        items: list[Node] = []
        while not self._take(closing):
            if items:
                self._expect(",")
            items.append(self.expression(0, depth + 1))
        return items

    def _operator(self) -> str:
        word = self.ahead.text.lower() if self.ahead.kind in ("word", "symbol") else ""
        return "not in" if word == "not" and self.tokens[-2].text.lower() == "in" else _SPELLINGS.get(word, word)

    def _take(self, text: str) -> bool:
        if found := self._operator() == text:
            self.tokens.pop()
        return found

    def _expect(self, text: str) -> None:
        if not self._take(text):
            raise self.unexpected()

    def _error(self, cause: str, fix: str = "") -> ExpressionError:
        return ExpressionError.at(self.source, self.ahead.position, cause, fix)


def _inside(token: Token) -> list[str | Reference]:
    return list(pieces(token.text[1:-1]))


def _constant(value: Any) -> Node:
    return lambda _: value


def _combined(name: str, left: Node, right: Node) -> Node:
    if name == "and":
        return lambda scope: is_true(left(scope)) and is_true(right(scope))
    if name == "or":
        return lambda scope: is_true(left(scope)) or is_true(right(scope))
    work = BINARY[name]

    def result(scope: Scope) -> Any:
        return work(left(scope), right(scope))

    return result
