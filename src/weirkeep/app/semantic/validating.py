"""Checks SQL that a person or a model wrote, without running it. No row is read, so it needs no grant."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from pydantic import BaseModel, ConfigDict, Field

from weirkeep.app.project import Project
from weirkeep.app.semantic.health import DataWarning, Freshness, health_of_tables
from weirkeep.app.semantic.layer import open_layer
from weirkeep.catalog.lineage.graph import load_graph
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError, WeirkeepError, did_you_mean
from weirkeep.core.refs import TableName
from weirkeep.core.wording import listed
from weirkeep.semantic.layer import Layer
from weirkeep.semantic.validation import validate_sql
from weirkeep.semantic.validation.knowledge import knowledge_of
from weirkeep.semantic.validation.verdict import Verdict, Violation

__all__ = ["Validation", "ValidationRequest", "Violation", "validate"]


class ValidationRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sql: str
    connection: str | None = Field(None, description="Needed only where several have the tables that it names.")
    waive: list[str] = Field([], description="Rules to set aside.")


class Validation(BaseModel):
    """`warnings` hold what had to be assumed, and any trouble with the data. They leave the SQL valid."""

    valid: bool
    violations: list[Violation]
    connection: str
    tables: list[str] = Field(description="As SCHEMA.TABLE, with those behind its views.")
    rules_checked: list[str]
    rules_waived: list[str]
    warnings: list[DataWarning]
    freshness: list[Freshness]


def validate(
    project: Project, actor: Actor, sql: str, connection: str | None = None, waive: Sequence[str] = ()
) -> Validation:
    require(actor, Access.VIEWER, "validate SQL")
    layer = open_layer(project)
    known = [*layer.rules, *(gap.rule for gap in layer.gaps if gap.rule)]
    if unknown := next((name for name in waive if name not in known), None):
        fix = did_you_mean(unknown, known, f"There are: {listed(known, 10)}." if known else "Leave it out.")
        raise NotFoundError(f"There is no rule '{unknown[:100]}'.", fix, field="waive")
    verdicts = {
        each.name: verdict_on(project, layer, each.name, sql, waive)
        for each in project.connections(connection)
        if each.name in layer.sources
    }
    name = _meant(layer, verdicts)
    verdict = verdicts[name]
    health = health_of_tables(project, name, verdict.tables)
    notes = [*verdict.notes, *_rules_passed_by(project, layer, name, verdict, waive)]
    return Validation(
        valid=not verdict.violations,
        violations=list(verdict.violations),
        connection=name,
        tables=list(map(str, verdict.tables)),
        rules_checked=list(verdict.rules_checked),
        rules_waived=list(verdict.rules_waived),
        warnings=[*health.warnings, *(DataWarning(message=note) for note in notes)],
        freshness=health.freshness,
    )


def verdict_on(project: Project, layer: Layer, connection: str, sql: str, waive: Sequence[str]) -> Verdict:
    return validate_sql(layer, connection, sql, project.clock(), waive, cache(partial(_view, project, connection)))


def _rules_passed_by(
    project: Project, layer: Layer, connection: str, verdict: Verdict, waive: Sequence[str]
) -> Iterator[str]:
    """Rules on a table do not reach the tables that it is made from, whose rows and names may differ."""
    known = knowledge_of(layer, connection).tables
    free = {name for name in verdict.tables if not known[name].entries}
    governed = [each for each in known.values() if each.rules and each.name not in verdict.tables] if free else []
    if not governed:
        return
    stored = project.connection(connection)
    with project.store.read() as transaction:
        graph = load_graph(transaction, stored)
    for table in governed:
        rules = [rule.entry.name for rule in table.rules if rule.entry.name not in waive]
        for source in sorted(free & graph.upstream(table.name), key=str) if rules else ():
            yield f"{table.name} is made from {source}, and has rules that are not checked here: {listed(rules)}."


def _view(project: Project, connection: str, name: TableName) -> str | None:
    try:
        with project.warehouse(project.connection(connection)) as warehouse:
            return warehouse.definitions_of([name]).get(name)
    except WeirkeepError:
        return None


def _meant(layer: Layer, verdicts: dict[str, Verdict]) -> str:
    """The connection that has the statement's tables, and entries for them."""
    if not verdicts:
        raise NotFoundError("The project has no connection yet.", "Add one with `weirkeep connect NAME URL`.")
    described = {(table.connection, table.structure.name) for table in layer.tables.values()}

    def fit(name: str) -> tuple[int, bool, bool]:
        verdict = verdicts[name]
        return len(verdict.tables), any((name, each) in described for each in verdict.tables), not verdict.has("syntax")

    best, *rivals = sorted(verdicts, key=fit, reverse=True)
    if verdicts[best].tables and (rivals := [name for name in rivals if fit(name) == fit(best)]):
        cause = f"The SQL could be for {' or '.join([best, *rivals])}."
        raise InvalidInputError(cause, "Name its connection with --connection.", field="connection")
    return best
