"""Which of the user's files a step may read."""

from pathlib import Path

from weirkeep.agents.profiles.grants import PACKS, is_granted
from weirkeep.app.actions.context import StepContext
from weirkeep.app.connectors.surroundings import ProjectSurroundings
from weirkeep.core.actors import Access, require
from weirkeep.core.errors import ForbiddenError


def readable_path(step: StepContext, path: str) -> Path:
    """Anything but Weirkeep's own state for an administrator, and the shared folders for an editor."""
    require(step.actor, Access.EDITOR, "read files")
    if step.agent and not any(is_granted(step.agent.profile, tool) for tool in PACKS["files"].tools):
        raise ForbiddenError(f"@{step.agent.profile.handle} may not read files.", "Add files to its tool_packs.")
    return ProjectSurroundings(step.project, step.actor, step.actor.access >= Access.ADMINISTRATOR).file(path)
