"""Looks up measures, rules and tables. No row of a warehouse is read."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel, Field

from weirkeep.app.project import Project
from weirkeep.app.semantic.indexing import searched
from weirkeep.app.semantic.layer import layer_for
from weirkeep.app.semantic.querying import QueryRequest, Waiver, group_bys, query
from weirkeep.core.actors import Actor
from weirkeep.core.errors import InvalidInputError
from weirkeep.semantic.asking.tokens import checked
from weirkeep.semantic.layer import Layer
from weirkeep.semantic.paths import table_named
from weirkeep.semantic.retrieval import details
from weirkeep.semantic.retrieval.index import Index
from weirkeep.semantic.retrieval.lookups import scored
from weirkeep.semantic.retrieval.records import FoundMeasure, FoundRule, found_measure, found_rule
from weirkeep.semantic.retrieval.shelf import Shelf
from weirkeep.semantic.rules import rules_on

_MOST_LISTED, _MOST_FOUND, _MOST_GROUP_BYS = 100, 10, 200


class Measures(BaseModel):
    measures: list[FoundMeasure]
    more: int = Field(description="How many were left out.")


class Rules(BaseModel):
    rules: list[FoundRule]
    more: int = Field(description="How many were left out.")
    broken: list[str] = Field(description="Why rules that are written down cannot be applied.")


class ExpandedMeasure(FoundMeasure):
    inputs: list[FoundMeasure] = Field(description="Every measure that goes into it.")
    sql: str | None = Field(description="For its total, with the rules applied.")
    why_no_sql: str | None
    rules_applied: list[FoundRule]
    rules_waived: list[Waiver]
    group_bys: list[str]


def find_measures(project: Project, actor: Actor, text: str = "") -> Measures:
    """Those that fit the text, the best first. Without one, all."""
    layer = layer_for(project, actor)
    if text in layer.measures or text in layer.blocked:
        return Measures(measures=[found_measure(layer, details.measure_named(layer, text))], more=0)
    scores = _scores(project, layer, text, lambda index: index.measures) if text else dict.fromkeys(layer.measures, 1.0)
    shown = list(scores)[: _MOST_FOUND if text else _MOST_LISTED]
    return Measures(
        measures=[found_measure(layer, name, scores[name]) for name in shown], more=len(scores) - len(shown)
    )


def expand_measure(project: Project, actor: Actor, name: str) -> ExpandedMeasure:
    layer = layer_for(project, actor)
    name, compiled, refusal = details.measure_named(layer, name), None, None
    try:
        compiled = query(project, actor, QueryRequest(metrics=[name]), explain=True)
    except InvalidInputError as error:
        # One that looks back in time has no total.
        refusal = str(error)
    return ExpandedMeasure(
        **found_measure(layer, name).model_dump(),
        inputs=details.inputs_within(layer, name),
        sql=compiled.sql if compiled else None,
        why_no_sql=refusal,
        rules_applied=[found_rule(layer, rule) for rule in compiled.rules_applied] if compiled else [],
        rules_waived=compiled.rules_waived if compiled else [],
        group_bys=[each.name for each in group_bys(project, actor, [name])][:_MOST_GROUP_BYS],
    )


def find_rules(project: Project, actor: Actor, text: str = "", tables: Sequence[str] = ()) -> Rules:
    """Those that fit the text or govern the tables. With neither, all."""
    layer = layer_for(project, actor)
    names = list(_scores(project, layer, text, lambda index: index.rules))[:_MOST_FOUND] if text else []
    entries = [layer.tables[table_named(layer, table)] for table in tables]
    names += [rule.entry.name for table in entries for rule in rules_on(layer, table.entry.name)]
    connections = {table.connection for table in entries}
    names += [name for name, rule in layer.rules.items() if not rule.entry.table and rule.connection in connections]
    names = list(dict.fromkeys(names if text or tables else layer.rules))
    return Rules(
        rules=[found_rule(layer, name) for name in names[:_MOST_LISTED]],
        more=max(len(names) - _MOST_LISTED, 0),
        broken=[gap.reason for gap in layer.gaps[:_MOST_FOUND]],
    )


def rule_details(project: Project, actor: Actor, name: str) -> details.RuleDetails:
    return details.rule_details(layer_for(project, actor), name)


def table_details(project: Project, actor: Actor, name: str) -> details.TableDetails:
    return details.table_details(layer_for(project, actor), name)


def _scores(project: Project, layer: Layer, text: str, shelf: Callable[[Index], Shelf]) -> dict[str, float]:
    line = checked(text)
    return searched(project, layer, lambda by: scored(shelf(by.index), by.index.vocabulary.read(line, by.embedder)))
