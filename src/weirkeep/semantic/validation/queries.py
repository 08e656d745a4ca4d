"""Any query: WITH clauses, set operations, lists of values and limits."""

from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from weirkeep.core import limits
from weirkeep.semantic.logic.building import same_or_both_null
from weirkeep.semantic.logic.terms import (
    NULL,
    TRUE,
    UNITED,
    Term,
    TooComplexError,
    Variable,
    all_of,
    any_of,
    call,
    constant,
)
from weirkeep.semantic.validation.calendars import as_calendar, has_no_table
from weirkeep.semantic.validation.dependencies import dependency
from weirkeep.semantic.validation.relations import (
    Dependency,
    Output,
    Relation,
    Slot,
    new_flag,
    new_identity,
    opaque,
    slots_in,
)
from weirkeep.semantic.validation.scope import Item, Scope
from weirkeep.semantic.validation.selects import Select, without_duplicates
from weirkeep.semantic.validation.sources import Sources, pivoted, renamed
from weirkeep.semantic.validation.subqueries import exists
from weirkeep.semantic.validation.values import Values

_MOST_ROWS_FOLLOWED = 50
_RECUR_UNASKED = ("sqlite", "snowflake", "tsql", "oracle")


def analyse(node: exp.Expr, scope: Scope) -> Relation:
    """`scope` is new, and the query's own. A WITH clause is analysed afresh wherever it is named."""
    scope.session.queries += 1
    if scope.session.queries > limits.VALIDATED_QUERIES:
        raise TooComplexError(f"written out, it holds over {limits.VALIDATED_QUERIES:,} queries")
    if clause := node.args.get("with_"):
        for cte in clause.expressions:
            _add_cte(cte, scope, may_recur=clause.recursive or scope.session.dialect in _RECUR_UNASKED)
    relation = _body(node, scope)
    if not isinstance(node, exp.Select) and (order := node.args.get("order")):
        values = Values(replace(scope, items=[Item("", relation)]), relation)
        relation.used += [values.read(each) for each in order.expressions if _names_an_output(each.this)]
    if not (limit := node.args.get("limit")) and not node.args.get("offset"):
        return relation
    count = limit and (limit.args.get("count") or limit.args.get("expression"))
    is_one = isinstance(count, exp.Literal) and count.name == "1"
    return replace(relation.cut(), grain=() if is_one else relation.grain)


def _names_an_output(node: exp.Expr) -> bool:
    """Some engines also order a union by a column of one of its branches."""
    return isinstance(node, exp.Column) and not node.table and node.name.upper() != "ALL"


def _add_cte(cte: exp.CTE, scope: Scope, *, may_recur: bool) -> None:
    key, earlier = scope.session.key(cte.args["alias"].this), scope.ctes
    names = (scope.session.key(table.this or "") for table in cte.this.find_all(exp.Table) if not table.db)
    is_recursive = may_recur and isinstance(cte.this, exp.Union) and key in names

    def read() -> Relation:
        inner = Scope(scope.session, scope.parent, {**earlier, key: opaque} if is_recursive else earlier, scope.schema)
        relation = renamed(analyse(cte.this, inner), cte.args["alias"], scope)
        scope.borrowed += inner.borrowed
        if is_recursive and has_no_table(relation):
            return as_calendar(relation)
        if is_recursive:
            relation.dependencies += [dependency([term], relation.grain) for _, term in relation.columns]
        return relation

    scope.ctes = {**earlier, key: read}


def _body(node: exp.Expr, scope: Scope) -> Relation:
    if isinstance(node, exp.Select):
        return Select(node, scope).relation()
    if isinstance(node, exp.Subquery):
        return analyse(node.this, scope.inner())
    if isinstance(node, exp.Union):
        return _union(node, scope)
    if isinstance(node, exp.SetOperation):
        return _difference_or_intersection(node, scope)
    if isinstance(node, exp.Values):
        return _values(node, scope)
    sources = Sources(scope)
    sources.add(node.this if isinstance(node, exp.Pivot) else node)
    relation = replace(sources.finish(TRUE), columns=scope.everything())
    return pivoted(relation, node, scope) if isinstance(node, exp.Pivot) else relation


