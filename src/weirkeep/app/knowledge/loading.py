"""Adding to the graph."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from weirkeep.app.knowledge.browsing import reading
from weirkeep.app.knowledge.following import follow_change
from weirkeep.app.owners import owner_to_change, owner_to_read
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.owners import PROJECT
from weirkeep.knowledge.graph.facts import Facts, storable
from weirkeep.knowledge.graph.loading import Load
from weirkeep.knowledge.graph.log import LOAD, discovery_of, summary_of
from weirkeep.knowledge.graph.records import Counts, Discovery, Provenance

if TYPE_CHECKING:
    from weirkeep.knowledge.extraction.table import Columns


def add_records(
    project: Project,
    actor: Actor,
    facts: Facts,
    provenance: Provenance,
    namespace: str | None = None,
    *,
    checkpoint: Callable[[], None] = lambda: None,
    follow: bool = True,
    by_name: bool = True,
) -> Discovery:
    """Resolves and stores them. For several loads in a row, switch `follow` off and call `follow_change` last."""
    namespace = owner_to_change(project, actor, "add to the knowledge graph", namespace)
    if namespace != PROJECT and (storable(namespace) != namespace or not re.fullmatch(r"(user|team):.+", namespace)):
        raise InvalidInputError("There is no such namespace.", f"Give {PROJECT} or user:NAME.", field="namespace")
    with project.reporter.progress("Resolving the names") as advance:

        def on_part(done: int) -> None:
            checkpoint()
            advance(done)

        load = Load(project.store, project.settings, namespace, actor.name, project.clock(), provenance, on_part)
        load.by_name = by_name
        load.run(facts)
    summary = summary_of(load.counts)
    notes = [*facts.notes, *(follow_change(project, actor, namespace) if follow else [])]
    if not load.id:
        return _unlogged(actor, namespace, provenance, load.counts, summary, notes)
    with reading(project) as reader:
        row = reader.transaction.execute(LOAD, {"load": load.id}).one()
        return discovery_of(reader, row).model_copy(update={"notes": notes})


def load_file(
    project: Project,
    actor: Actor,
    path: Path,
    columns: "Columns",
    namespace: str | None = None,
    *,
    dry_run: bool = False,
) -> Discovery:
    """A CSV file on this machine. A dry run only says how it would be read."""
    from weirkeep.knowledge.extraction.table import facts_in_file

    require(actor, Access.ADMINISTRATOR, "load a file into the knowledge graph")
    facts, provenance = facts_in_file(path, columns), Provenance(source=storable(path.name), at=project.clock())
    if not dry_run:
        return add_records(project, actor, facts, provenance, namespace)
    summary = f"Would load {facts.size()}."
    return _unlogged(actor, owner_to_read(project, actor, namespace), provenance, Counts(), summary, facts.notes)


def _unlogged(
    actor: Actor, namespace: str, provenance: Provenance, counts: Counts, summary: str, notes: list[str]
) -> Discovery:
    nothing = {"id": None, "summary": summary, "entities": [], "relationships": [], "notes": notes}
    return Discovery(**dict(provenance), **dict(counts), **nothing, namespace=namespace, actor=actor.name)
