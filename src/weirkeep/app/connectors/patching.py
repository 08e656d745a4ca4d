"""Shows overrides as changes to the definition that a person wrote. The definition itself is never touched."""

from pydantic import BaseModel

from weirkeep.app.connectors.records import Records
from weirkeep.app.project import Project
from weirkeep.connectors.health.edits import edits_in
from weirkeep.connectors.health.patches import patch_between, rewritten
from weirkeep.connectors.library import FOLDER
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.refs import RefKind
from weirkeep.files.folders import shown_path
from weirkeep.runtime.proposals import Proposal


class Patch(BaseModel):
    connector: str
    # None for a definition that was saved in the console.
    file: str | None
    overrides: list[str]
    # A unified diff from the project's folder. Empty while no override is in force.
    patch: str
    # The whole definition with the overrides in it.
    yaml: str
    notes: list[str]


def connector_patch(project: Project, actor: Actor, name: str) -> Patch:
    require(actor, Access.EDITOR, "read a connector's definition")
    with project.store.read() as transaction:
        records = Records(project, transaction)
        loaded, overrides = records.open(name), records.in_force(name)
    file = shown_path(project.root, loaded.file) if loaded.file and not loaded.stored else None
    before = _text_of(project, file) if file else (loaded.stored and loaded.stored.text) or ""
    edits = [edit for override in overrides for edit in edits_in(override.proposal.payload)]
    after, notes = rewritten(before, edits, loaded.connector) if edits else before, []
    if loaded.approved_origins and loaded.connector.connection.needs_secret:
        notes.append(
            "A definition sends its credential only to the host of its base_url. A stored one belongs to the old "
            f"host, so after the change store it again with `weirkeep connector credential {name}`."
        )
    patch = patch_between(file or f"{FOLDER}/{name}.yaml", before, after)
    return Patch(connector=name, file=file, overrides=[o.id for o in overrides], patch=patch, yaml=after, notes=notes)


def changed_lines(proposal: Proposal) -> tuple[list[str], list[str]]:
    """The lines of the definition before and after. Both are empty for a proposal that is not about a connector."""
    if proposal.target.kind is not RefKind.CONNECTOR:
        return [], []
    before, after = (
        [f"{'.'.join(each['place'])}: {each['value']}" for each in proposal.payload[side]]
        for side in ("before", "after")
    )
    return before, after


def _text_of(project: Project, file: str) -> str:
    """With its own line endings, since a patch has to match them."""
    try:
        return (project.root / file).read_bytes().decode()
    except (OSError, UnicodeError):
        fix = "Save it as UTF-8, or make the changes that `weirkeep overrides` lists by hand."
        raise InvalidInputError(f"{file} cannot be read as UTF-8, so no patch would apply to it.", fix) from None
