"""The stored columns that an expression is computed from."""

from collections.abc import Iterable

from sqlglot import exp

from weirkeep.catalog.lineage.sql.relations import NOTHING, Origin, Origins, merged
from weirkeep.catalog.lineage.sql.scope import Scope
from weirkeep.catalog.lineage.sql.stars import expanded, is_star
from weirkeep.catalog.words import vocabulary

_DATE_PARTS = vocabulary(
    "year quarter month week day hour minute second millisecond microsecond nanosecond dayofweek dayofyear epoch "
    "weekday yy yyyy qq mm wk dd hh mi ss ms"
)
_DATE_FUNCTIONS = ("date", "time", "trunc", "last_day")
# Written like columns, but supplied by the engine.
_PSEUDO_COLUMNS = vocabulary(
    "current_catalog current_role current_schema current_user default localtime localtimestamp rowid rownum "
    "session_user sqlcode sqlerrm sysdate systimestamp"
)
_LEAVES = (exp.Literal, exp.Identifier, exp.DataType, exp.Star, exp.Parameter)


def origins_of(expression: exp.Expr | None, scope: Scope) -> Origins:
    if isinstance(expression, exp.Alias):
        expression = expression.this
    found: set[Origin] = set()
    # A loop, since a sum of a thousand terms is a tree a thousand levels deep.
    pending = [expression] if expression else []
    while pending:
        node = pending.pop()
        if isinstance(node, _LEAVES):
            continue
        if (own := _own_origins(node, scope)) is not None:
            found |= own
            continue
        if isinstance(node, exp.Window):
            pending += _named_windows(node, scope)
        elif isinstance(node, exp.Dot) and (receiver := _method_receiver(node, scope)):
            found |= scope.resolve(receiver)
        pending += node.iter_expressions()
    return frozenset(found)


def origins_of_all(expressions: Iterable[exp.Expr | None], scope: Scope) -> Origins:
    return merged(origins_of(expression, scope) for expression in expressions)


def _own_origins(node: exp.Expr, scope: Scope) -> Origins | None:
    """None for a node that only combines its children."""
    if isinstance(node, exp.Column) and not isinstance(node.this, exp.Star):
        return _column(node, scope)
    if isinstance(node, exp.Column | exp.Columns) and is_star(node):
        counted = isinstance(node.parent, exp.Count)
        return NOTHING if counted else merged(field.origins for field in expanded(node, scope, origins_of))
    if isinstance(node, exp.Exists) and isinstance(node.this, exp.Query):
        scope.reading.query(node.this, scope)
        return NOTHING
    if isinstance(node, exp.Query | exp.Table):
        origins = scope.reading.query(node, scope).origins
        scope.reading.mentioned |= origins
        return origins
    if isinstance(node, exp.PositionalColumn):
        return _at_position(node.name, scope)
    if isinstance(node, exp.Comprehension):
        inner = scope.inner()
        inner.shared[node.expression.name.lower()] = origins_of(node.args.get("iterator"), scope)
        return origins_of_all([node.this, node.args.get("condition")], inner) | merged(inner.shared.values())
    return None


def _column(column: exp.Column, scope: Scope) -> Origins:
    if not isinstance(column.this, exp.Identifier):
        return _at_position(column.name, scope, column.table)
    if column.args.get("table"):
        return scope.resolve([scope.grammar.spelling(part) for part in column.parts])
    name = scope.grammar.spelling(column.this)
    if not column.this.quoted:
        if name.lower() in _PSEUDO_COLUMNS and not scope.knows(name):
            return NOTHING
        if name.lower() in _DATE_PARTS and (function := _dated_by(column)):
            # sqlglot expected the unit last, and took the column that stood there for one.
            unit = function.args.get("unit")
            return scope.resolve([unit.name.lower()]) if isinstance(unit, exp.Var | exp.Literal) else NOTHING
    return scope.resolve([name])


def _dated_by(column: exp.Column) -> exp.Func | None:
    """The function whose unit this is, as `day` is in `dateadd(day, 1, shipped)`."""
    function = column.parent
    if not isinstance(function, exp.Func):
        return None
    anonymous = isinstance(function, exp.Anonymous)
    if not any(word in (function.name if anonymous else function.sql_name()).lower() for word in _DATE_FUNCTIONS):
        return None
    if anonymous:
        is_unit = column.index == 0 and len(function.expressions) > 1 and not function.expressions[1].is_string
        return function if is_unit or (column.index == 0 and len(function.expressions) > 2) else None
    unit = function.args.get("unit")
    misplaced = unit is not None and column.arg_key == "this" and unit.name.lower().rstrip("s") not in _DATE_PARTS
    return function if misplaced or column.arg_key == "unit" else None


def _at_position(number: str, scope: Scope, qualifier: str = "") -> Origins:
    source = scope.source([qualifier]) if qualifier else None
    fields = source.relation.fields if source else scope.everything
    if not number.isdigit() or not fields:
        return NOTHING
    leading = fields[: int(number)]
    return next((field for field in leading if field.is_star), leading[-1] if leading else fields[0]).origins


def _named_windows(window: exp.Window, scope: Scope) -> list[exp.Expr]:
    parts: list[exp.Expr] = []
    name, seen = window.alias.lower(), set()
    while name in scope.windows and name not in seen:
        seen.add(name)
        parts += scope.windows[name].iter_expressions()
        name = scope.windows[name].alias.lower()
    return parts


def _method_receiver(dot: exp.Dot, scope: Scope) -> list[str]:
    """The column in DuckDB's `title.lower()`, which looks just like the schema in `util.clean(title)`."""
    if scope.grammar.name != "duckdb" or not isinstance(dot.expression, exp.Func):
        return []
    parts = list(dot.this.flatten()) if isinstance(dot.this, exp.Dot) else [dot.this]
    if not all(isinstance(part, exp.Identifier) for part in parts):
        return []
    names = [part.name for part in parts]
    return names if scope.knows(names[-1]) or not dot.expression.expressions else []
