"""What follows a change of the graph. Each part catches up by itself, so one that fails loses nothing."""

from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.errors import WeirkeepError


def follow_change(project: Project, actor: Actor, namespace: str) -> list[str]:
    """Returns a sentence for each part that could not be done."""
    try:
        from weirkeep.app.knowledge.analysing import update_analysis
    except ModuleNotFoundError:
        return []
    try:
        update_analysis(project, actor, namespace)
    except WeirkeepError as error:
        return [f"The analysis was not updated. {error}"]
    return []
