"""Whole lists of entries, for pages and routes that page through them."""

from pydantic import BaseModel

from weirkeep.app.project import Project
from weirkeep.app.semantic.layer import layer_for
from weirkeep.core.actors import Actor
from weirkeep.semantic.entries.base import Entry
from weirkeep.semantic.links import links_of
from weirkeep.semantic.paths import JoinStep, step_of
from weirkeep.semantic.retrieval.records import FoundMeasure, FoundRule, found_measure, found_rule


class ListedTable(BaseModel):
    name: str
    connection: str
    table: str
    description: str
    joins: list[JoinStep]


def list_measures(project: Project, actor: Actor, text: str = "") -> list[FoundMeasure]:
    """Those whose name, description or synonyms hold every word of `text`."""
    layer = layer_for(project, actor)
    return [found_measure(layer, name) for name, measure in layer.measures.items() if _fits(text, measure.entry)]


def list_rules(project: Project, actor: Actor, text: str = "") -> list[FoundRule]:
    layer = layer_for(project, actor)
    return [found_rule(layer, name) for name, rule in layer.rules.items() if _fits(text, rule.entry)]


def list_tables(project: Project, actor: Actor, text: str = "") -> list[ListedTable]:
    layer = layer_for(project, actor)
    return [
        ListedTable(
            name=name,
            connection=table.connection,
            table=str(table.structure.name),
            description=table.entry.description,
            joins=[step_of(link) for link in links_of(layer)[name] if not link.backwards],
        )
        for name, table in layer.tables.items()
        if _fits(text, table.entry)
    ]


def _fits(text: str, entry: Entry) -> bool:
    said = " ".join((entry.name, entry.description, *entry.synonyms)).casefold()
    return all(word in said for word in text.casefold().split())
