"""Entries in full, for whoever has found them."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, Field

from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.semantic.asking.tokens import key_of
from weirkeep.semantic.compiler.elements import elements_of
from weirkeep.semantic.layer import Layer, Measure, Rule
from weirkeep.semantic.links import links_of
from weirkeep.semantic.measures import inputs_of, tables_of
from weirkeep.semantic.paths import JoinStep, step_of, table_named
from weirkeep.semantic.retrieval.records import FoundMeasure, FoundRule, found_measure, found_rule
from weirkeep.semantic.rules import rules_on

_Entry = TypeVar("_Entry", Measure, Rule)


class ColumnDetails(BaseModel):
    name: str
    type: str | None = Field(description="Null for a computed column.")
    description: str
    synonyms: list[str]
    sql: str | None


class TableDetails(BaseModel):
    name: str
    connection: str
    dialect: str
    table: str = Field(description="SCHEMA.TABLE")
    description: str
    synonyms: list[str]
    primary_key: list[str]
    time: str | None
    columns: list[ColumnDetails]
    filters: dict[str, str]
    joins: list[JoinStep]
    measures: list[str]
    rules: list[FoundRule]


class RuleDetails(FoundRule):
    synonyms: list[str]
    written_in: str
    measures: list[str] = Field(description="Those that aggregate its table.")
    waived_by: list[str]


def table_details(layer: Layer, name: str) -> TableDetails:
    table = layer.tables[name := table_named(layer, name)]
    entry, written = table.entry, {column.name.casefold(): column for column in table.entry.columns}
    stored = {column.name: column for column in table.structure.columns}
    computed = written.keys() - map(str.casefold, stored)
    columns = []
    for title in [*stored, *(column.name for key, column in written.items() if key in computed)]:
        own, column = written.get(title.casefold()), stored.get(title)
        columns.append(
            ColumnDetails(
                name=title,
                type=column.type if column else None,
                description=(own.description if own else "") or (column and column.comment) or "",
                synonyms=list(own.synonyms if own else ()),
                sql=own.sql if own else None,
            )
        )
    return TableDetails(
        name=name,
        connection=table.connection,
        dialect=layer.sources[table.connection].dialect,
        table=str(table.structure.name),
        description=entry.description or table.structure.comment or "",
        synonyms=list(entry.synonyms),
        primary_key=list(entry.primary_key or table.structure.primary_key),
        time=time.name if (time := elements_of(layer).time_of(name)) else None,
        columns=columns,
        filters=entry.filters,
        joins=[step_of(link) for link in links_of(layer)[name]],
        measures=_measures_on(layer, name),
        rules=[found_rule(layer, rule.entry.name) for rule in rules_on(layer, name)],
    )


def rule_details(layer: Layer, name: str) -> RuleDetails:
    if broken := next((gap for gap in layer.gaps if gap.rule == name), None):
        raise InvalidInputError(f"The rule {name} is broken. {broken.reason}")
    rule = layer.rules[name := _named("rule", name, layer.rules)]
    return RuleDetails(
        **found_rule(layer, name).model_dump(),
        synonyms=list(rule.entry.synonyms),
        written_in=str(rule.origin),
        measures=_measures_on(layer, rule.entry.table or ""),
        waived_by=[each for each, measure in layer.measures.items() if name in measure.entry.waives],
    )


def measure_named(layer: Layer, name: str) -> str:
    if name in layer.blocked:
        raise InvalidInputError(f"The measure {name} cannot be answered. {layer.blocked[name]}")
    return _named("measure", name, layer.measures)


def inputs_within(layer: Layer, name: str) -> list[FoundMeasure]:
    """Every measure that goes into it, the nearest first."""
    names = [name]
    for each in names:
        names += [
            part for part in inputs_of(layer.measures[each].entry) if part not in names and part in layer.measures
        ]
    return [found_measure(layer, each) for each in names[1:]]


def _measures_on(layer: Layer, table: str) -> list[str]:
    return [name for name in layer.measures if table in tables_of(layer, name)]


def _named(kind: str, text: str, entries: Mapping[str, _Entry]) -> str:
    """By its name or a synonym, however spelt."""
    if text in entries:
        return text
    key = key_of(text)
    found = [name for name in entries if key_of(name) == key]
    found = found or [name for name, each in entries.items() if key in map(key_of, each.entry.synonyms)]
    if len(found) > 1:
        raise InvalidInputError(f"'{text[:100]}' could be {listed(found)}.", "Give one of those names.")
    if not found:
        fix = did_you_mean(text[:100], entries, f"There are {listed(list(entries), 10)}." if entries else "")
        raise NotFoundError(f"There is no {kind} '{text[:100]}'.", fix)
    return found[0]
