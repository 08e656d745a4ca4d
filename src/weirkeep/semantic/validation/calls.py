"""Calls with a dot before them, as plain calls: `pg_catalog.sum(x)`, and DuckDB's `status.upper()`."""

from sqlglot import exp

from weirkeep.semantic.validation.scope import Session

_OF_THE_ENGINE = {"pg_catalog", "main", "system"}


def with_plain_calls(query: exp.Expr, session: Session) -> exp.Expr:
    """Changes `query`."""
    for dot in reversed(list(query.find_all(exp.Dot))):
        if isinstance(call := dot.expression, exp.Anonymous) and (before := _first_argument(dot, session)) is not None:
            try:
                dot.replace(exp.func(call.name, *before, *call.expressions, dialect=session.dialect or None))
            except ValueError:
                continue
    return query


def _first_argument(dot: exp.Dot, session: Session) -> list[exp.Expr] | None:
    """None if the function is one of the warehouse's own."""
    names = [*dot.this.flatten()] if isinstance(dot.this, exp.Dot) else [dot.this]
    if not all(isinstance(each, exp.Identifier) for each in names):
        return [_with_columns(dot.this)] if session.dialect == "duckdb" else None
    if names[-1].name.casefold() in _OF_THE_ENGINE:
        return []
    is_schema = any(name.schema.casefold() == names[-1].name.casefold() for name in session.knowledge.tables)
    if is_schema or session.dialect != "duckdb" or names[2:]:
        return None
    return [_with_columns(dot.this)]


def _with_columns(tree: exp.Expr) -> exp.Expr:
    """Before such a call, sqlglot leaves columns as bare names."""
    parameters = {name.name for each in tree.find_all(exp.Lambda) for name in each.expressions}

    def column(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Dot) and all(isinstance(each, exp.Identifier) for each in (node.this, node.expression)):
            return exp.Column(this=node.expression.copy(), table=node.this.copy())
        is_named = isinstance(node.parent, exp.Column | exp.Dot | exp.Table | exp.TableAlias | exp.Alias)
        is_bare = isinstance(node, exp.Identifier) and not is_named and node.name not in parameters
        return exp.Column(this=node.copy()) if is_bare else node

    return tree.transform(column)
