"""Answers questions about measures, with the rules that were applied and how far the data can be trusted."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from weirkeep.app.project import Project
from weirkeep.app.semantic.health import DataWarning, Freshness, health_of
from weirkeep.app.semantic.layer import open_layer
from weirkeep.app.semantic.statements import Result, fetch, opened_for, run_statement
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError, WeirkeepError
from weirkeep.semantic.compiler.compiling import compile_question, dimensions_for, kind_of
from weirkeep.semantic.compiler.elements import elements_of
from weirkeep.semantic.compiler.periods import GRAINS, finer
from weirkeep.semantic.compiler.question import Compiled, Question
from weirkeep.semantic.compiler.resolving import Dimension
from weirkeep.semantic.layer import Layer
from weirkeep.warehouse.structure import TableKind

__all__ = ["GroupBy", "QueryAnswer", "QueryRequest", "Result", "Waiver", "group_bys", "query", "run_statement"]

_AsList = BeforeValidator(lambda given: [] if given is None else [given] if isinstance(given, str) else given)
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
_Names = Annotated[list[_Name], Field(max_length=100), _AsList]
_Filters = Annotated[
    list[Annotated[str, StringConstraints(max_length=limits.SQL_CHARACTERS)]], Field(max_length=100), _AsList
]


class QueryRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    metrics: _Names = []
    group_by: _Names = Field([], description="Such as metric_time__month or locations__city.")
    where: _Filters = Field([], description="SQL conditions on dimensions, all of which must hold.")
    start_time: str | None = Field(None, description="The first day or time, in ISO 8601.")
    end_time: str | None = Field(None, description="The last day or time, which counts too.")
    order: _Names = Field([], description="Columns of the answer; a leading - descends.")
    limit: int | None = Field(None, ge=0, le=10**12)


class Waiver(BaseModel):
    measure: str
    rule: str


class QueryAnswer(BaseModel):
    """The columns are the group-bys and then the measures, in the order asked."""

    connection: str
    columns: list[str]
    # For each column: measure, time, categorical, entity or filter.
    kinds: list[str]
    rows: list[list[Any]]
    truncated: bool
    sql: str
    rules_applied: list[str]
    rules_waived: list[Waiver]
    warnings: list[DataWarning]
    freshness: list[Freshness]


class GroupBy(BaseModel):
    name: str
    kind: Literal["time", "categorical", "entity", "filter"]
    table: str
    description: str
    # What may follow a time's name, as in `metric_time__week`.
    grains: list[str]


def query(project: Project, actor: Actor, request: QueryRequest, *, explain: bool = False) -> QueryAnswer:
    """With `explain` no row is read, so it needs no grant."""
    require(actor, Access.VIEWER, "run queries")
    layer, most = open_layer(project), project.settings.semantic.most_rows
    try:
        compiled = compile_question(layer, _question(request, most + 1), partial(_database_of, project))
    except (InvalidInputError, NotFoundError) as error:
        error.field = _field_at_fault(layer, request, error)
        raise
    result = Result([], [], truncated=False)
    if not explain:
        with opened_for(project, actor, compiled.connection) as warehouse:
            result = fetch(project, warehouse, compiled.sql)
    basis = compiled.basis
    health = health_of(project, layer, basis.tables)
    notes = list(dict.fromkeys([*basis.notes, *_behind_views(project, layer, compiled)]))
    if result.truncated:
        notes.append(f"Only the first {most:,} rows are given. Narrow the query, or raise semantic.most_rows.")
    return QueryAnswer(
        connection=compiled.connection,
        columns=list(compiled.columns),
        kinds=list(compiled.kinds),
        rows=[list(map(_typed, row, compiled.kinds)) for row in result.rows],
        truncated=result.truncated,
        sql=compiled.sql,
        rules_applied=list(basis.applied),
        rules_waived=[Waiver(measure=measure, rule=rule) for measure, rule in basis.waived],
        warnings=[*health.warnings, *(DataWarning(message=note) for note in notes)],
        freshness=health.freshness,
    )


def group_bys(project: Project, actor: Actor, metrics: Sequence[str]) -> list[GroupBy]:
    """Those that suit all of the measures, the nearest first."""
    require(actor, Access.VIEWER, "read the semantic layer")
    layer = open_layer(project)
    found = dimensions_for(layer, metrics) if metrics else {}
    return [_group_by(layer, name, dimension) for name, dimension in found.items()]


def _question(request: QueryRequest, most: int) -> Question:
    return Question(
        tuple(dict.fromkeys(request.metrics)),
        tuple(dict.fromkeys(request.group_by)),
        tuple(text for text in request.where if text.strip()),
        request.start_time,
        request.end_time,
        tuple(request.order),
        most if request.limit is None else min(request.limit, most),
    )


def _behind_views(project: Project, layer: Layer, compiled: Compiled) -> list[str]:
    """No rule can be applied inside a view, so one that a view hides and does not keep is warned of."""
    tables = [layer.tables[name].structure for name in compiled.basis.tables]
    if not (any(each.kind is TableKind.VIEW for each in tables) and any(rule.table for rule in layer.rules.values())):
        return []
    # Only these queries pay for loading the validator.
    from weirkeep.app.semantic.validating import verdict_on

    known = [*compiled.basis.applied, *(rule for _, rule in compiled.basis.waived)]
    verdict = verdict_on(project, layer, compiled.connection, compiled.sql, known)
    broken = [layer.rules[each.rule] for each in verdict.violations if each.rule and each.rule in layer.rules]
    return [
        f"The rule {rule.entry.name} is not applied to {rule.table.structure.name}, which is read through a view. "
        "Keep it in the view, or give the view's entry a rule of its own."
        for rule in broken
        if rule.table
    ]


def _field_at_fault(layer: Layer, request: QueryRequest, error: WeirkeepError) -> str:
    """The first without whose successors the request still fails in the same way."""
    fields = list(QueryRequest.model_fields)
    for count, name in enumerate(fields, 1):
        try:
            compile_question(layer, _question(QueryRequest(**request.model_dump(include=set(fields[:count]))), 1))
        except WeirkeepError as earlier:
            if earlier.cause == error.cause:
                return name
    return fields[0]


def _database_of(project: Project, connection: str) -> str | None:
    with project.warehouse(project.connection(connection)) as warehouse:
        return warehouse.database()


def _typed(value: Any, kind: str) -> Any:
    """SQLite has neither times nor truth values, and MySQL lacks the latter."""
    if kind == "time" and isinstance(value, str):
        return value.replace(" ", "T")
    return bool(value) if kind == "filter" and value is not None else value


def _group_by(layer: Layer, name: str, dimension: Dimension) -> GroupBy:
    element, table = dimension.element, layer.tables[dimension.element.table]
    grains = [grain for grain in GRAINS if not finer(grain, dimension.grain or "hour")]
    if "day" in grains:
        grains += [grain for connection, grain in elements_of(layer).calendars if connection == table.connection]
    described = [column.description for column in table.entry.columns if column.name == element.name]
    described += [layer.rules[element.rule].entry.description] if element.rule else []
    comment = element.column and element.column.comment
    return GroupBy(
        name=name,
        kind=kind_of(dimension),
        table=element.table,
        description=next(filter(None, described), comment or ""),
        grains=grains if dimension.is_time else [],
    )
