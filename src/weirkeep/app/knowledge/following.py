"""What follows a change of the graph. Each part catches up by itself, so one that fails loses nothing."""

from collections.abc import Callable

from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.errors import WeirkeepError


def follow_change(project: Project, actor: Actor, namespace: str) -> list[str]:
    """Returns a sentence for each part that could not be done."""
    # Imported late, since the analysis reads the graph through the use cases that call this.
    from weirkeep.app.knowledge.analysing import update_analysis
    from weirkeep.app.knowledge.meaning import embed_entities
    from weirkeep.app.knowledge.mirroring import keep_mirror

    parts: dict[str, Callable[[], None]] = {
        "The entities were not embedded.": lambda: embed_entities(project, namespace),
        "The analysis was not updated.": lambda: update_analysis(project, actor, namespace),
        "Neo4j is behind, and will catch up later.": lambda: keep_mirror(project),
    }
    notes = []
    for failure, part in parts.items():
        try:
            part()
        except WeirkeepError as error:
            notes.append(f"{failure} {error}")
    return notes
