"""Entities and relationships as flat properties, which is all that Neo4j, GraphML and CSV hold."""

from typing import Any

from weirkeep.knowledge.graph.records import Entity, Relationship


def entity_properties(entity: Entity) -> dict[str, Any]:
    return {
        **{name: getattr(entity, name) for name in ("id", "namespace", "type", "name", "aliases", "mention_count")},
        "first_seen": entity.first_seen.isoformat(),
        **{f"id_{scheme}": value for scheme, value in entity.external_ids.items()},
        **{f"attribute_{name}": value for name, value in entity.attributes.items()},
    }


def relationship_properties(link: Relationship) -> dict[str, Any]:
    """Without its type and its ends."""
    origin = link.provenance
    known = {
        "id": link.id,
        "amount": link.amount,
        "date": link.date and link.date.isoformat(),
        "origin": origin.source,
        "endpoint": origin.endpoint,
        "query": origin.query or None,
        "execution_id": origin.execution_id,
        "first_seen": origin.at.isoformat(),
        **{f"attribute_{name}": value for name, value in link.attributes.items()},
    }
    return {name: value for name, value in known.items() if value is not None}
