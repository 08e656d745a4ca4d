"""Takes a file that a person sends into a library: their own, or a team's."""

from contextlib import suppress
from io import BytesIO
from pathlib import PurePosixPath

from weirkeep.agents.outputs.formats import format_of
from weirkeep.agents.outputs.names import library_folder, safe_name
from weirkeep.app.actions.context import StepContext
from weirkeep.app.outputs.filing import Filing
from weirkeep.app.outputs.shelves import OutputFile, Place
from weirkeep.app.owners import owner_to_change
from weirkeep.app.project import Project
from weirkeep.core import limits
from weirkeep.core.actors import Actor
from weirkeep.core.errors import InvalidInputError, about_field
from weirkeep.core.records import new_id
from weirkeep.core.refs import ALL_PLAYBOOKS
from weirkeep.core.wording import one_line
from weirkeep.files.source import Source
from weirkeep.files.text import text_in

_SIGNATURES = {"pdf": b"%PDF-", "xlsx": b"PK\x03\x04"}


def upload_document(project: Project, actor: Actor, name: str, content: bytes, folder: str = "") -> OutputFile:
    file = store_upload(project, actor, owner_to_change(project, actor, "add a document"), name, content, folder)
    with project.store.write() as transaction:
        project.audit(transaction, actor, "document.added", ALL_PLAYBOOKS, f"Added {file.id}.")
    return file


def store_upload(project: Project, actor: Actor, owner: str, name: str, content: bytes, folder: str) -> OutputFile:
    """Nothing is overwritten: a name that is taken gets a number."""
    given = PurePosixPath(name.replace("\\", "/"))
    with about_field("file"):
        content = as_document(given.name, content)
        if not content.decode(errors="replace").strip():
            raise InvalidInputError(f"{one_line(given.name, 100)} is empty.", "Add one that holds some text.")
    with about_field("folder"):
        path = str(library_folder(folder) / (safe_name(given.stem) + given.suffix))
    filing = Filing(StepContext(project, actor), new_id("add"), Place.DOCUMENTS, path, given.stem, owner)
    return filing.put(lambda: content)


def as_document(file_name: str, content: bytes) -> bytes:
    """Refuses what could not be read later. Text is kept as UTF-8, however it was saved."""
    name, form = one_line(file_name, 100), format_of(file_name)
    if not form:
        fix = "Add a Markdown, Org, HTML, text, CSV, JSON, Excel or PDF file."
        raise InvalidInputError(f"'{name}' is not a document.", fix)
    if len(content) > limits.DOCUMENT_BYTES:
        raise InvalidInputError(f"{name} is larger than the limit of {limits.DOCUMENT_BYTES / 1e6:g} MB.", "Split it.")
    if form in _SIGNATURES:
        _require_sound(name, form, content)
        return content
    return text_in(content, name).encode()


def _require_sound(name: str, form: str, content: bytes) -> None:
    if _SIGNATURES[form] not in content[:1024]:
        raise InvalidInputError(f"{name} is not what its ending says.", "Save it again, or rename it.")
    if form == "xlsx":
        from weirkeep.files.workbook import require_workbook

        require_workbook(Source(name, BytesIO(content)))
    else:
        from weirkeep.files.pdf import NoTextError, pdf_records

        # A scan is kept, and is found by its name.
        with suppress(NoTextError):
            list(pdf_records(Source(name, BytesIO(content))))