def _branches(node: exp.Union) -> list[exp.Expr]:
    found, left = [node.expression], node.this
    while isinstance(left, exp.Union) and left.args.get("distinct") == node.args.get("distinct"):
        if left.args.get("by_name") != node.args.get("by_name"):
            break
        found, left = [left.expression, *found], left.this
    return [left, *found]


def _union(node: exp.Union, scope: Scope) -> Relation:
    branches = [analyse(each, scope.inner()) for each in _branches(node)]
    names = [name for name, _ in branches[0].columns]
    if node.args.get("by_name"):
        names = list(dict.fromkeys(name for branch in branches for name, _ in branch.columns))
        rows = [[dict(branch.columns).get(name, NULL) for name in names] for branch in branches]
    else:
        unknown = [Slot().term for _ in names]
        rows = [[*(term for _, term in branch.columns), *unknown][: len(names)] for branch in branches]
    selector, row = Variable("branch", nullable=False).term, new_identity()
    chosen = [call("eq", selector, constant(Decimal(number))) for number in range(len(branches))]
    terms = [
        Term("case", (*(part for pair in zip(chosen, column, strict=True) for part in pair), NULL), UNITED)
        for column in zip(*rows, strict=True)
    ]
    united = Relation(
        [*map(Output, names, terms)], [any_of(chosen)], grain=(row,), open=branches[0].open, is_whole=False
    )
    united.dependencies.append(dependency([row], terms))
    for branch, flag, own in zip(branches, chosen, rows, strict=True):
        united.absorb(branch.only_when(flag))
        united.dependencies += _within_branch(branch, row, list(zip(own, terms, strict=True)))
    return without_duplicates(united) if node.args.get("distinct") else united


def _within_branch(branch: Relation, row: Term, columns: list[tuple[Term, Term]]) -> list[Dependency]:
    """What holds only of a branch's rows is made to depend on a mark, which anything of that branch decides."""
    mark = new_identity()
    own = {*branch.grain, *(member.use.row for member in branch.members)}
    own |= {slot.row for slot in slots_in(*(term for term, _ in columns)) if slot.row}
    return [
        *(dependency([identity], [mark]) for identity in own),
        dependency([mark, *branch.grain], [row]),
        *(dependency([mark, one], [other]) for pair in columns for one, other in (pair, pair[::-1])),
    ]


def _difference_or_intersection(node: exp.SetOperation, scope: Scope) -> Relation:
    left, right = analyse(node.this, scope.inner()), analyse(node.expression, scope.inner())
    same = [same_or_both_null(one.term, other.term) for one, other in zip(left.columns, right.columns, strict=False)]
    flag = exists(scope, left, right, same, new_flag())
    if isinstance(node, exp.Intersect) or node.args.get("distinct"):
        left.facts.append(flag if isinstance(node, exp.Intersect) else call("not", flag))
    left.is_whole = False
    return without_duplicates(left) if node.args.get("distinct") else left


def _values(node: exp.Values, scope: Scope) -> Relation:
    values = Values(scope, relation := opaque())
    rows = [[values.read(cell) for cell in row.expressions or [row]] for row in node.expressions]
    for column in zip(*rows, strict=False):
        is_key = len(set(column)) == len(column)
        relation.columns.append(Output("", Slot(row=relation.open, inputs=column, is_key=is_key).term))
    if len(rows) <= _MOST_ROWS_FOLLOWED:
        terms = [term for _, term in relation.columns]
        relation.facts.append(any_of(all_of(map(same_or_both_null, terms, row)) for row in rows))
    return renamed(replace(relation, grain=relation.grain if len(rows) > 1 else ()), node.args.get("alias"), scope)
