"""Checks any SQL against the catalog, the joins and the rules, without running it.

A query is read into a `Relation`: its columns in terms of the tables' own, what is true of its rows, and which values
decide which. Each aggregate that the result rests on is then held against the rules and against its joins.
"""

from collections.abc import Callable, Collection
from datetime import datetime

from sqlglot import exp

from weirkeep.core.refs import TableName
from weirkeep.semantic.layer import Layer
from weirkeep.semantic.logic.implication import Prover
from weirkeep.semantic.logic.terms import TooComplexError
from weirkeep.semantic.validation.aggregations import Aggregation, aggregations_in
from weirkeep.semantic.validation.calls import with_plain_calls
from weirkeep.semantic.validation.fan_out import check_fan_out
from weirkeep.semantic.validation.knowledge import knowledge_of
from weirkeep.semantic.validation.netted import NettingCheck
from weirkeep.semantic.validation.queries import analyse
from weirkeep.semantic.validation.required import check_required
from weirkeep.semantic.validation.scope import Scope, Session
from weirkeep.semantic.validation.verdict import Verdict
from weirkeep.semantic.validation.weeks import check_weeks
from weirkeep.warehouse.guard import DIALECTS, NotReadOnlyError, RefusedSqlError, read_only_query


def validate_sql(
    layer: Layer,
    connection: str,
    sql: str,
    now: datetime,
    waived: Collection[str] = (),
    view_definition: Callable[[TableName], str | None] = lambda _: None,
) -> Verdict:
    knowledge = knowledge_of(layer, connection)
    session = Session(layer, knowledge, now.replace(tzinfo=None), frozenset(waived), view_definition, analyse)
    session.prover = Prover(session.dialect)
    try:
        _check(session, read_only_query(sql, session.dialect if session.dialect in DIALECTS else ""))
    except RefusedSqlError as error:
        session.verdict.report("not_read_only" if isinstance(error, NotReadOnlyError) else "syntax", *error.args[:2])
    except TooComplexError as error:
        session.verdict.report("unchecked", *error.args)
    except RecursionError:
        session.verdict.report("unchecked", *TooComplexError().args)
    return session.verdict


def _check(session: Session, query: exp.Query) -> None:
    result = analyse(with_plain_calls(query, session), Scope(session))
    check_weeks(session, query)
    aggregations = aggregations_in(result, session)
    for aggregation in aggregations:
        # What is said of a name that does not exist would only be noise.
        if not session.verdict.has("unknown_table"):
            check_fan_out(session, aggregation)
        check_required(session, aggregation)
    NettingCheck(session, aggregations).check(result)
    if aggregations:
        _report_gaps(session, aggregations)


def _report_gaps(session: Session, aggregations: list[Aggregation]) -> None:
    connection, verdict = session.knowledge.source.name, session.verdict
    tables = {
        member.use.table.name: member.use.table for each in aggregations for member in each.aggregate.rows.members
    }
    names = [name for table in tables.values() for name in (table.name.table, *(e.entry.name for e in table.entries))]
    for gap in session.layer.gaps:
        if names and gap.rule not in session.waived and gap.covers(connection, *names):
            verdict.report("unchecked", gap.reason, "`weirkeep semantic check` lists what to mend.", gap.rule)
    has_rules = any(table.rules for table in session.knowledge.tables.values())
    for view in (view for view in session.unread_views if view in tables and has_rules):
        cause = f"The view {view} could not be looked into, so it may hide a broken rule."
        if tables[view].entries:
            verdict.note(cause)
        else:
            verdict.report("unchecked", cause, "Read its tables directly, or give the view an entry.")
