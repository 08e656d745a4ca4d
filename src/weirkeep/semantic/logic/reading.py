"""From sqlglot's trees to terms. The many spellings of a condition become a few operations."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import partial, reduce

from sqlglot import exp

from weirkeep.semantic.logic.building import (
    among,
    arithmetic,
    cast,
    choice,
    coalesce,
    date_of,
    equal,
    field_of,
    interval,
    lowered,
    modified,
    same_or_both_null,
)
from weirkeep.semantic.logic.functions import FUNCTIONS, evaluated
from weirkeep.semantic.logic.patterns import as_like, as_regex, like
from weirkeep.semantic.logic.terms import NULL, ONE, ZERO, Term, all_of, any_of, call, constant
from weirkeep.semantic.logic.time_parts import time_part
from weirkeep.semantic.logic.times import midnight
from weirkeep.warehouse.structure import Family

_COMPARISONS: dict[type[exp.Expr], Callable[[Term, Term], Term]] = {
    exp.EQ: equal,
    exp.NEQ: lambda left, right: call("not", equal(left, right)),
    exp.LT: lambda left, right: call("lt", left, right),
    exp.LTE: lambda left, right: call("le", left, right),
    exp.GT: lambda left, right: call("lt", right, left),
    exp.GTE: lambda left, right: call("le", right, left),
    exp.NullSafeEQ: same_or_both_null,
    exp.NullSafeNEQ: lambda left, right: call("not", same_or_both_null(left, right)),
}
_ADDS_TIME = (exp.DateAdd, exp.TimestampAdd, exp.DatetimeAdd, exp.TsOrDsAdd)
_SUBTRACTS_TIME = (exp.DateSub, exp.TimestampSub, exp.DatetimeSub)


@dataclass(frozen=True)
class Reader:
    # Gives the term of a column, an aggregate or a subquery, and None for anything else.
    resolve: Callable[[exp.Expr], Term | None]
    now: datetime | None = None
    dialect: str = ""
    # May give another term for a function's.
    refine: Callable[[Term, exp.Expr], Term | None] = lambda *_: None

    def read(self, node: exp.Expr) -> Term:
        if (found := self.resolve(node)) is not None:
            return found
        if isinstance(node, exp.Paren | exp.Alias | exp.Where | exp.Having | exp.Qualify | exp.Ordered):
            return self.read(node.this)
        if regex := as_regex(node, self.dialect):
            return self.read(regex)
        return (
            self._literal(node) or self._condition(node) or self._choice(node) or self._time(node) or self._call(node)
        )

    def _literal(self, node: exp.Expr) -> Term | None:
        if isinstance(node, exp.Null):
            return NULL
        if isinstance(node, exp.Boolean):
            return constant(bool(node.this))
        # MySQL's usual collations compare text in any case.
        if self.dialect == "mysql" and isinstance(node, exp.Lower | exp.Upper):
            return self.read(node.this)
        if node.is_string:
            return constant(node.name.lower() if self.dialect == "mysql" else node.name)
        if isinstance(node, exp.Literal):
            try:
                return constant(Decimal(node.name))
            except InvalidOperation:
                return None
        if isinstance(node, exp.Neg):
            inner = self.read(node.this)
            if isinstance(inner.value, Decimal):
                return constant(inner.value.copy_negate())
            return call("mul", constant(-1), inner)
        return None

    def _condition(self, node: exp.Expr) -> Term | None:
        if isinstance(node, exp.And | exp.Or):
            return Term(node.key, tuple(map(self.read, node.flatten(unnest=False))))
        if isinstance(node, exp.Not):
            return call("not", self.read(node.this))
        if compare := _COMPARISONS.get(type(node)):
            return self._comparison(node, compare)
        if isinstance(node, exp.Between) and not node.args.get("symmetric"):
            value, low, high = (self.read(node.args[key]) for key in ("this", "low", "high"))
            return all_of([call("le", low, value), call("le", value, high)])
        if isinstance(node, exp.In) and node.expressions:
            return among(self.read(node.this), list(map(self.read, node.expressions)))
        if isinstance(node, exp.Is | exp.Like | exp.ILike):
            kind = "ilike" if self.dialect == "sqlite" else node.key
            test = same_or_both_null if isinstance(node, exp.Is) else partial(like, kind)
            return self._comparison(
                node, (lambda *sides: call("not", test(*sides))) if node.args.get("negate") else test
            )
        return None

    def _comparison(self, node: exp.Expr, compare: Callable[[Term, Term], Term]) -> Term:
        if any(map(_ignores_case, sides := (node.this, node.expression))):
            return compare(*(lowered(self.read(each.this if _ignores_case(each) else each)) for each in sides))
        left, right = self.read(node.this), node.expression
        # sqlglot reads ALL(…) as a function, unless it holds a query.
        quantifier = right.name.lower() if isinstance(right, exp.Anonymous) else right.key
        listing = next(right.iter_expressions(), right).unnest() if quantifier in ("any", "all") else None
        listing = _as_array(listing) if listing else None
        if isinstance(listing, exp.Array | exp.Tuple):
            return (any_of if quantifier == "any" else all_of)(compare(left, self.read(x)) for x in listing.expressions)
        return compare(left, self.read(right))

    def _choice(self, node: exp.Expr) -> Term | None:
        if isinstance(node, exp.Case):
            subject = self.read(node.this) if node.this else None
            parts: list[Term] = []
            for branch in node.args["ifs"]:
                test = self.read(branch.this)
                parts += [call("eq", subject, test) if subject else test, self.read(branch.args["true"])]
            return choice(*parts, self._or_null(node.args.get("default")))
        if isinstance(node, exp.If):
            return choice(self.read(node.this), *(self._or_null(node.args.get(key)) for key in ("true", "false")))
        if isinstance(node, exp.Nvl2):
            known = call("not", call("is_null", self.read(node.this)))
            return choice(known, *(self._or_null(node.args.get(key)) for key in ("true", "false")))
        if isinstance(node, exp.Coalesce):
            return coalesce([self.read(each) for each in (node.this, *node.expressions)])
        if isinstance(node, exp.Nullif):
            value = self.read(node.this)
            return call("case", call("eq", value, self.read(node.expression)), NULL, value)
        return None

    def _time(self, node: exp.Expr) -> Term | None:
        name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
        if self.now and name in ("currentdate", "today", "currenttimestamp", "localtimestamp", "now"):
            return constant(midnight(self.now) if name in ("currentdate", "today") else self.now)
        if isinstance(node, exp.Interval) and node.this:
            return interval(self.read(node.this), node.text("unit"))
        if isinstance(node, _ADDS_TIME + _SUBTRACTS_TIME):
            amount = self.read(node.expression)
            length = (
                amount if isinstance(node.expression, exp.Interval) else interval(amount, node.text("unit") or "day")
            )
            return arithmetic("add" if isinstance(node, _ADDS_TIME) else "sub", self.read(node.this), length)
        if name in ("date", "tsordstodate") and (parts := list(map(self.read, node.iter_expressions()))):
            return date_of(reduce(modified, parts[1:], self._now_or(parts[0])))
        return time_part(node, self.dialect, self.read)

    def _call(self, node: exp.Expr) -> Term:
        if isinstance(node, exp.Cast):
            return cast(self.read(node.this), node.to)
        if isinstance(node, exp.Add | exp.Sub):
            return arithmetic(node.key, self.read(node.this), self.read(node.expression))
        if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
            return field_of(self.read(node.this), node.expression.name)
        if isinstance(node, exp.Div):
            return self._quotient(node)
        arguments = tuple(self.read(part) for part in node.iter_expressions())
        words = tuple(
            str(each).casefold() for each in node.args.values() if each and not isinstance(each, exp.Expr | list)
        )
        if node.key == "arraycontains" and arguments[0].op == "array" and arguments[0].args:
            return among(arguments[1], list(arguments[0].args))
        term = Term(node.key, arguments, words or None, node)
        is_fixed = node.key in FUNCTIONS and arguments and all(each.is_constant for each in arguments)
        if is_fixed and (result := evaluated(term, arguments[0], arguments[0].value)) is not None:
            return constant(result)
        return (not words and as_like(node.key, arguments)) or self.refine(term, node) or term

    def _quotient(self, node: exp.Div) -> Term:
        """The same however it is kept from truncating, and from dividing by zero."""
        divisor = node.expression.unnest()
        if isinstance(divisor, exp.Nullif) and self.read(divisor.expression) == ZERO:
            divisor = divisor.this
        sides = self.read(node.this), self.read(divisor)
        fractions = (x for x in node.find_all(exp.Cast, exp.Literal) if not x.is_int and not x.is_string)
        truncates = node.args.get("typed") and not any(fractions) and all(map(_is_whole, sides))
        return Term("div", tuple(map(_unwidened, sides)), "whole" if truncates else None)

    def _now_or(self, term: Term) -> Term:
        return constant(self.now) if self.now and term == constant("now") else term

    def _or_null(self, node: exp.Expr | None) -> Term:
        return self.read(node) if node else NULL


def _as_array(node: exp.Expr) -> exp.Expr:
    """PostgreSQL also writes one as text, in braces."""
    node = node.this if isinstance(node, exp.Cast) and node.to.is_type(exp.DType.ARRAY) else node
    if node.is_string and re.fullmatch(r"\{[^{}\"\\]+\}", node.name) and "null" not in node.name.lower():
        return exp.Array(expressions=[exp.Literal.string(each.strip()) for each in node.name[1:-1].split(",")])
    return node


def _ignores_case(node: exp.Expr) -> bool:
    return isinstance(node, exp.Collate) and node.expression.name.lower() == "nocase"


def _is_whole(term: Term) -> bool:
    return all(each.family in (Family.INTEGER, Family.BOOLEAN) for each in term.variables())


def _unwidened(term: Term) -> Term:
    if term.op == "mul" and ONE in term.args:
        return _unwidened(term.args[term.args[0] == ONE])
    return _unwidened(term.args[0]) if term.op == "number" and term.value in ("DOUBLE", "DECIMAL") else term
