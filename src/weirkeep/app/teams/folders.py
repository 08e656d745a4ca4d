"""A team's shared folders, which are its part of the library."""

from pathlib import PurePosixPath

import sqlalchemy as sa

from weirkeep.app.outputs.documents import Found
from weirkeep.app.outputs.searching import find_files
from weirkeep.app.outputs.shelves import OutputFile
from weirkeep.app.outputs.uploading import store_upload
from weirkeep.app.project import Project
from weirkeep.app.teams.activity import log_activity
from weirkeep.app.teams.finding import find_team
from weirkeep.core.actors import Actor
from weirkeep.core.errors import about_field
from weirkeep.core.paging import Page, Window
from weirkeep.store.tables.outputs import output_files


def team_files(
    project: Project, actor: Actor, team: str, window: Window, query: str = "", folder: str = ""
) -> Page[Found]:
    """The newest first, or the best for a query."""
    owner = find_team(project, actor, team).owner
    with about_field("folder"):
        return find_files(project, actor, window, query, None, owner, within=[(owner, folder)])


def team_folders(project: Project, actor: Actor, team: str) -> list[str]:
    query = sa.select(output_files.c.path).filter_by(owner=find_team(project, actor, team).owner)
    with project.store.read() as transaction:
        paths = transaction.scalars(query.where(output_files.c.stamp.is_not(None))).all()
    return sorted({str(folder) for path in paths for folder in PurePosixPath(path).parents if folder.parts})


def upload(project: Project, actor: Actor, team: str, name: str, content: bytes, folder: str = "") -> OutputFile:
    found = find_team(project, actor, team)
    file = store_upload(project, actor, found.owner, name, content, folder)
    with project.store.write() as transaction:
        log_activity(project, transaction, found.name, actor, "file.added", f"Added {file.path}.")
    return file
