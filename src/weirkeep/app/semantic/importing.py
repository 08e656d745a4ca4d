"""Brings a dbt project's or an Ossie file's definitions into `semantic/`."""

from pathlib import Path

from pydantic import BaseModel

from weirkeep.app.project import Project
from weirkeep.app.semantic.layer import open_layer
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.typed import from_home
from weirkeep.core.wording import counted
from weirkeep.semantic.folder import FOLDER
from weirkeep.semantic.importing.cargo import Cargo, LeftOut
from weirkeep.semantic.importing.reading import gather
from weirkeep.semantic.importing.settling import destination, file_name, heading_for, settled
from weirkeep.semantic.writing import entries_text, write_entries


class ImportReport(BaseModel):
    # Within the project. None if there was nothing to write.
    file: str | None
    tables: list[str]
    measures: list[str]
    # Entries that the project already has, which were left as they are.
    kept: list[str]
    left_out: list[LeftOut]


def import_entries(project: Project, actor: Actor, path: Path, connection_name: str, schema: str = "") -> ImportReport:
    """`path` is on this machine, which is why it takes an administrator."""
    require(actor, Access.ADMINISTRATOR, "import entries")
    connection, layer, folder = project.connection(connection_name), open_layer(project), project.root / FOLDER
    cargo = Cargo(layer.sources[connection.name], schema)
    name = file_name(gather(from_home(path).resolve(), cargo))
    target = destination(folder, name, connection.name)
    file, kept = settled(cargo, layer, folder, target)
    tables, measures = [each.name for each in file.tables], [each.name for each in file.measures]
    if not (tables or measures):
        return ImportReport(file=None, tables=[], measures=[], kept=kept, left_out=cargo.left_out)
    heading, shown = heading_for(name, file), f"{FOLDER}/{target.name}"
    if len(entries_text(file, heading).encode()) > limits.YAML_BYTES:
        cause = f"The entries would take more than the {limits.YAML_BYTES:,} bytes that a file may have."
        raise InvalidInputError(cause, "Import the project's folders one at a time.")
    write_entries(target, file, heading, replace=True)
    with project.store.write() as transaction:
        message = f"Imported {counted(len(tables), 'table')} and {counted(len(measures), 'measure')} into {shown}."
        project.audit(transaction, actor, "semantic.imported", connection.ref, message)
    for problem in open_layer(project).problems:
        if problem.origin.source == shown:
            cargo.leave_out(str(problem.origin), f"{problem.cause} {problem.fix}".strip())
    return ImportReport(file=shown, tables=tables, measures=measures, kept=kept, left_out=cargo.left_out)
