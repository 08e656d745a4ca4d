"""The discovery log: what each load added."""

from typing import Any

import sqlalchemy as sa

from weirkeep.core.wording import counted
from weirkeep.knowledge.graph.reading import ENTITIES, RELATIONSHIPS, Reader
from weirkeep.knowledge.graph.records import Counts, Discovery, Relationship
from weirkeep.store.tables.graph import entities, loads, mentions, relationships

_SHOWN = 10
LOAD = loads.select().filter_by(id=sa.bindparam("load"))
_FOUNDED = (
    ENTITIES.join(mentions, mentions.c.id == entities.c.id)
    .where(mentions.c.load_id == sa.bindparam("load"))
    .order_by(mentions.c.id)
    .limit(_SHOWN)
)


def discovery_of(reader: Reader, load: sa.Row[Any]) -> Discovery:
    details = {
        "id": f"load_{load.id}",
        "summary": summary_of(Counts(**load.counts)),
        "entities": list(map(reader.entity, reader.transaction.execute(_FOUNDED, {"load": load.id}))),
        "relationships": _added(reader, load.id) if load.counts["new_relationships"] else [],
    }
    return Discovery.model_validate(load._asdict() | load.counts | details)


def _added(reader: Reader, load: int) -> list[Relationship]:
    added = RELATIONSHIPS.where(relationships.c.load_id == load).order_by(relationships.c.id)
    return reader.relationships(added.limit(_SHOWN))


def summary_of(counts: Counts) -> str:
    pieces = [
        (counts.new_entities, "new entity", "new entities"),
        (counts.merged, "new mention of a known entity", "new mentions of known entities"),
        (counts.new_relationships, "new relationship", ""),
        (counts.changed_relationships, "amended relationship", ""),
        (counts.doubtful, "doubtful match for the inbox", "doubtful matches for the inbox"),
    ]
    return (", ".join(counted(*piece) for piece in pieces if piece[0]) or "Nothing new") + "."
