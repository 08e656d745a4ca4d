"""The many spellings of a time's month, or of its start, become one term."""

from collections.abc import Callable

from sqlglot import exp

from weirkeep.semantic.logic.building import date_of
from weirkeep.semantic.logic.terms import Term

# Not weeks or seconds, whose spellings differ in meaning within one engine.
_PARTS: dict[str, type[exp.Func]] = {
    "year": exp.Year,
    "quarter": exp.Quarter,
    "month": exp.Month,
    "day": exp.Day,
    "dayofyear": exp.DayOfYear,
    "hour": exp.Hour,
    "minute": exp.Minute,
}
_SHORT = {"yr": "year", "mon": "month", "dayofmonth": "day", "doy": "dayofyear"}
_WEEKDAYS = {"dow": "dow", "dayofweek": "dow", "isodow": "isodow", "dayofweekiso": "isodow"}
# Other engines number the days of the week by a setting, or by the function's name.
_WITH_FIXED_WEEKDAYS = ("duckdb", "postgres")
_TRUNCATIONS = ("datetrunc", "timestamptrunc")


def time_part(node: exp.Expr, dialect: str, read: Callable[[exp.Expr], Term]) -> Term | None:
    if not (found := _taken_apart(node)):
        return None
    is_truncated, word, time = found
    unit = _SHORT.get(word := word.lower().removesuffix("s"), word)
    if unit in _WEEKDAYS and dialect in _WITH_FIXED_WEEKDAYS and not is_truncated:
        return Term(_WEEKDAYS[unit], (_of_day(read(time)),))
    if unit not in _PARTS or (is_truncated and unit == "dayofyear"):
        return None
    value = read(time) if unit in ("hour", "minute") else _of_day(read(time))
    if not is_truncated:
        return Term(unit, (value,), source=_PARTS[unit](this=exp.Null()))
    return date_of(value) if unit == "day" else Term("datetrunc", (value,), unit, node)


def _taken_apart(node: exp.Expr) -> tuple[bool, str, exp.Expr] | None:
    """Whether it truncates, its unit as written, and the time."""
    unit: exp.Expr | None
    if isinstance(node, exp.Anonymous):
        name = node.name.lower().replace("_", "")
        if name not in ("datepart", "datetrunc") or len(node.expressions) != 2 or not node.expressions[0].is_string:
            return None
        return name == "datetrunc", node.expressions[0].name, node.expressions[1]
    if not isinstance(node, exp.Func):
        return None
    count = len(list(node.iter_expressions()))
    if isinstance(node, exp.Extract):
        unit, time = node.this, node.expression
    elif node.key in _TRUNCATIONS:
        unit, time = node.args.get("unit"), node.this
    else:
        is_part = node.key in _PARTS or node.key in _SHORT or node.key in _WEEKDAYS
        return (False, node.key, node.this) if is_part and count == 1 else None
    # A third argument is a time zone, and a unit that is a column may be any.
    is_plain = count == 2 and isinstance(unit, exp.Var | exp.Literal)
    return (node.key in _TRUNCATIONS, unit.name, time) if unit and is_plain else None


def _of_day(time: Term) -> Term:
    """A time is in the same month as its date."""
    return time.args[0] if time.op == "date" else time
