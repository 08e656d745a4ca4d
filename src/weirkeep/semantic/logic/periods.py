"""A comparison of a time's year or month, as a comparison of the time itself."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from weirkeep.semantic.compiler.periods import MONTHS_IN, Span, later
from weirkeep.semantic.logic.terms import Term
from weirkeep.semantic.logic.times import as_time, midnight

OF_TIMES = ("year", "hour", "minute", "dayofyear", "dow", "isodow", "extract", "datetrunc", "timestamptrunc")


def period_of(subject: Term, value: Any) -> tuple[Term, datetime, datetime] | None:
    """The time inside `subject`, and from when until just before when `subject` has the value."""
    if subject.op not in ("year", "datetrunc") or not (time := subject.args[0]).variables():
        return None
    if subject.op == "year":
        is_year = isinstance(value, Decimal) and 0 < value < 9999 and not value % 1
        return (time, datetime(int(value), 1, 1), datetime(int(value) + 1, 1, 1)) if is_year else None
    start, months = as_time(value), MONTHS_IN.get(unit := str(subject.value))
    if not (start and months) or start.year == 9999:
        return None
    if start != midnight(start).replace(day=1) or (start.month - 1) % months:
        return None
    return time, start, later(start, Span(1, unit))
