"""Finds entities by a name, a part of one, a misspelling or an external id."""

from collections.abc import Collection

import sqlalchemy as sa
from rapidfuzz import fuzz

from weirkeep.knowledge.graph.facts import ORG, PERSON, Named
from weirkeep.knowledge.graph.index import Index
from weirkeep.knowledge.graph.reading import ENTITIES, Reader
from weirkeep.knowledge.graph.records import Entity, Found
from weirkeep.knowledge.resolution import normalise, normalise_id
from weirkeep.knowledge.resolution.cleaning import words
from weirkeep.store.tables.graph import entities

_MOST_READ = 1000
_MOST_WORDS = 12
_LEAST_LIKENESS = 0.82


def search(reader: Reader, namespace: str, text: str, types: Collection[str]) -> list[Found]:
    """The best first, of at most a thousand."""
    transaction, asked = reader.transaction, words(text)[:_MOST_WORDS]
    if not asked:
        return []
    within = ENTITIES.where(entities.c.namespace == namespace, *([entities.c.type.in_(types)] if types else []))
    # Scripts that put no spaces between words are searched anywhere in the name.
    has_words = sa.and_(*(entities.c.words.contains(f" {word}" if word.isascii() else word) for word in asked))
    has_id = entities.c.words.contains(f" {normalise_id(text) or '-'} ")
    shortest = within.where(has_words | has_id).order_by(sa.func.length(entities.c.name), entities.c.id)
    holding = {row.id: reader.entity(row) for row in transaction.execute(shortest.limit(_MOST_READ))}
    index, probes = Index(transaction, namespace), [Named(name=text, type=type) for type in types or (PERSON, ORG)]
    index.prepare(probes)
    near = {id for probe in probes for id in index.candidates(probe, 30)} - holding.keys()
    scored = [(max(_likeness(text, entity), 0.5), entity) for entity in holding.values()]
    scored += [
        (score, entity)
        for entity in reader.entities(sorted(near))
        if entity.namespace == namespace and (score := _likeness(text, entity)) >= _LEAST_LIKENESS
    ]
    scored.sort(key=lambda pair: (-pair[0], -pair[1].mention_count))
    return [Found(**dict(entity), score=round(score, 3)) for score, entity in scored]


def _likeness(text: str, entity: Entity) -> float:
    if normalise_id(text) in map(normalise_id, entity.external_ids.values()):
        return 1.0
    kind = entity.type.lower()
    asked = normalise(text, kind)
    return max(fuzz.token_sort_ratio(asked, normalise(name, kind)) for name in (entity.name, *entity.aliases)) / 100
