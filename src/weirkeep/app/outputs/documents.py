"""Read, add and remove documents and downloads."""

from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

from weirkeep.agents.executions.stored import find_executions
from weirkeep.agents.outputs.formats import without_marks
from weirkeep.agents.outputs.names import library_folder, safe_name
from weirkeep.app.actions.context import StepContext
from weirkeep.app.outputs.filing import Filing
from weirkeep.app.outputs.shelves import (
    OutputFile,
    Place,
    Row,
    files_lease,
    location,
    path_in_project,
    read_bytes,
)
from weirkeep.app.outputs.uploading import as_document
from weirkeep.app.owners import may_read, owner_to_change, readable_owners
from weirkeep.app.project import Project
from weirkeep.app.teams.activity import log_activity
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import NotFoundError, UnavailableError, about_field
from weirkeep.core.numbering import number_in
from weirkeep.core.owners import PROJECT, TEAM, owner_of, person_of
from weirkeep.core.records import new_id
from weirkeep.core.refs import ALL_PLAYBOOKS
from weirkeep.files.source import open_file as open_on_disk
from weirkeep.store.tables.executions import executions
from weirkeep.store.tables.outputs import output_files, output_writes

MOST_SHOWN_BYTES = 500_000
_files = output_files.c


class Found(OutputFile):
    # Both are left out of a plain list.
    score: float | None = None
    excerpt: str | None = None


class Opened(OutputFile):
    # None for a workbook or a PDF.
    text: str | None
    truncated: bool


def files_of(project: Project, actor: Actor, execution_id: str) -> list[OutputFile]:
    """What an execution wrote or appended to, as far as the actor may read it."""
    written = sa.select(output_writes.c.output_file_id).filter_by(execution=execution_id, is_done=True)
    with project.store.read() as transaction:
        rows = transaction.execute(output_files.select().where(_files.id.in_(written)).order_by(_files.id)).all()
    return [OutputFile.of(row) for row in rows if _may_open(project, actor, row)]


def locate_file(project: Project, actor: Actor, file_id: str) -> tuple[OutputFile, Path]:
    row = _row(project, actor, file_id)
    read_bytes(path := location(project, row.owner, row.place, row.path), 0)
    return OutputFile.of(row), path


def open_file(project: Project, actor: Actor, file_id: str, most_bytes: int = MOST_SHOWN_BYTES) -> Opened:
    file, path = locate_file(project, actor, file_id)
    content = None if file.format in ("xlsx", "pdf") else read_bytes(path, most_bytes + 1)
    text = None if content is None else without_marks(content[:most_bytes].decode("utf-8-sig", "replace"))
    return Opened(**vars(file), text=text, truncated=len(content or b"") > most_bytes)


def owners_on_offer(project: Project, actor: Actor) -> Sequence[str]:
    """Whose files and workspace the actor may look at, their own first."""
    if (owners := readable_owners(project, actor)) is not None:
        return owners
    from weirkeep.app.users import list_users

    with project.store.read() as transaction:
        # Teams, and those who have been removed.
        others = transaction.scalars(sa.union(sa.select(_files.owner), sa.select(executions.c.owner))).all()
    users = (owner_of(user.actor) for user in list_users(project, actor))
    return list(dict.fromkeys([PROJECT, *users, *sorted(others)]))


def add_document(project: Project, actor: Actor, source: Path, folder: str = "", *, in_place: bool) -> OutputFile:
    """Copies a file into the project's library. In place, it stays where it is, and playbooks may append to it."""
    require(actor, Access.ADMINISTRATOR, "add a file of this machine")
    with open_on_disk(source) as opened:
        content = as_document(source.name, opened.read(limits.DOCUMENT_BYTES + 1))
    step, title = StepContext(project, actor), source.stem
    if in_place:
        path = str(path_in_project(project, str(source.absolute())))
        file = Filing(step, new_id("add"), Place.PROJECT, path, title).adopt(content)
    else:
        path = str(library_folder(folder) / (safe_name(title) + source.suffix))
        file = Filing(step, new_id("add"), Place.DOCUMENTS, path, title).put(lambda: content)
    with project.store.write() as transaction:
        project.audit(transaction, actor, "document.added", ALL_PLAYBOOKS, f"Added {file.id}.")
    return file


def remove_file(project: Project, actor: Actor, file_id: str) -> OutputFile:
    """A file in one of the project's folders is only forgotten."""
    require(actor, Access.EDITOR, "remove a document")
    row = _row(project, actor, file_id)
    owner_to_change(project, actor, "remove a document", row.owner)
    whose = "a team" if row.owner.startswith(TEAM) else row.owner
    with files_lease(project, row.owner) as lease, lease.write() as transaction:
        transaction.execute(output_files.delete().filter_by(id=row.id))
        project.audit(transaction, actor, "document.removed", ALL_PLAYBOOKS, f"Removed doc_{row.id} of {whose}.")
        if row.owner.startswith(TEAM):
            team = row.owner.removeprefix(TEAM)
            log_activity(project, transaction, team, actor, "file.removed", f"Removed {row.path}.")
        try:
            if row.place != Place.PROJECT:
                location(project, row.owner, row.place, row.path).unlink(missing_ok=True)
        except OSError as error:
            raise UnavailableError(f"Could not remove it: {error.strerror}.", "Check its permissions.") from None
    return OutputFile.of(row)


def _row(project: Project, actor: Actor, file_id: str) -> Row:
    """Another's is as if it were not there."""
    require(actor, Access.VIEWER, "read documents")
    with about_field("id"), project.store.read() as transaction:
        row = transaction.execute(output_files.select().filter_by(id=number_in(file_id, "doc"))).first()
    if row is None or row.stamp is None or not _may_open(project, actor, row):
        raise NotFoundError(f"There is no document {file_id}.", "`weirkeep documents list` shows them.", field="id")
    return row


def _may_open(project: Project, actor: Actor, row: Row) -> bool:
    """A download is also for whoever asked an agent for it."""
    if (is_theirs := may_read(project, actor, row.owner)) or row.place != Place.DOWNLOADS:
        return is_theirs
    with project.store.read() as transaction:
        writers = transaction.scalars(sa.select(output_writes.c.execution).filter_by(output_file_id=row.id))
        numbers = [number_in(each, "exec") for each in writers if each]
        return bool(find_executions(transaction, executions.c.id.in_(numbers), limit=1, invoker=person_of(actor)))
