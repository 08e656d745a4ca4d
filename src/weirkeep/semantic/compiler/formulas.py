"""Division as people mean it: whole numbers give fractions, and nothing divided by zero is an error."""

from sqlglot import exp

from weirkeep.semantic.compiler.dates import cast
from weirkeep.semantic.compiler.fragments import operand
from weirkeep.warehouse.trees import Tree, number

# These also divide lengths of time, which can be multiplied but not cast. Trino's 1.0 would keep only one place.
_FRACTIONAL_ONE = {"postgres": "1.0", "trino": "1e0"}


def exact_division(tree: Tree, dialect: str) -> Tree:
    """Changes `tree`, which someone wrote, so that each `/` in it means the same on every engine."""
    for node in list(tree.find_all(exp.Div, exp.IntDiv, exp.Round)):
        if isinstance(node, exp.Round):
            if dialect == "postgres" and node.args.get("decimals"):
                node.set("this", as_fraction(node.this, dialect))
            continue
        if isinstance(node, exp.Div):
            node.set("this", _dividend(node.this, dialect))
        divisor = node.expression
        if not (divisor.is_number and divisor.to_py()) and not guards_zero(divisor):
            node.set("expression", exp.Nullif(this=divisor, expression=number(0)))
    return tree


def _dividend(value: Tree, dialect: str) -> Tree:
    if one := _FRACTIONAL_ONE.get(dialect):
        return exp.Mul(this=operand(value), expression=exp.Literal.number(one))
    return as_fraction(value, dialect)


def as_fraction(value: Tree, dialect: str) -> Tree:
    if dialect == "duckdb":
        return value
    # PostgreSQL rounds a NUMERIC to any number of places, and a DOUBLE to none.
    return cast(value, exp.DType.DECIMAL if dialect == "postgres" else exp.DType.DOUBLE)


def filled(value: Tree, fill: float | None) -> Tree:
    return value if fill is None else exp.Coalesce(this=value, expressions=[number(fill)])


def guards_zero(divisor: Tree) -> bool:
    return isinstance(divisor, exp.Nullif) and divisor.expression == number(0)
