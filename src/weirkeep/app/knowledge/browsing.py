"""Reading the graph. A `namespace` that is left out is the actor's own."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta

from weirkeep.app.owners import owner_to_read, readable_owners
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.paging import Page, Window
from weirkeep.knowledge.graph.entities import locate
from weirkeep.knowledge.graph.facts import storable, type_name
from weirkeep.knowledge.graph.log import discovery_of
from weirkeep.knowledge.graph.namespaces import describe_namespace, namespace_names
from weirkeep.knowledge.graph.reading import ENTITIES, Reader, whole_graph
from weirkeep.knowledge.graph.records import Discovery, EntityDetails, Found, Graph, Namespace
from weirkeep.knowledge.graph.searching import search
from weirkeep.store.statements import rows_within
from weirkeep.store.tables.graph import entities, loads


@contextmanager
def reading(project: Project) -> Iterator[Reader]:
    with project.store.read() as transaction:
        yield Reader(transaction, project.clock() - timedelta(days=project.settings.graph.stale_after_days))


def namespace_to_read(project: Project, actor: Actor, namespace: str | None) -> str:
    require(actor, Access.VIEWER, "read the knowledge graph")
    return owner_to_read(project, actor, namespace and storable(namespace))


def type_names(given: Collection[str], field: str = "types") -> list[str]:
    try:
        return [type_name(name) for name in given]
    except ValueError as error:
        raise InvalidInputError(f"In {field}, {error}.", field=field) from None


def list_namespaces(project: Project, actor: Actor) -> list[Namespace]:
    """Those that the actor may read and that hold anything."""
    require(actor, Access.VIEWER, "read the knowledge graph")
    readable = readable_owners(project, actor)
    with project.store.read() as transaction:
        names = [name for name in namespace_names(transaction) if readable is None or name in readable]
        return [describe_namespace(transaction, name) for name in names]


def load_graph(project: Project, actor: Actor, namespace: str | None = None) -> Graph:
    with project.store.read() as transaction:
        return whole_graph(transaction, namespace_to_read(project, actor, namespace))


def search_entities(
    project: Project,
    actor: Actor,
    text: str,
    window: Window,
    namespace: str | None = None,
    *,
    types: Collection[str] = (),
    stale_only: bool = False,
) -> Page[Found]:
    """By name, alias or external id, the best first. Without a text, all of them, the newest first."""
    namespace, types = namespace_to_read(project, actor, namespace), type_names(types)
    with reading(project) as reader:
        if text := storable(text):
            found = search(reader, namespace, text, types)
            return window.of([each for each in found if each.stale or not stale_only])
        query = ENTITIES.where(entities.c.namespace == namespace).order_by(entities.c.id.desc())
        query = query.where(entities.c.type.in_(types)) if types else query
        query = query.where(entities.c.last_seen < reader.fresh_since) if stale_only else query
        rows, total = rows_within(reader.transaction, query, window)
        return Page([Found(**dict(reader.entity(row)), score=1) for row in rows], total)


def show_entity(project: Project, actor: Actor, given: str, limit: int = 200) -> EntityDetails:
    """The id of one that was merged gives the entity that it is part of."""
    require(actor, Access.VIEWER, "read the knowledge graph")
    with reading(project) as reader:
        return reader.details(locate(reader.transaction, given, readable_owners(project, actor))[0], limit)


def list_discoveries(project: Project, actor: Actor, window: Window, namespace: str | None = None) -> Page[Discovery]:
    """The newest first."""
    query = loads.select().filter_by(namespace=namespace_to_read(project, actor, namespace))
    with reading(project) as reader:
        rows, total = rows_within(reader.transaction, query.order_by(loads.c.id.desc()), window)
        return Page([discovery_of(reader, row) for row in rows], total)
