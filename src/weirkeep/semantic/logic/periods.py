"""A comparison of a time's year or month, as a comparison of the time itself."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from weirkeep.semantic.compiler.periods import MONTHS_IN, Span, later
from weirkeep.semantic.logic.terms import Term
from weirkeep.semantic.logic.times import as_time, midnight

OF_TIMES = ("year", "extract", "datetrunc", "timestamptrunc")


def period_of(subject: Term, value: Any) -> tuple[Term, datetime, datetime] | None:
    """The time inside `subject`, and from when until just before when `subject` has the value."""
    node = subject.source if subject.op in OF_TIMES else None
    if not node or len(times := [each for each in subject.args if each.variables()]) != 1:
        return None
    unit = node.name.lower() if subject.op == "extract" else node.text("unit").lower()
    if "year" in (subject.op, subject.op == "extract" and unit):
        is_year = isinstance(value, Decimal) and 0 < value < 9999 and not value % 1
        return (times[0], datetime(int(value), 1, 1), datetime(int(value) + 1, 1, 1)) if is_year else None
    start, months = as_time(value), MONTHS_IN.get(unit)
    if subject.op not in ("datetrunc", "timestamptrunc") or not (start and months) or start.year == 9999:
        return None
    if start != midnight(start).replace(day=1) or (start.month - 1) % months:
        return None
    return times[0], start, later(start, Span(1, unit))
