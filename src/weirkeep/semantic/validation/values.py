"""Reads the expressions of one SELECT: its columns, aliases, aggregates and windows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from sqlglot import exp

from weirkeep.core.wording import one_line
from weirkeep.semantic.logic.netting import ADDING_UP_AS
from weirkeep.semantic.logic.reading import Reader
from weirkeep.semantic.logic.terms import ONE, Term
from weirkeep.semantic.validation.dependencies import dependency
from weirkeep.semantic.validation.lists import folded
from weirkeep.semantic.validation.relations import Aggregate, Relation, Slot
from weirkeep.semantic.validation.scope import Scope
from weirkeep.semantic.validation.subqueries import subquery_term

_WRAPPERS = (exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls)
_NUMBERING = {"rownumber", "rank", "denserank"}
_POSITIONAL = {*_NUMBERING, "lag", "lead", "firstvalue", "lastvalue", "nthvalue", "ntile", "percentrank", "cumedist"}
# Aggregates that sqlglot has no class for, under the name of one that counts rows alike.
_OTHER_AGGREGATES = {
    **ADDING_UP_AS,
    **dict.fromkeys(("count_star", "count_big"), "count"),
    **dict.fromkeys(("arbitrary", "every", "arg_max_null", "arg_min_null", "bitstring_agg"), "anyvalue"),
    **dict.fromkeys(("product", "geomean", "geometric_mean", "mad", "entropy", "histogram", "wavg", "std"), "other"),
    **dict.fromkeys(("jsonb_agg", "json_agg", "json_group_array", "json_arrayagg", "map_agg", "weighted_avg"), "other"),
    **dict.fromkeys(("kurtosis_pop", "sem", "reservoir_quantile", "histogram_exact", "jsonb_object_agg"), "other"),
}


def aggregate_kind(node: exp.Expr, dialect: str) -> str | None:
    if isinstance(node, exp.Anonymous):
        return _OTHER_AGGREGATES.get(node.name.lower())
    if isinstance(node, exp.Max | exp.Min) and node.expressions and dialect == "sqlite":
        return None
    if isinstance(node, exp.List) and dialect == "duckdb":
        return "arrayagg"
    return node.key if isinstance(node, exp.AggFunc) and not isinstance(node, exp.Grouping) else None


def groups_rows(node: exp.Expr, dialect: str) -> bool:
    """It holds an aggregate that is neither a window's nor a subquery's."""
    if isinstance(node, exp.Query):
        return False
    if isinstance(node, exp.Window) and node.this:
        call_parts = [*_wrapped(node.this)]
        parts = [part for each in (node, *call_parts) for part in each.iter_expressions()]
        return any(groups_rows(part, dialect) for part in parts if not any(part is each for each in call_parts))
    if isinstance(node, exp.Filter | exp.WithinGroup) or aggregate_kind(node, dialect):
        return True
    return any(groups_rows(part, dialect) for part in node.iter_expressions())


def _wrapped(node: exp.Expr) -> Iterator[exp.Expr]:
    """FILTER and its like, and last the function inside them."""
    yield node
    if isinstance(node, _WRAPPERS):
        yield from _wrapped(node.this)


@dataclass
class Values:
    scope: Scope
    # The rows that the expressions are worked out on, and those that were grouped to make them.
    rows: Relation
    ungrouped: Relation | None = None
    keys: tuple[Term, ...] = ()
    group: Term | None = None
    aliases: Mapping[str, exp.Expr] = field(default_factory=dict)
    windows: Mapping[str, exp.Window] = field(default_factory=dict)
    aliases_first: bool = False
    # Each with its node, which is kept so that no other can come to have its id.
    _terms: dict[int, tuple[exp.Expr, Term]] = field(default_factory=dict)

    def read(self, node: exp.Expr) -> Term:
        # An alias must stand for the very term that its column has.
        if id(node) not in self._terms:
            session = self.scope.session
            self._terms[id(node)] = node, Reader(self._resolve, session.now, session.dialect, self._refine).read(node)
        return self._terms[id(node)][1]

    def _refine(self, term: Term, node: exp.Expr) -> Term | None:
        return folded(term, lambda: self._text(node))

    def _text(self, node: exp.Expr) -> str:
        text = one_line(node.sql(self.scope.session.dialect, comments=False))
        return text if len(text) <= 80 else f"{text[:77]}…"

    def _resolve(self, node: exp.Expr) -> Term | None:
        if isinstance(node, exp.Star) or (isinstance(node, exp.Column) and node.is_star):
            return ONE
        if isinstance(node, exp.Column):
            return self._column(node)
        if isinstance(node, exp.Window):
            return self._window(node)
        if isinstance(node, exp.Filter | exp.WithinGroup) or aggregate_kind(node, self.scope.session.dialect):
            inside = replace(self, rows=self.ungrouped or self.rows, aliases_first=False)
            return Slot(row=self.group, aggregate=inside._aggregate(node, self.keys, is_window=False)).term
        if isinstance(node, exp.Columns):
            cause = f"{self._text(node)} cannot be followed where it stands."
            self.scope.session.verdict.report("unchecked", cause, "Name the columns.")
        if isinstance(node, exp.Comprehension | exp.Columns | exp.Placeholder | exp.Parameter | exp.Rand):
            return Slot().term
        return subquery_term(node, self.scope, self.rows, self.read)

    def _column(self, node: exp.Column) -> Term:
        key = self.scope.session.key(node.this)
        aliased = None if node.table else self.aliases.get(key)
        if not (aliased and self.aliases_first) and (term := self.scope.own(node)):
            return term
        if not aliased:
            return self.scope.farther(node)
        others = {name: each for name, each in self.aliases.items() if name != key}
        return replace(self, aliases=others, aliases_first=False).read(aliased)

    def _aggregate(self, node: exp.Expr, keys: tuple[Term, ...], *, is_window: bool) -> Aggregate:
        *wrappers, function = _wrapped(node)
        conditions = [self.read(each.expression) for each in wrappers if isinstance(each, exp.Filter)]
        parts = [*function.iter_expressions()]
        parts += [
            part for each in wrappers if isinstance(each, exp.WithinGroup) for part in each.expression.expressions
        ]
        is_distinct = any(
            isinstance(each.this if isinstance(each, exp.Order) else each, exp.Distinct) for each in parts
        )
        arguments = [self.read(each) for part in parts for each in _unwrapped_arguments(part)]
        dialect = self.scope.session.dialect
        if (kind := aggregate_kind(function, dialect) or "other") == "countif":
            kind, conditions, arguments = "count", [*conditions, *arguments], []
        text = self._text(node)
        return Aggregate(kind, text, (*arguments,) or (ONE,), (*conditions,), self.rows, keys, is_distinct, is_window)

    def _window(self, node: exp.Window) -> Term:
        base = self.windows.get(node.alias.casefold(), node)
        keys = tuple(map(self.read, node.args.get("partition_by") or base.args.get("partition_by") or ()))
        order = node.args.get("order") or base.args.get("order")
        inputs = (*keys, *map(self.read, order.expressions if order else ()))
        function = [*_wrapped(node.this)][-1]
        if function.key not in _POSITIONAL:
            return Slot(aggregate=self._aggregate(node.this, keys, is_window=True), inputs=inputs).term
        inputs += tuple(map(self.read, function.iter_expressions()))
        term = Slot(inputs=inputs, is_numbering=function.key in _NUMBERING).term
        if function.key in _NUMBERING:
            # A rank may tie, but whoever keeps the first means one row.
            self.rows.dependencies.append(dependency((*keys, term), self.rows.grain))
        return term


def _unwrapped_arguments(node: exp.Expr) -> Iterator[exp.Expr]:
    if isinstance(node, exp.Distinct | exp.Order | exp.IgnoreNulls | exp.RespectNulls):
        for part in node.iter_expressions():
            yield from _unwrapped_arguments(part)
    else:
        yield node
