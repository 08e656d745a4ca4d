"""Runs SQL on a connection within the semantic layer's limits, and gives its rows as JSON has them."""

from typing import Any, NamedTuple

from sqlglot import exp

from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require, require_rows
from weirkeep.warehouse import trees
from weirkeep.warehouse.base import Warehouse
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError
from weirkeep.warehouse.guard import DIALECTS, read_only_query, render
from weirkeep.warehouse.values import json_value


class Result(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    # There were more rows than `semantic.most_rows`.
    truncated: bool


def run_statement(project: Project, actor: Actor, connection_name: str, sql: str) -> Result:
    """For SQL that a person or a model wrote: only one query that reads passes."""
    with opened_for(project, actor, connection_name) as warehouse:
        dialect = warehouse.dialect if warehouse.dialect in DIALECTS else ""
        query = _limited(read_only_query(sql, dialect), project.settings.semantic.most_rows + 1)
        return fetch(project, warehouse, render(query, dialect) if dialect else warehouse.sql(query))


def opened_for(project: Project, actor: Actor, connection_name: str) -> Warehouse:
    """The only way to a warehouse for these use cases, so that none reads a row without the grant."""
    require(actor, Access.VIEWER, "run queries")
    require_rows(actor, connection_name)
    return project.warehouse(project.connection(connection_name), project.settings.semantic.statement_timeout_seconds)


def fetch(project: Project, warehouse: Warehouse, sql: str) -> Result:
    try:
        fetched = warehouse.rows(sql)
    except QueryTimeoutError as error:
        fix = "Ask for a shorter period, or raise semantic.statement_timeout_seconds in weirkeep.yaml."
        raise QueryTimeoutError(f"The query was stopped: {error.cause}.", fix) from None
    except QueryError as error:
        fix = "Check its filters; `weirkeep semantic check` tests the entries."
        raise QueryError(f"The warehouse refused the query: {error.cause}.", fix) from None
    most = project.settings.semantic.most_rows
    return Result(fetched.columns, [list(map(json_value, row)) for row in fetched[:most]], len(fetched) > most)


def _limited(query: exp.Query, most: int) -> exp.Query:
    limit = query.args.get("limit")
    is_count = isinstance(limit, exp.Limit) and limit.expression.is_int and not limit.args.get("limit_options")
    if limit and is_count and 0 <= limit.expression.to_py() <= most:
        return query
    if isinstance(query, exp.Select | exp.SetOperation) and (is_count or not limit):
        query.set("limit", exp.Limit(expression=trees.number(most)))
        return query
    return trees.select(exp.Star(), source=trees.subquery(query)).limit(most, copy=False)
