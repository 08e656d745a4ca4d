"""Brings Neo4j up to date. How far it has got is kept there, so a server that was down or emptied catches up."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from weirkeep.catalog.connections import all_connections
from weirkeep.catalog.lineage.graph import load_graph
from weirkeep.catalog.lineage.records import digest
from weirkeep.core.errors import ConflictError
from weirkeep.core.numbering import number_in
from weirkeep.core.refs import Ref
from weirkeep.knowledge.graph.reading import RELATIONSHIPS, Reader
from weirkeep.knowledge.graph.records import Relationship
from weirkeep.knowledge.mirror import cypher
from weirkeep.knowledge.mirror.bolt import Bolt
from weirkeep.knowledge.mirror.properties import entity_properties, relationship_properties
from weirkeep.store.database import Store, Transaction
from weirkeep.store.tables.graph import entities, namespaces, relationships

_LINEAGE = "table lineage"
Feed = tuple[str, str, float]


class Synced(BaseModel):
    """What was written."""

    entities: int = 0
    removed_entities: int = 0
    relationships: int = 0
    tables: int = 0
    table_edges: int = 0


@dataclass
class Mirror:
    """For one writer at a time."""

    store: Store
    bolt: Bolt
    done: Synced = field(default_factory=Synced)

    def lag(self) -> dict[str, int | str]:
        """The parts that are behind, each with the version that it should have."""
        kept = self._progress()
        with self.store.read() as transaction:
            wanted: dict[str, int | str] = {row.name: row.version for row in self._namespaces(transaction, kept)}
            wanted[_LINEAGE] = digest(_feeds(transaction))
        return {name: version for name, version in wanted.items() if kept.get(name, {}).get("version") != version}

    def sync(self) -> Synced:
        for statement in cypher.CONSTRAINTS:
            self.bolt.run(statement)
        kept = self._progress()
        with self.store.read() as transaction:
            spaces, feeds = self._namespaces(transaction, kept), _feeds(transaction)
        for space in spaces:
            start = {"id": space.name, "token": space.token, "version": 0, "highest": 0}
            if (progress := kept.get(space.name, start))["version"] != space.version:
                self._sync_namespace(progress, space.version)
        if kept.get(_LINEAGE, {}).get("version") != digest(feeds):
            self._sync_lineage(feeds)
        return self.done

    def clear(self) -> None:
        """Cut short, it leaves a mark by which the next sync asks for the rebuild again."""
        self._note({"id": "rebuild", "token": "", "version": 0})
        for label in (cypher.ENTITY, cypher.TABLE, cypher.PROGRESS):
            while any(row["deleted"] for row in self.bolt.run(cypher.delete_some(label))):
                pass

    def _progress(self) -> dict[str, dict[str, Any]]:
        return {row["progress"]["id"]: row["progress"] for row in self.bolt.run(cypher.READ_PROGRESS)}

    def _note(self, progress: dict[str, Any]) -> None:
        self.bolt.run(cypher.write_nodes(cypher.PROGRESS), [progress])

    def _namespaces(self, transaction: Transaction, kept: dict[str, dict[str, Any]]) -> list[sa.Row[Any]]:
        spaces = {row.name: row for row in transaction.execute(namespaces.select().where(namespaces.c.version > 0))}
        for name, progress in kept.items():
            own = spaces.get(name)
            if name != _LINEAGE and not (own and own.token == progress["token"] and own.version >= progress["version"]):
                raise ConflictError(
                    "Neo4j holds a graph that does not come from this project's state as it is now.",
                    "Give each project a database of its own, or replace it with `weirkeep graph neo4j rebuild`.",
                )
        return list(spaces.values())

    def _sync_namespace(self, progress: dict[str, Any], version: int) -> None:
        """Whatever changes meanwhile has a later version, and so is written again next time."""
        with self.store.read() as transaction:
            reader, name, since = Reader(transaction, datetime.now(UTC)), progress["id"], progress["version"]
            changed = RELATIONSHIPS.where(relationships.c.namespace == name, relationships.c.version > since)
            links = reader.relationships(changed)
            rows = transaction.execute(entities.select().filter_by(namespace=name).where(entities.c.version > since))
            nodes, ended = [], []
            for row in rows:
                if row.merged:
                    ended.append(f"ent_{row.id}")
                else:
                    nodes.append(entity_properties(reader.entity(row)))
        numbers = {link.id: number_in(link.id, "rel") for link in links}
        # Noted first: any relationship up to `highest` may be there, even if the run that wrote it was cut short.
        noted = {**progress, "highest": max([progress["highest"], *numbers.values()])}
        self._note(noted)
        self.bolt.run_in_batches(
            cypher.DELETE_RELATIONSHIPS, [id for id, n in numbers.items() if n <= progress["highest"]]
        )
        self.bolt.run_in_batches(cypher.DELETE_ENTITIES, ended)
        self.bolt.run_in_batches(cypher.write_nodes(cypher.ENTITY), nodes)
        self._create(links)
        self._note({**noted, "version": version})
        self.done.entities += len(nodes)
        self.done.removed_entities += len(ended) if since else 0
        self.done.relationships += len(links)

    def _create(self, links: list[Relationship]) -> None:
        by_type = defaultdict(list)
        for link in links:
            row = {"source": link.source_id, "target": link.target_id, "properties": relationship_properties(link)}
            by_type[link.type].append(row)
        for type, rows in by_type.items():
            self.bolt.run_in_batches(cypher.create_relationships(cypher.ENTITY, type), rows)

    def _sync_lineage(self, feeds: list[Feed]) -> None:
        ids = sorted({id for parent, child, _ in feeds for id in (parent, child)})
        tables = [
            {"id": id, **dict(zip(("connection", "schema", "table"), Ref.parse(id).path, strict=True))} for id in ids
        ]
        edges = [{"source": a, "target": b, "properties": {"confidence": confidence}} for a, b, confidence in feeds]
        self._note({"id": _LINEAGE, "version": ""})
        self.bolt.run(cypher.DELETE_FEEDS)
        self.bolt.run(cypher.DELETE_OTHER_TABLES, ids)
        self.bolt.run_in_batches(cypher.write_nodes(cypher.TABLE), tables)
        self.bolt.run_in_batches(cypher.create_relationships(cypher.TABLE, "FEEDS"), edges)
        self._note({"id": _LINEAGE, "version": digest(feeds)})
        self.done.tables, self.done.table_edges = len(tables), len(edges)


def _feeds(transaction: Transaction) -> list[Feed]:
    return sorted(
        (str(Ref.table(connection.name, parent)), str(Ref.table(connection.name, child)), confidence)
        for connection in all_connections(transaction)
        for child, parents in load_graph(transaction, connection).parents.items()
        for parent, confidence in parents.items()
    )
