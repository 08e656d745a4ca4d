"""What the operators mean. As in SQL, arithmetic on null gives null, and null is not more or less than anything."""

import math
import operator
from collections.abc import Callable
from typing import Any

from weirkeep.agents.references import as_text, text_of_all
from weirkeep.agents.scalars import DATE_LENGTH, as_number, as_time
from weirkeep.agents.values import records_in
from weirkeep.core.wording import one_line

_PLAIN_NUMBERS = (int, float)


def is_true(value: Any) -> bool:
    """A step's output is true if it has records. Inputs arrive as text, so the words for no are false."""
    if isinstance(value, str):
        return value.strip().lower() not in ("", "false", "no", "0")
    items = records_in(value)
    return bool(value if items is None else items)


def number(value: Any) -> int | float:
    if (found := as_number(value)) is None:
        raise TypeError(f"{described(value)} is not a number")
    return found


def described(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "an object"
    return f"'{one_line(as_text(value), 40)}'"


def _alike(left: Any, right: Any) -> tuple[Any, Any]:
    """A number meets text as a number, and a day meets a time as a day."""
    if isinstance(left, str) and isinstance(right, str):
        if not ((first := as_time(left)) and (second := as_time(right))):
            return left, right
        return (first.date(), second.date()) if min(len(left), len(right)) == DATE_LENGTH else (first, second)
    if isinstance(left, bool) != isinstance(right, bool):
        return as_text(left).lower(), as_text(right).lower()
    numbers = as_number(left), as_number(right)
    return (left, right) if None in numbers else numbers


def equal(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return left is right
    first, second = _alike(left, right)
    return bool(first == second)


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def ordered(left: Any, right: Any) -> bool:
        if type(left) in _PLAIN_NUMBERS and type(right) in _PLAIN_NUMBERS:
            return compare(left, right)
        if left in (None, "") or right in (None, ""):
            return False
        numbers = as_number(left), as_number(right)
        first, second = _alike(left, right) if None in numbers else numbers
        if None in numbers and (type(first) is not type(second) or isinstance(first, dict | list)):
            raise TypeError(f"{described(left)} cannot be compared with {described(right)}")
        return compare(first, second)

    return ordered


def contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, str):
        return part is not None and as_text(part) in whole
    if (items := records_in(whole)) is not None:
        return any(equal(item, part) for item in items)
    if whole is None or isinstance(whole, dict):
        return as_text(part) in (whole or ())
    raise TypeError(f"{described(whole)} is neither text nor a list")


def _arithmetic(work: Callable[[Any, Any], Any], *, divides: bool = False) -> Callable[[Any, Any], Any]:
    def result(left: Any, right: Any) -> Any:
        if left in (None, "") or right in (None, "") or (divides and number(right) == 0):
            return None
        found = work(number(left), number(right))
        if not math.isfinite(found):
            raise OverflowError
        return found

    return result


def joined(*parts: Any) -> str:
    return text_of_all(parts)


_sum = _arithmetic(operator.add)


def _plus(left: Any, right: Any) -> Any:
    """Text is joined, unless both sides read as numbers, as the amounts of a CSV file do."""
    if isinstance(left, str) and isinstance(right, str) and None in (as_number(left), as_number(right)):
        return joined(left, right)
    return _sum(left, right)


BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "in": lambda left, right: contains(right, left),
    "not in": lambda left, right: not contains(right, left),
    "contains": contains,
    "+": _plus,
    "-": _arithmetic(operator.sub),
    "*": _arithmetic(operator.mul),
    "/": _arithmetic(operator.truediv, divides=True),
    "%": _arithmetic(operator.mod, divides=True),
}
