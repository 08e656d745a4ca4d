"""A team's shared folders, which are its part of the library."""

from pathlib import PurePosixPath

import sqlalchemy as sa

from weirkeep.agents.outputs.formats import format_of
from weirkeep.agents.outputs.names import library_folder, safe_name
from weirkeep.app.actions.context import StepContext
from weirkeep.app.outputs.documents import Found
from weirkeep.app.outputs.filing import Filing
from weirkeep.app.outputs.searching import find_files
from weirkeep.app.outputs.shelves import OutputFile, Place
from weirkeep.app.project import Project
from weirkeep.app.teams.activity import log_activity
from weirkeep.app.teams.finding import find_team
from weirkeep.core import limits
from weirkeep.core.actors import Actor
from weirkeep.core.errors import InvalidInputError, about_field
from weirkeep.core.paging import Page, Window
from weirkeep.core.records import new_id
from weirkeep.core.wording import one_line
from weirkeep.files.text import text_in
from weirkeep.store.tables.outputs import output_files

_SIGNATURES = {"pdf": b"%PDF-", "xlsx": b"PK\x03\x04"}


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
    """Nothing is overwritten: a name that is taken gets a number."""
    found, given = find_team(project, actor, team), PurePosixPath(name.replace("\\", "/"))
    with about_field("file"):
        content = _readable(one_line(given.name, 100), format_of(given.name), content)
    with about_field("folder"):
        path = str(library_folder(folder) / (safe_name(given.stem) + given.suffix))
    filing = Filing(StepContext(project, actor), new_id("add"), Place.DOCUMENTS, path, given.stem, found.owner)
    file = filing.put(lambda: content)
    with project.store.write() as transaction:
        log_activity(project, transaction, found.name, actor, "file.added", f"Added {file.path}.")
    return file


def _readable(name: str, form: str | None, content: bytes) -> bytes:
    """Text is kept as UTF-8, however it was saved."""
    if not form:
        fix = "Add a Markdown, Org, HTML, text, CSV, JSON, Excel or PDF file."
        raise InvalidInputError(f"'{name}' is not a document.", fix)
    if len(content) > limits.DOCUMENT_BYTES:
        raise InvalidInputError(f"{name} is larger than the limit of {limits.DOCUMENT_BYTES / 1e6:g} MB.", "Split it.")
    if form in _SIGNATURES:
        if _SIGNATURES[form] not in content[:1024]:
            raise InvalidInputError(f"{name} is not what its ending says.", "Save it again, or rename it.")
        return content
    if not (text := text_in(content, name)).strip():
        raise InvalidInputError(f"{name} is empty.", "Add one that holds some text.")
    return text.encode()
