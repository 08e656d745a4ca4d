"""A namespace as GraphML, or as two CSV files."""

import io
from collections.abc import Sequence
from typing import Any

from weirkeep.files.csv_export import csv_text
from weirkeep.knowledge.graph.records import Entity, Relationship
from weirkeep.knowledge.mirror.properties import entity_properties, relationship_properties

_ENTITY_COLUMNS = ("id", "type", "name", "aliases")
_RELATIONSHIP_COLUMNS = ("id", "source", "source_name", "type", "target", "target_name", "amount", "date")


def graphml(entities: Sequence[Entity], links: Sequence[Relationship]) -> bytes:
    import networkx as nx

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    graph.add_nodes_from((row.pop("id"), {**row, "label": row["name"]}) for row in map(_entity, entities))
    for link, values in zip(links, map(_relationship, links), strict=True):
        graph.add_edge(link.source_id, link.target_id, values.pop("id"), **values)
    nx.write_graphml(graph, file := io.BytesIO())
    return file.getvalue()


def entities_csv(entities: Sequence[Entity]) -> bytes:
    return _csv(_ENTITY_COLUMNS, list(map(_entity, entities)))


def relationships_csv(links: Sequence[Relationship]) -> bytes:
    ends = ({"source": r.source_id, "source_name": r.source_name, "target": r.target_id} for r in links)
    rows = [{**_relationship(r), **end, "target_name": r.target_name} for r, end in zip(links, ends, strict=True)]
    return _csv(_RELATIONSHIP_COLUMNS, rows)


def _entity(entity: Entity) -> dict[str, Any]:
    return {**entity_properties(entity), "aliases": " | ".join(entity.aliases), **_freshness(entity)}


def _relationship(link: Relationship) -> dict[str, Any]:
    return {"type": link.type, **relationship_properties(link), **_freshness(link)}


def _freshness(fact: Entity | Relationship) -> dict[str, Any]:
    return {"last_seen": fact.last_seen.isoformat(), "stale": fact.stale}


def _csv(first: Sequence[str], rows: Sequence[dict[str, Any]]) -> bytes:
    columns = list(dict.fromkeys([*first, *(name for row in rows for name in row)]))
    return csv_text(columns, ([row.get(name) for name in columns] for row in rows)).encode()
