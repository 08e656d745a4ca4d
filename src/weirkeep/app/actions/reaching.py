"""Which of the user's files a step may read."""

from pathlib import Path

from weirkeep.app.actions.context import StepContext
from weirkeep.app.connectors.surroundings import ProjectSurroundings
from weirkeep.core.actors import Access, require


def reachable(step: StepContext, path: str) -> Path:
    """Anything but Weirkeep's own state for an administrator, and the shared folders for an editor."""
    require(step.actor, Access.EDITOR, "read files")
    return ProjectSurroundings(step.project, step.actor, step.actor.access >= Access.ADMINISTRATOR).file(path)
