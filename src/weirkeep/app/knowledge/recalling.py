"""What a step learns from the graph: `search_knowledge_graph` and `detect_new_entities`."""

from typing import Any

import sqlalchemy as sa

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.knowing import EntityWatch, GraphSearch, Knowledge, NewEntities, Reached
from weirkeep.app.knowledge.browsing import namespace_to_read, reading, search_entities, type_names
from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.core.numbering import number_in
from weirkeep.core.paging import Page, Window
from weirkeep.knowledge.graph.reading import ENTITIES, RELATIONSHIPS, touching
from weirkeep.knowledge.graph.records import Relationship
from weirkeep.knowledge.resolution.cleaning import words
from weirkeep.store.tables.graph import entities, relationships


def recall(step: StepContext, asked: GraphSearch) -> Knowledge:
    step.exposure = max(step.exposure, Exposure.PRIVATE)
    pages = [_matches(step, asked, each) for each in ([asked.namespace] if asked.namespace else step.namespaces)]
    best = sorted((each for page in pages for each in page.items), key=lambda each: -each.score)
    found = Page(best[: asked.max_results], sum(page.total for page in pages))
    hops = {number_in(each.id, "ent"): 0 for each in found.items}
    links: dict[str, Relationship] = {}
    most, is_cut = asked.max_relationships, False
    with reading(step.project) as reader:
        for hop in range(asked.max_hops if asked.include_related else 0):
            for edge in batched([id for id, away in hops.items() if away == hop], IDS_AT_ONCE):
                largest = relationships.c.amount.desc().nulls_last(), relationships.c.id
                for link in reader.relationships(
                    RELATIONSHIPS.where(touching(edge)).order_by(*largest).limit(most + 1)
                ):
                    if len(links) < most or link.id in links:
                        links[link.id] = link
                        for end in (link.source_id, link.target_id):
                            hops.setdefault(number_in(end, "ent"), hop + 1)
                    else:
                        is_cut = True
        reached = [Reached(**dict(each), hops=hops[number_in(each.id, "ent")]) for each in reader.entities(hops)]
    if has_more := is_cut or found.total > len(found.items):
        step.note("The graph holds more than was given. Raise max_results or max_relationships to see it.")
    return Knowledge(entities=reached, relationships=list(links.values()), count=len(reached), has_more=has_more)


def _matches(step: StepContext, asked: GraphSearch, namespace: str) -> Page[Any]:
    question = step.project, step.graph_reader, asked.entity_name, Window(asked.max_results), namespace
    if asked.by_meaning:
        from weirkeep.app.knowledge.meaning import search_by_meaning

        return search_by_meaning(*question, types=asked.entity_types)
    return search_entities(*question, types=asked.entity_types)


def poll(step: StepContext, asked: EntityWatch) -> NewEntities:
    """Ids rise in the order in which a namespace's entities are committed, so ties in time lose none."""
    step.exposure = max(step.exposure, Exposure.PRIVATE)
    with reading(step.project) as reader:
        rows = reader.transaction.execute(_new(step, asked)).all()
        found = list(map(reader.entity, rows))
    mark = {"after": rows[-1].id, "at": rows[-1].first_seen.isoformat()} if rows else step.watermark
    step.next_watermark = mark
    return NewEntities(entities=found, count=len(found), watermark=mark and mark.get("at"))


def peek(step: StepContext, asked: EntityWatch) -> bool:
    with step.project.store.read() as transaction:
        return transaction.execute(_new(step, asked).limit(1)).first() is not None


def _new(step: StepContext, asked: EntityWatch) -> sa.Select[Any]:
    after = step.watermark.get("after", 0) if isinstance(step.watermark, dict) else 0
    types = type_names(asked.entity_types, "entity_types")
    return ENTITIES.where(
        entities.c.namespace
        == namespace_to_read(step.project, step.graph_reader, asked.namespace or step.namespaces[0]),
        entities.c.id > after,
        *([entities.c.type.in_(types)] if types else []),
        *(entities.c.words.contains(word) for word in words(asked.name_contains)),
    ).order_by(entities.c.id)
