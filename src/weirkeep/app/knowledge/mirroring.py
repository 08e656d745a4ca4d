"""Keeping Neo4j in step, and exporting the graph. The driver is loaded only where a URL is set."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Literal

from weirkeep.app.knowledge.browsing import namespace_to_read, reading
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.refs import KNOWLEDGE_GRAPH
from weirkeep.knowledge.graph.reading import ENTITIES, RELATIONSHIPS
from weirkeep.knowledge.mirror.exporting import entities_csv, graphml, relationships_csv
from weirkeep.store.leases import Lease, hold_lease
from weirkeep.store.tables.graph import entities, relationships

if TYPE_CHECKING:
    from weirkeep.knowledge.mirror.syncing import Mirror, Synced


def export_graph(
    project: Project, actor: Actor, form: Literal["graphml", "csv"], namespace: str | None = None
) -> dict[str, bytes]:
    """By file name: graph.graphml, or entities.csv and relationships.csv."""
    namespace = namespace_to_read(project, actor, namespace)
    with reading(project) as reader:
        its = RELATIONSHIPS.where(relationships.c.namespace == namespace).order_by(relationships.c.id)
        links = reader.relationships(its)
        rows = reader.transaction.execute(ENTITIES.where(entities.c.namespace == namespace).order_by(entities.c.id))
        nodes = list(map(reader.entity, rows))
    if form == "graphml":
        return {"graph.graphml": graphml(nodes, links)}
    return {"entities.csv": entities_csv(nodes), "relationships.csv": relationships_csv(links)}


def sync_neo4j(project: Project, actor: Actor, *, rebuild: bool = False) -> "Synced":
    """Every namespace, and table lineage. `rebuild` first removes all that Weirkeep has put there."""
    require(actor, Access.ADMINISTRATOR, "write the graph to Neo4j")
    with _lease(project, project.settings.scan.wait_seconds), _mirror(project) as mirror:
        if rebuild:
            mirror.clear()
            with project.store.write() as transaction:
                project.audit(transaction, actor, "graph.rebuilt", KNOWLEDGE_GRAPH, "The copy in Neo4j was emptied.")
        return mirror.sync()


def keep_mirror(project: Project) -> None:
    """After a change, for which someone may be waiting."""
    if (settings := project.settings.graph.neo4j).url:
        with _lease(project, settings.timeout_seconds), _mirror(project) as mirror:
            mirror.sync()


def mirror_lag(project: Project) -> dict[str, int | str]:
    """What Neo4j lacks, with its versions. It only reads."""
    if not project.settings.graph.neo4j.url:
        return {}
    with _mirror(project) as mirror:
        return mirror.lag()


def _lease(project: Project, wait_seconds: float) -> AbstractContextManager[Lease]:
    return hold_lease(project.store, project.clock, "the copy in Neo4j", wait_seconds)


@contextmanager
def _mirror(project: Project) -> Iterator["Mirror"]:
    if not (settings := project.settings.graph.neo4j).url:
        raise InvalidInputError("No Neo4j server is set.", "Set graph.neo4j.url in weirkeep.yaml.")
    from weirkeep.knowledge.mirror.bolt import open_bolt
    from weirkeep.knowledge.mirror.syncing import Mirror

    with open_bolt(settings, project.environ) as bolt:
        yield Mirror(project.store, bolt)
