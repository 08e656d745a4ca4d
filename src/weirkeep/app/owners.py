"""Decides who may read and change what has an owner."""

from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.owners import PROJECT, TEAM, owner_of


def may_read(project: Project, actor: Actor, owner: str) -> bool:
    if actor.only_owners is not None and owner not in actor.only_owners:
        return False
    if actor.access >= Access.ADMINISTRATOR or owner == owner_of(actor):
        return True
    if owner.startswith(TEAM):
        return owner.removeprefix(TEAM) in actor.teams
    return owner == PROJECT and actor.access >= Access.of(project.settings.console.project_data_role)


def may_change(project: Project, actor: Actor, owner: str) -> bool:
    return actor.access >= Access.EDITOR and may_read(project, actor, owner)


def readable_owners(project: Project, actor: Actor) -> list[str] | None:
    """None stands for all."""
    if actor.only_owners is not None:
        return [owner for owner in sorted(actor.only_owners) if may_read(project, actor, owner)]
    if actor.access >= Access.ADMINISTRATOR:
        return None
    teams = (TEAM + name for name in sorted(actor.teams))
    return [owner for owner in (owner_of(actor), PROJECT, *teams) if may_read(project, actor, owner)]


def inbox_owners(project: Project, actor: Actor) -> list[str] | None:
    """Whose proposals they see. Editors decide the project's, and so see what those show."""
    owners = readable_owners(project, actor)
    return [*owners, PROJECT] if owners is not None and actor.access >= Access.EDITOR else owners


def owner_to_read(project: Project, actor: Actor, owner: str | None = None) -> str:
    """The one named, if the actor may read it. Without a name, the actor's own."""
    if owner and not may_read(project, actor, owner):
        fix = "An administrator can lower console.project_data_role." if owner == PROJECT else "Ask its owner."
        raise ForbiddenError(f"{actor.name} may not read what belongs to {owner}.", fix, field="owner")
    return owner or owner_of(actor)


def owner_to_change(project: Project, actor: Actor, action: str, owner: str | None = None) -> str:
    require(actor, Access.EDITOR, action)
    return owner_to_read(project, actor, owner)
