"""The functions that an expression may call."""

from collections.abc import Callable
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

from weirkeep.agents.expressions.operators import described, joined, number
from weirkeep.agents.references import as_text
from weirkeep.agents.scalars import as_time
from weirkeep.agents.values import records_in


class Function(NamedTuple):
    fewest: int
    most: int
    call: Callable[..., Any]


def _strict(fewest: int, most: int, call: Callable[..., Any]) -> Function:
    return Function(fewest, most, lambda *given: None if any(each is None for each in given) else call(*given))


def _over_values(call: Callable[[list[int | float]], Any]) -> Function:
    """Of one list or of several values, leaving out the empty ones."""

    def result(*given: Any) -> Any:
        values = given[0] if len(given) == 1 and isinstance(given[0], list) else given
        numbers = [number(each) for each in values if each not in (None, "")]
        return call(numbers) if numbers else None

    return Function(1, 100, result)


def _day(value: Any) -> date:
    if not (found := as_time(value)):
        raise ValueError(f"{described(value)} is not a date such as 2026-03-01")
    return found.date()


def _rounded(value: Any, places: Any = 0) -> int | float:
    """Halves go up, as people expect of money."""
    found = Decimal(str(number(value))).quantize(Decimal(1).scaleb(-int(number(places))), ROUND_HALF_UP)
    return float(found) if number(places) > 0 else int(found)


def _length(value: Any) -> int:
    items = records_in(value)
    return len(as_text(value) if items is None else items)


def _replaced(text: Any, old: Any, new: Any) -> str:
    first, *rest = as_text(text).split(as_text(old))
    return joined(first, *(piece for part in rest for piece in (new, part)))


FUNCTIONS = {
    "abs": _strict(1, 1, lambda value: abs(number(value))),
    "round": _strict(1, 2, _rounded),
    "number": _strict(1, 1, lambda value: None if value == "" else number(value)),
    "sum": _over_values(sum),
    "avg": _over_values(lambda numbers: sum(numbers) / len(numbers)),
    "min": _over_values(min),
    "max": _over_values(max),
    "len": Function(1, 1, _length),
    "text": _strict(1, 1, as_text),
    "lower": _strict(1, 1, lambda text: as_text(text).lower()),
    "upper": _strict(1, 1, lambda text: as_text(text).upper()),
    "trim": _strict(1, 1, lambda text: as_text(text).strip()),
    "left": _strict(2, 2, lambda text, length: as_text(text)[: max(0, int(number(length)))]),
    "replace": _strict(3, 3, _replaced),
    "starts_with": _strict(2, 2, lambda text, start: as_text(text).startswith(as_text(start))),
    "ends_with": _strict(2, 2, lambda text, end: as_text(text).endswith(as_text(end))),
    "concat": Function(1, 100, joined),
    "coalesce": Function(1, 100, lambda *given: next((each for each in given if each not in (None, "")), None)),
    "date": _strict(1, 1, lambda value: _day(value).isoformat()),
    "year": _strict(1, 1, lambda value: _day(value).year),
    "month": _strict(1, 1, lambda value: _day(value).month),
    "day": _strict(1, 1, lambda value: _day(value).day),
    "add_days": _strict(2, 2, lambda value, days: (_day(value) + timedelta(days=number(days))).isoformat()),
    "days_between": _strict(2, 2, lambda start, end: (_day(end) - _day(start)).days),
}
