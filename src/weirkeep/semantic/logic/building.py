"""Builds terms in their plainest form, working out whatever is constant."""

from datetime import datetime, timedelta
from decimal import Decimal

from sqlglot import exp

from weirkeep.semantic.logic.terms import NULL, ONE, ZERO, Term, all_of, any_of, call, constant
from weirkeep.semantic.logic.times import as_time, length_of, midnight
from weirkeep.warehouse.structure import NUMERIC, TEMPORAL, Family

_EXACT_TYPES = (exp.DType.DECIMAL, exp.DType.DOUBLE, exp.DType.FLOAT)


def choice(*parts: Term) -> Term:
    """A CASE. One that only keeps a NULL from being subtracted is that subtraction."""
    if len(parts) == 3:
        test, missing, found = (parts[0].args[0], parts[2], parts[1]) if parts[0].op == "not" else parts
        if found.op == "sub" and (missing, test) == (found.args[0], call("is_null", found.args[1])):
            return coalesce([found, missing])
    return call("case", *parts)


def field_of(struct: Term, name: str) -> Term:
    for pair in struct.args if struct.op == "struct" else ():
        if pair.source and pair.op == "propertyeq" and pair.source.name.casefold() == name.casefold():
            return pair.args[1]
    return Term("dot", (struct,), name.casefold())


def lowered(text: Term) -> Term:
    if text.is_constant and isinstance(text.value, str):
        return constant(text.value.lower())
    return text if text.op == "lower" else call("lower", text)


def coalesce(values: list[Term]) -> Term:
    if values[0].op == "sub" and values[1:] == [values[0].args[0]]:
        return call("sub", values[1], coalesce([values[0].args[1], ZERO]))
    parts = [part for value in values[:-1] for part in (call("not", call("is_null", value)), value)]
    return Term("case", (*parts, values[-1]), "coalesce")


def equal(left: Term, right: Term) -> Term:
    if left.op == right.op == "tuple" and len(left.args) == len(right.args):
        return all_of(map(equal, left.args, right.args))
    return call("eq", left, right)


def same_or_both_null(left: Term, right: Term) -> Term:
    if NULL in (left, right):
        return call("is_null", left if right == NULL else right)
    if right == ONE and left.op != "variable":
        return call("is_true", left)
    alike = call("is_true", call("eq", left, right))
    if left.is_constant or right.is_constant:
        return alike
    return any_of([alike, all_of([call("is_null", left), call("is_null", right)])])


def among(value: Term, options: list[Term]) -> Term:
    if len(options) > 1 and all(option.is_constant and option != NULL for option in options):
        return Term("in", (value,), frozenset(option.value for option in options))
    return any_of(equal(value, option) for option in options) if options[1:] else equal(value, options[0])


def interval(amount: Term, unit: str) -> Term:
    length = length_of(f"{amount.value} {unit}") if amount.is_constant else None
    return constant(length) if length is not None else Term("interval", (amount,), unit.lower())


def modified(time: Term, modifier: Term) -> Term:
    """As SQLite's date() takes them."""
    length = length_of(modifier.value) if isinstance(modifier.value, str) else None
    return call("modified", time, modifier) if length is None else arithmetic("add", time, constant(length))


def arithmetic(op: str, left: Term, right: Term) -> Term:
    sign, start, change = 1 if op == "add" else -1, left.value, right.value
    try:
        if isinstance(start, datetime) and isinstance(change, Decimal):
            change = timedelta(days=float(change))
        if isinstance(change, timedelta) and left.is_constant and (time := as_time(start)):
            return constant(time + sign * change)
        if isinstance(start, Decimal) and isinstance(change, Decimal):
            return constant(start + sign * change)
    except ArithmeticError:
        pass
    return call(op, left, right)


def date_of(value: Term) -> Term:
    if value.is_constant and (time := as_time(value.value)):
        return constant(midnight(time))
    return value if value.family is Family.DATE or value.op == "date" else call("date", value)


def cast(value: Term, to: exp.DataType) -> Term:
    """Leaves out a cast that changes no value."""
    family = value.family
    if to.is_type(exp.DType.DATE):
        return date_of(value)
    if to.is_type(*exp.DataType.TEMPORAL_TYPES) and not to.is_type(exp.DType.TIME, exp.DType.TIMETZ):
        if value.is_constant and (time := as_time(value.value)):
            return constant(time)
        if family in TEMPORAL:
            return value
    is_text = family is Family.TEXT or (value.is_constant and isinstance(value.value, str))
    is_number = family in NUMERIC or isinstance(value.value, Decimal)
    keeps = to.is_type(*exp.DataType.TEXT_TYPES) if is_text else is_number and to.is_type(*_EXACT_TYPES)
    if value == NULL or (keeps and not to.expressions):
        return value
    return Term("number" if to.is_type(*exp.DataType.NUMERIC_TYPES) else "cast", (value,), to.sql())
