"""Reads entities and relationships."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.knowledge.graph.decisions import WITH_SIDES, about
from weirkeep.knowledge.graph.facts import FUNDS
from weirkeep.knowledge.graph.namespaces import version_of
from weirkeep.knowledge.graph.records import (
    Decision,
    Edge,
    Entity,
    EntityDetails,
    Graph,
    Node,
    Provenance,
    Relationship,
    StoredMention,
)
from weirkeep.store.database import Transaction
from weirkeep.store.statements import count_rows
from weirkeep.store.tables.graph import decisions, entities, loads, mentions, relationships, sightings

_source, _target = entities.alias("source_entity"), entities.alias("target_entity")
_PROVENANCE = [loads.c[name] for name in Provenance.model_fields]
RELATIONSHIPS = sa.select(
    relationships, _source.c.name.label("source_name"), _target.c.name.label("target_name"), *_PROVENANCE
).select_from(
    relationships.join(_source, _source.c.id == relationships.c.source_id)
    .join(_target, _target.c.id == relationships.c.target_id)
    .join(loads, loads.c.id == relationships.c.load_id)
)
ENTITIES = entities.select().where(~entities.c.merged)


def whole_graph(transaction: Transaction, namespace: str) -> Graph:
    version, e, r = version_of(transaction, namespace), entities.c, relationships.c
    edges = sa.select(r.id, r.type, r.source_id, r.target_id, r.amount, r.date, r.attributes)
    links = transaction.execute(edges.filter_by(namespace=namespace).order_by(r.id)).all()
    nodes = sa.select(e.id, e.type, e.name, e.attributes, e.external_ids, e.aliases, e.mentions, e.first_seen)
    rows = transaction.execute(nodes.filter_by(namespace=namespace, merged=False).order_by(e.id)).all()
    ids = {row[0]: f"ent_{row[0]}" for row in rows}
    return Graph(
        namespace,
        version,
        [Node(ids[id], *rest) for id, *rest in rows],
        # In PostgreSQL a merge may land between the two statements. The version has then moved on as well.
        [Edge(f"rel_{id}", type, ids[a], ids[b], *rest) for id, type, a, b, *rest in links if a in ids and b in ids],
    )


def touching(ids: Collection[int]) -> sa.ColumnElement[bool]:
    return relationships.c.source_id.in_(ids) | relationships.c.target_id.in_(ids)


@dataclass(frozen=True)
class Reader:
    transaction: Transaction
    # What was last seen before then is stale.
    fresh_since: datetime

    def entity(self, row: sa.Row[Any]) -> Entity:
        derived = {"id": f"ent_{row.id}", "mention_count": row.mentions, "stale": row.last_seen < self.fresh_since}
        return Entity.model_validate(row._asdict() | derived)

    def entities(self, ids: Iterable[int]) -> list[Entity]:
        """In the order given."""
        wanted = list(ids)
        queries = (ENTITIES.where(entities.c.id.in_(part)) for part in batched(wanted, IDS_AT_ONCE))
        rows = {row.id: row for query in queries for row in self.transaction.execute(query)}
        return [self.entity(rows[id]) for id in wanted if id in rows]

    def relationships(self, query: sa.Select[Any]) -> list[Relationship]:
        """`query` narrows `RELATIONSHIPS`."""
        return [
            Relationship.model_validate(
                (values := row._asdict())
                | {"id": f"rel_{row.id}", "source_id": f"ent_{row.source_id}", "target_id": f"ent_{row.target_id}"}
                | {"provenance": values, "stale": row.last_seen < self.fresh_since}
            )
            for row in self.transaction.execute(query)
        ]

    def decisions(self, query: sa.Select[Any]) -> list[Decision]:
        """`query` narrows `WITH_SIDES`."""
        return [
            Decision.model_validate(
                row._asdict()
                | {"id": f"dec_{row.id}", "left_id": f"ent_{row.left_id}", "right_id": f"ent_{row.right_id}"}
                | {"left_name": row.left_body["name"], "right_name": row.right_body["name"]}
            )
            for row in self.transaction.execute(query)
        ]

    def details(self, id: int, limit: int) -> EntityDetails:
        its = touching([id])
        sighted = sightings.join(mentions, mentions.c.id == sightings.c.mention_id)
        its_loads = sa.select(sightings.c.load_id).select_from(sighted).where(mentions.c.entity_id == id)
        has_said = loads.c.id.in_(sa.union(its_loads, sa.select(relationships.c.load_id).where(its)))
        sources = sa.select(*_PROVENANCE).where(has_said).order_by(loads.c.id.desc()).limit(limit)
        return EntityDetails(
            **dict(self.entities([id])[0]),
            mentions=self._mentions(id, limit),
            sources=[Provenance(**row._asdict()) for row in self.transaction.execute(sources)],
            relationships=self.relationships(RELATIONSHIPS.where(its).order_by(relationships.c.id.desc()).limit(limit)),
            relationship_count=count_rows(self.transaction, sa.select(relationships.c.id).where(its)),
            received=self._total(target_id=id),
            given=self._total(source_id=id),
            decisions=self.decisions(WITH_SIDES.where(about(id)).order_by(decisions.c.id.desc()).limit(limit)),
        )

    def _total(self, **end: int) -> float:
        total = self.transaction.scalar(sa.select(sa.func.sum(relationships.c.amount)).filter_by(type=FUNDS, **end))
        return round(total or 0.0, 6)

    def _mentions(self, entity: int, limit: int) -> list[StoredMention]:
        newest = mentions.select().filter_by(entity_id=entity).order_by(mentions.c.id.desc()).limit(limit)
        rows, sources = self.transaction.execute(newest).all(), defaultdict(list)
        query = sa.select(sightings.c.mention_id, *_PROVENANCE).join(loads, loads.c.id == sightings.c.load_id)
        for part in batched([row.id for row in rows], IDS_AT_ONCE):
            for found in self.transaction.execute(query.where(sightings.c.mention_id.in_(part)).order_by(loads.c.id)):
                sources[found.mention_id].append(Provenance(**found._asdict()))
        return [
            StoredMention(
                **row.body, sources=sources[row.id], last_seen=row.last_seen, stale=row.last_seen < self.fresh_since
            )
            for row in rows
        ]
