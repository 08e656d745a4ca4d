"""Adding to the graph."""

import re
from collections.abc import Callable

from weirkeep.app.knowledge.browsing import reading
from weirkeep.app.knowledge.following import follow_change
from weirkeep.app.owners import owner_to_change
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.owners import PROJECT
from weirkeep.core.refs import KNOWLEDGE_GRAPH
from weirkeep.knowledge.graph.facts import Facts, storable
from weirkeep.knowledge.graph.loading import Load
from weirkeep.knowledge.graph.log import discovery_of, summary_of
from weirkeep.knowledge.graph.records import Discovery, Provenance
from weirkeep.store.tables.graph import loads


def add_records(
    project: Project,
    actor: Actor,
    facts: Facts,
    provenance: Provenance,
    namespace: str | None = None,
    *,
    checkpoint: Callable[[], None] = lambda: None,
    follow: bool = True,
) -> Discovery:
    """Resolves and stores them. Whoever loads several in a row may leave out `follow`, and call `follow_change` last."""
    namespace = owner_to_change(project, actor, "add to the knowledge graph", namespace)
    if namespace != PROJECT and (storable(namespace) != namespace or not re.fullmatch(r"(user|team):.+", namespace)):
        raise InvalidInputError("There is no such namespace.", f"Give {PROJECT} or user:NAME.", field="namespace")
    with project.reporter.progress("Resolving the names") as advance:

        def on_part(done: int) -> None:
            checkpoint()
            advance(done)

        load = Load(project.store, project.settings, namespace, actor.name, project.clock(), provenance, on_part)
        load.run(facts)
    summary = summary_of(load.counts)
    if load.id:
        with project.store.write() as transaction:
            project.audit(transaction, actor, "graph.loaded", KNOWLEDGE_GRAPH, f"load_{load.id}: {summary}")
    notes = [*facts.notes, *(follow_change(project, actor, namespace) if follow else [])]
    if not load.id:
        nothing = {"id": None, "summary": summary, "entities": [], "relationships": [], "notes": notes}
        return Discovery(**dict(provenance), **dict(load.counts), **nothing, namespace=namespace, actor=actor.name)
    with reading(project) as reader:
        row = reader.transaction.execute(loads.select().filter_by(id=load.id)).one()
        return discovery_of(reader, row).model_copy(update={"notes": notes})
