"""`database`: one SELECT an endpoint, on one of the project's connections. `:name` in it stands for a parameter."""

from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.connectors.errors import CallError, Fault
from weirkeep.connectors.kinds.base import Call, Page
from weirkeep.connectors.requests import text_or_json
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.warehouse.errors import QueryError
from weirkeep.warehouse.guard import read_only_query, render
from weirkeep.warehouse.values import json_value


def pages(call: Call) -> Iterator[Page]:
    most = min(call.limit or limits.STEP_RECORDS, limits.STEP_RECORDS)
    with call.surroundings.warehouse(call.connector.connection.database or "") as warehouse:
        query = _limited(_bound(checked_query(call.endpoint, warehouse.dialect), call), most + 1)
        try:
            rows = warehouse.rows(render(query, warehouse.dialect))
        except QueryError as error:
            raise CallError(Fault.REQUEST_REFUSED, "The database refused its query.", said=error.cause) from None
    names = rows.columns
    if twice := [name for name in names if names.count(name) > 1]:
        raise CallError(Fault.WRONG_SHAPE, f"Its query has two columns named {twice[0]}.", "Rename one with AS.")
    if len(rows) > most == limits.STEP_RECORDS:
        call.cut_short(f"It stopped at the limit of {limits.STEP_RECORDS:,} rows.")
    yield Page([dict(zip(names, map(json_value, row), strict=True)) for row in rows[:most]], more=len(rows) > most)


def checked_query(endpoint: Endpoint, dialect: str) -> exp.Query:
    query, names = read_only_query(endpoint.query or "", dialect), [each.name for each in endpoint.parameters]
    for placeholder in query.find_all(exp.Placeholder):
        if placeholder.name not in names:
            fix = did_you_mean(placeholder.name, names, "Declare it, and write it as :name.")
            raise InvalidInputError(f"Its query holds :{placeholder.name}, which is no parameter.", fix)
    return query


def _bound(query: exp.Query, call: Call) -> exp.Query:
    """Each value becomes a literal in the parsed tree, so no value is ever read as SQL."""
    for placeholder in list(query.find_all(exp.Placeholder)):
        value, parent = call.arguments.get(placeholder.name), placeholder.parent
        if isinstance(value, list) and isinstance(parent, exp.In) and placeholder.arg_key != "this":
            others = [each for each in parent.expressions if each is not placeholder]
            parent.set("field", None)
            parent.set("expressions", [*others, *map(_literal, value or [None])])
        else:
            placeholder.replace(_literal(value))
    return query


def _literal(value: Any) -> exp.Expr:
    if value is None or isinstance(value, bool):
        return exp.Null() if value is None else exp.Boolean(this=value)
    if isinstance(value, int | float):
        return exp.Paren(this=exp.Literal.number(value)) if value < 0 else exp.Literal.number(value)
    if "\0" in (text := text_or_json(value)):
        raise CallError(Fault.REQUEST_REFUSED, "A parameter holds a NUL character.", "Remove it.")
    return exp.Literal.string(text)


def _limited(query: exp.Query, most: int) -> exp.Query:
    """In place where it can be, since some engines drop the order of a subquery."""
    if not (own := query.args.get("limit")):
        return query.limit(most)
    if isinstance(own, exp.Limit) and own.expression.is_int and not own.args.get("limit_options"):
        return query if 0 <= own.expression.to_py() <= most else query.limit(most)
    return exp.select("*").from_(query.subquery("limited")).limit(most)
