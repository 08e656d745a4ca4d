"""`documents list`, `search`, `show`, `save`, `add` and `remove`, and `notifications`."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AsJson, Owner, command_group, open_project, person
from weirkeep.cli.output import print_json, print_table, say, warn
from weirkeep.core import limits
from weirkeep.core.errors import ConflictError
from weirkeep.core.paging import Page, Window
from weirkeep.core.typed import from_home
from weirkeep.core.wording import file_size

if TYPE_CHECKING:
    from weirkeep.app.outputs.documents import Found

app = command_group()
documents_app = command_group("Find and read the documents and downloads that playbooks wrote.")
FileId = Annotated[str, typer.Argument(metavar="ID", help="Such as doc_12.")]
Limit = Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="How many at most.")]


@documents_app.command("list")
def list_documents(owner: Owner = None, limit: Limit = 50, as_json: AsJson = False) -> None:
    """Show the documents and downloads, the newest first."""
    from weirkeep.app.outputs.searching import find_files

    with open_project() as project:
        found = find_files(project, person(), Window(limit), owner=owner)
    _show(found, "There are none. A playbook writes them with the action route_output.", as_json=as_json)


@documents_app.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="What to look for.")],
    owner: Owner = None,
    limit: Limit = 10,
    as_json: AsJson = False,
) -> None:
    """Find documents by their words, and downloads by their names."""
    from weirkeep.app.outputs.searching import find_files

    with open_project() as project:
        found = find_files(project, person(), Window(limit), " ".join(words), owner=owner)
    _show(found, "None has those words.", as_json=as_json)


@documents_app.command()
def show(file_id: FileId, as_json: AsJson = False) -> None:
    """Print a document."""
    from weirkeep.app.outputs.documents import open_file

    with open_project() as project:
        opened = open_file(project, person(), file_id, limits.DOCUMENT_BYTES)
    if as_json:
        return print_json(opened)
    say((opened.text or "").replace("\r\n", "\n").removesuffix("\n"))
    if opened.text is None or opened.truncated:
        warn(f"{opened.name} cannot be printed whole. `weirkeep documents save {opened.id}` copies it here.")
    return None


@documents_app.command()
def save(
    file_id: FileId,
    to: Annotated[Path, typer.Argument(metavar="[PATH]", help="A new file, or a folder.")] = Path(),
    as_json: AsJson = False,
) -> None:
    """Copy a document or a download to where you want it."""
    from weirkeep.app.outputs.documents import locate_file
    from weirkeep.files.whole import writing_whole

    with open_project() as project:
        file, path = locate_file(project, person(), file_id)
    if (target := to / file.name if to.is_dir() else to).exists():
        raise ConflictError(f"{target} exists already.", "Give another path.")
    with path.open("rb") as original, writing_whole(target) as copy:
        shutil.copyfileobj(original, copy)
    return print_json({"path": str(target)}) if as_json else say(f"Wrote {target}.")


@documents_app.command()
def add(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Markdown, Org, HTML, text or PDF.")],
    folder: Annotated[str, typer.Option(metavar="PATH", help="A folder of the library.")] = "",
    in_place: Annotated[bool, typer.Option("--in-place", help="Make no copy; playbooks may append to it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a file of yours into the library, to be searched and appended to."""
    from weirkeep.app.outputs.documents import add_document

    with open_project() as project:
        added = add_document(project, person(), from_home(file), folder, in_place=in_place)
    return print_json(added) if as_json else say(f"Added {added.path} as {added.id}.")


@documents_app.command()
def remove(file_id: FileId, as_json: AsJson = False) -> None:
    """Delete a document or a download. A file in one of the project's folders is only forgotten."""
    from weirkeep.app.outputs.documents import remove_file

    with open_project() as project:
        gone = remove_file(project, person(), file_id)
    said = f"Forgot {gone.path}, which is still there." if gone.in_project else f"Removed {gone.path}."
    return print_json(gone) if as_json else say(said)


@app.command()
def notifications(limit: Limit = 20, as_json: AsJson = False) -> None:
    """Show what playbooks have told you, the newest first."""
    from weirkeep.app.outputs.notifying import list_notifications

    with open_project() as project:
        found = list_notifications(project, person(), Window(limit)).items
    if as_json:
        return print_json(found)
    rows = [(f"{each.created_at:%Y-%m-%d %H:%M} UTC", each.title) for each in found]
    return print_table(("When", "What"), rows, [each.message for each in found]) if found else say("There are none.")


def _show(found: "Page[Found]", otherwise: str, *, as_json: bool) -> None:
    if as_json:
        return print_json(found.items)
    if not found.items:
        return say(otherwise)
    rows: Sequence[Sequence[str]] = [
        (each.id, each.kind, f"{each.updated_at:%Y-%m-%d %H:%M} UTC", file_size(each.size), each.path)
        for each in found.items
    ]
    print_table(("Id", "Kind", "Written", "Size", "Path"), rows, [each.excerpt or "" for each in found.items])
    return say(f"And {found.total - len(rows):,} more; raise --limit.") if found.total > len(rows) else None
