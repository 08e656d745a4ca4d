"""DuckDB's COLUMNS(…) and `* LIKE …`, written out as one expression for each column that they choose."""

import re
from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp

from weirkeep.semantic.logic.reading import Reader
from weirkeep.semantic.logic.terms import call, constant
from weirkeep.semantic.logic.trying import UnknownValueError, worked_out
from weirkeep.semantic.validation.scope import Scope

_NAME_TESTS = (exp.Like, exp.ILike, exp.Glob, exp.SimilarTo, exp.RegexpFullMatch)


def expanded(node: exp.Select, scope: Scope) -> exp.Select:
    """A copy if there is anything to write out. What cannot be is left as it is."""
    clauses = [node.args.get(key) for key in ("where", "having", "qualify", "order")]
    if scope.session.dialect != "duckdb" or not any(any(_choices(x)) for x in (*node.expressions, *clauses) if x):
        return node
    node = node.copy()
    node.set("expressions", [new for each in node.expressions for new in _outputs(each, scope)])
    for clause in filter(None, map(node.args.get, ("where", "having", "qualify"))):
        parts = list(clause.this.flatten()) if isinstance(clause.this, exp.And) else [clause.this]
        clause.set("this", exp.and_(*(new for part in parts for _, new in _copies(part, scope))))
    if order := node.args.get("order"):
        order.set("expressions", [new for each in order.expressions for _, new in _copies(each, scope)])
    return node


def _choices(node: exp.Expr) -> Iterator[exp.Expr]:
    for each in node.dfs(prune=lambda part: isinstance(part, exp.Query | exp.Columns)):
        if isinstance(each, exp.Columns) or (isinstance(each, _NAME_TESTS) and each.this.is_star):
            yield each


def _outputs(node: exp.Expr, scope: Scope) -> Iterator[exp.Expr]:
    for name, new in _copies(node, scope):
        yield exp.alias_(new.unalias(), _alias(node, name), quoted=True) if name else new


def _alias(node: exp.Expr, name: str) -> str:
    """A backslash and a digit stand for that group of the pattern, and 0 for the whole name."""
    pattern = next(_choices(node)).this

    def group(found: re.Match[str]) -> str:
        with suppress(UnknownValueError):
            if found[1] != "0" and pattern.is_string:
                return str(
                    worked_out(exp.func("regexp_extract", exp.convert(name), pattern, found[1], dialect="duckdb"))
                )
        return name

    return re.sub(r"\\(\d)", group, node.alias) or name


def _copies(node: exp.Expr, scope: Scope) -> list[tuple[str, exp.Expr]]:
    """Each with the name of the column that it is for, if it is for one."""
    holder = exp.Paren(this=node.copy())
    for choice in [each for each in _choices(holder) if each.args.get("unpack") and each.parent is not holder]:
        if (parent := choice.parent) and (chosen := _chosen(choice, scope)):
            first, *others = (value for _, value in chosen)
            at = 0 if choice.index is None else choice.index + 1
            choice.replace(first)
            parent.set("expressions", [*parent.expressions[:at], *others, *parent.expressions[at:]])
    first_choice, copies = next(_choices(holder), None), []
    for name, value in _chosen(first_choice, scope) if first_choice else ():
        copy = holder.copy()
        for choice in list(_choices(copy)):
            choice.replace(value.copy())
        copies.append((name, copy.this))
    return copies or [("", holder.this)]


def _chosen(choice: exp.Expr, scope: Scope) -> list[tuple[str, exp.Expr]]:
    session, test = scope.session, choice.this if isinstance(choice, exp.Columns) else choice
    starred = test if test.is_star else test.this if isinstance(test, _NAME_TESTS) else None
    star = (starred and starred.find(exp.Star)) or exp.Star()
    items = [
        item for item in scope.items if not isinstance(starred, exp.Column) or item is scope.item(starred.parts[0])
    ]
    if any(item.relation.open for item in items):
        return []
    columns = [(name, "") for name, _ in scope.shared if len(items) > 1]
    columns += [
        (name, x.alias) for x in items for name, _ in x.relation.columns if name not in x.merged or not items[1:]
    ]
    left_out = {session.key(each.name) for each in star.args.get("except_") or ()}
    replaced = {session.key(each.alias): each.this for each in star.args.get("replace") or ()}
    picks = {name: _picks(test, name, scope) for name, _ in columns if name and name not in left_out}
    if None in picks.values():
        return []
    if not any(picks.values()):
        fix = "Check the pattern against the table's columns."
        session.verdict.report("unknown_column", f"{choice.sql('duckdb')[:80]} chooses no column.", fix)
        return [("", exp.Null())]
    return [
        (name, replaced.get(name) or exp.column(name, alias or None, quoted=True))
        for name, alias in columns
        if picks.get(name)
    ]


def _picks(test: exp.Expr, name: str, scope: Scope) -> bool | None:
    """None where that cannot be told."""
    if isinstance(test, exp.Array):
        return name in (scope.session.key(each.name) for each in test.expressions)
    if test.is_star:
        return True
    if test.is_string:
        test = exp.RegexpLike(this=exp.Star(), expression=test.copy())
    reader = Reader(lambda x: constant(name) if isinstance(x, exp.Column | exp.Identifier | exp.Star) else None)
    condition, prover = reader.read(test.this if isinstance(test, exp.Lambda) else test), scope.session.prover
    return True if prover.implies([], condition) else False if prover.implies([], call("not", condition)) else None
