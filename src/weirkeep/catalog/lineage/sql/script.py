"""Reads a script statement by statement. One that cannot be followed fails alone."""

from sqlglot.errors import SqlglotError

from weirkeep.catalog.lineage.sql.dialects import grammar_of
from weirkeep.catalog.lineage.sql.effects import steps_of
from weirkeep.catalog.lineage.sql.limits import room_to_parse
from weirkeep.catalog.lineage.sql.parsing import excerpt, trees_of
from weirkeep.catalog.lineage.sql.records import ColumnsOf, Name, NotUnderstoodError, Problem, SqlLineage
from weirkeep.catalog.lineage.sql.splitting import statements_in
from weirkeep.catalog.lineage.sql.statement import Statement
from weirkeep.catalog.lineage.sql.steps import Step
from weirkeep.catalog.lineage.sql.summary import summarised
from weirkeep.catalog.lineage.sql.tables import Tables
from weirkeep.core import limits


def _unknown(_: Name) -> None:
    return None


def parse_lineage(
    sql: str, dialect: str | None = None, columns_of: ColumnsOf = _unknown, target: Name | None = None
) -> SqlLineage:
    """`target` names the result of a bare query, such as the body of a view or a dbt model.

    Only an unknown dialect raises. Whatever is wrong with the SQL is in the result's `problems`.
    """
    grammar = grammar_of(dialect)
    if len(sql) > limits.LINEAGE_CHARACTERS:
        return summarised(
            [], grammar, [Problem(1, f"The SQL is over the limit of {limits.LINEAGE_CHARACTERS:,} characters.")], 0
        )
    tables = Tables(grammar, columns_of)
    result = tables.spelled(target) if target else None
    with room_to_parse():
        outcomes = [
            _follow(found, tables, result) if isinstance(found, Statement) else found
            for found in statements_in(sql.removeprefix("\ufeff"), grammar)
        ]
    problems = [outcome for outcome in outcomes if isinstance(outcome, Problem)]
    steps = [step for outcome in outcomes if not isinstance(outcome, Problem) for step in outcome]
    return summarised(steps, grammar, problems, len(outcomes) - len(problems))


def _follow(statement: Statement, tables: Tables, result: Name | None) -> list[Step] | Problem:
    steps: list[Step] = []
    try:
        for tree in trees_of(statement, tables.grammar):
            found = steps_of(tree, tables, result, in_routine=statement.in_routine)
            if found is None:
                return Problem(statement.line, f"`{excerpt(statement)}` is not a statement whose lineage is known.")
            steps += found
    except NotUnderstoodError as error:
        return Problem(error.line or statement.line, error.cause)
    except RecursionError:
        return Problem(statement.line, "The statement is nested too deeply.")
    except (SqlglotError, AttributeError, LookupError, TypeError, ValueError):
        # sqlglot accepts much that is not SQL, and then leaves parts of the tree out.
        return Problem(statement.line, f"`{excerpt(statement)}` is incomplete or has a form that is not followed.")
    return steps
