"""Which records pass a test of one field."""

import operator
from collections.abc import Callable
from datetime import date, tzinfo
from typing import Any

from weirkeep.agents.scalars import DATE_LENGTH, as_number, as_utc
from weirkeep.agents.transforms.columns import Column, comparable_text
from weirkeep.agents.transforms.operations import Filter
from weirkeep.core.errors import InvalidInputError

# A record without a value passes these, since it passes none of their opposites.
_OPPOSITES = {"ne": "eq", "not_in": "in", "not_contains": "contains", "not_null": "is_null"}
_ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_SEARCHES: dict[str, Callable[[str, str], bool]] = {
    "contains": operator.contains,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
}


def passing(column: Column, test: Filter, zone: tzinfo) -> list[bool]:
    name = _OPPOSITES.get(test.operator, test.operator)
    passed = _passing(column, name, test, zone)
    return passed if name == test.operator else [not each for each in passed]


def _passing(column: Column, name: str, test: Filter, zone: tzinfo) -> list[bool]:
    target = _as_json(test.value)
    if name == "is_null":
        return [value is None or value == "" for value in column.values]
    if name in ("eq", "in"):
        is_member = _membership(_choices(target) if name == "in" else [target], bool(test.ignore_case), zone)
        return list(map(is_member, column.values))
    if target is None:
        raise InvalidInputError(f"The test {test.operator} has null for its value.", "Give a value, or use is_null.")
    if name in _SEARCHES:
        return _searched(column, name, comparable_text(target), test.ignore_case is not False)
    if name in _ORDERS:
        return _ordered(column, _ORDERS[name], target, zone)
    if not isinstance(target, list) or len(target) != 2:
        raise InvalidInputError("The test between needs two values.", "Write value: [lowest, highest].")
    above, below = _ordered(column, operator.ge, target[0], zone), _ordered(column, operator.le, target[1], zone)
    return list(map(operator.and_, above, below))


def _as_json(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_json, value))
    return value.isoformat() if isinstance(value, date) else value


def _choices(target: Any) -> list[Any]:
    if isinstance(target, str):
        return [part.strip() for part in target.split(",")]
    return target if isinstance(target, list) else [target]


def _membership(targets: list[Any], ignore_case: bool, zone: tzinfo) -> Callable[[Any], bool]:
    fold: Callable[[str], str] = str.casefold if ignore_case else str
    texts = {fold(comparable_text(each)) for each in targets if each is not None}
    words = {text.lower() for text in texts}
    numbers = {as_number(each) for each in targets} - {None}
    # Two texts are compared as text, so that the codes 007 and 7 stay apart.
    bare_numbers = {each for each in targets if type(each) in (int, float)}
    flags = {comparable_text(each) for each in targets if type(each) is bool}
    moments = {each: at for each in targets if (at := as_utc(each, zone))}
    days = {each for each in moments if len(each) == DATE_LENGTH}
    instants = set(moments.values())

    def is_member(value: Any) -> bool:
        if value is None:
            return None in targets
        if type(value) in (int, float):
            return value in numbers
        if type(value) is not str:
            return comparable_text(value) in words if type(value) is bool else value in targets
        if fold(value) in texts or value.lower() in flags or (bare_numbers and as_number(value) in bare_numbers):
            return True
        at = as_utc(value, zone) if moments else None
        return at is not None and (at in instants or at.astimezone(zone).date().isoformat() in days)

    return is_member


def _searched(column: Column, name: str, target: str, ignore_case: bool) -> list[bool]:
    fold: Callable[[str], str] = str.casefold if ignore_case else str
    search, wanted = _SEARCHES[name], fold(target)

    def is_found(value: Any) -> bool:
        if isinstance(value, list):
            texts = [fold(comparable_text(item)) for item in value]
            return wanted in texts if name == "contains" else any(search(text, wanted) for text in texts)
        return value is not None and search(fold(comparable_text(value)), wanted)

    return list(map(is_found, column.values))


def _ordered(column: Column, holds: Callable[[Any, Any], bool], target: Any, zone: tzinfo) -> list[bool]:
    bound: Any
    if (bound := as_number(target)) is not None:
        values = column.numbers()
    elif (bound := as_utc(target, zone)) is not None:
        values = column.times(zone)
        if len(target) == DATE_LENGTH:
            # A date stands for its whole day, so "until the 31st" includes that evening.
            bound, values = date.fromisoformat(target), [at and at.astimezone(zone).date() for at in values]
    else:
        _refuse_unlike(column, target, zone)
        bound = comparable_text(target).casefold()
        values = [None if value is None else comparable_text(value).casefold() for value in column.values]
    return [value is not None and holds(value, bound) for value in values]


def _refuse_unlike(column: Column, target: Any, zone: tzinfo) -> None:
    sample = next((value for value in column.values if value is not None), None)
    if type(sample) in (int, float) or as_utc(sample, zone):
        kind, example = ("dates", "2024-01-31") if isinstance(sample, str) else ("numbers", "1200.5")
        cause = f"'{column.name}' holds {kind}, which cannot be compared with '{comparable_text(target)[:60]}'."
        raise InvalidInputError(cause, f"Write the value like {example}.")
