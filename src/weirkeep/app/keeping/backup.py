"""Writes a backup, while the project runs.

Dagster's history is taken first, then the state, and the files last. Files may so be ahead of the state, as they are
after a crash, and a step that is taken again knows its own writes.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import IO

import sqlalchemy as sa
from pydantic import BaseModel

from weirkeep.agents.outputs.workspace_file import reading
from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.keeping import archive as layout
from weirkeep.app.keeping.archive import SHELVES, Manifest, Member, add_member, has_a_place, new_archive, unpack
from weirkeep.app.keeping.dagster_history import History, dump_history
from weirkeep.app.keeping.scratch import scratch_folder
from weirkeep.app.outputs.places import WORKSPACE, all_workspaces
from weirkeep.app.outputs.shelves import Place
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError, InvalidInputError, NotFoundError, UnavailableError
from weirkeep.core.refs import WHOLE_PROJECT
from weirkeep.core.typed import from_home
from weirkeep.files.folders import file_stamp, files_under
from weirkeep.files.settings_file import FILE_NAMES
from weirkeep.files.whole import writing_whole
from weirkeep.store.copying import copy_state
from weirkeep.store.database import Store
from weirkeep.store.sealed import sealed_values
from weirkeep.store.tables import metadata
from weirkeep.store.tables.outputs import output_files

DEFINITION_FOLDERS = ("semantic", "connectors", "playbooks", "agents")


class Backup(BaseModel):
    path: str
    size: int
    rows: dict[str, int]
    files: int
    secrets: int
    has_key: bool
    left_out: list[str]
    dagster: History


def back_up(
    project: Project, actor: Actor, path: Path | None = None, *, with_key: bool = False, with_dagster: bool = True
) -> Backup:
    """`path` is a new file, or a folder to put one in."""
    require(actor, Access.ADMINISTRATOR, "back up the project")
    path = _new_path(project, path or Path())
    if not project.environ.get("WEIRKEEP_DATABASE_URL") and not (project.state_folder / "state.db").exists():
        raise NotFoundError(f"The project in {project.root} has no state.", "Set WEIRKEEP_PROJECT to its folder.")
    with scratch_folder(project) as scratch:
        history = dump_history(project, dump := scratch / layout.HISTORY, wanted=with_dagster)
        rows, secrets, written = _snapshot(project, state := scratch / layout.STATE)
        # After the state, so that it has the key of any rotation meanwhile.
        keys = project.vault.keys() if with_key and (secrets or project.vault.has_key) else []
        with writing_whole(path) as file, new_archive(file) as archive:
            os.fchmod(file.fileno(), 0o600)
            with state.open("rb") as database:
                members = {layout.STATE: add_member(archive, layout.STATE, database)}
            for name, content in _of_dagster(project, dump) if history.is_carried else ():
                members[name] = add_member(archive, name, content)
            if keys:
                members[layout.KEY] = add_member(archive, layout.KEY, BytesIO("\n".join(keys).encode()))
            left_out: list[str] = []
            for name, content, stamp in _files(project, written, scratch, left_out):
                members[name] = add_member(archive, name, content, stamp)
            archive.writestr(layout.MANIFEST, _manifest(project, members, history).model_dump_json(indent=1))
    _read_back(path)
    with project.store.write() as transaction:
        message = f"Wrote a backup, {'with' if keys else 'without'} the secret key."
        project.audit(transaction, actor, "state.backed_up", WHOLE_PROJECT, message)
    files, size = layout.count_files(members), path.stat().st_size
    about = {"rows": rows, "files": files, "secrets": secrets, "has_key": bool(keys), "left_out": left_out}
    return Backup.model_validate({"path": str(path), "size": size, "dagster": history, **about})


def _new_path(project: Project, path: Path) -> Path:
    path = from_home(path).absolute()
    path = path / f"weirkeep-{project.clock():%Y%m%d-%H%M%S}.zip" if path.is_dir() else path
    if os.path.lexists(path):
        raise ConflictError(f"{path} exists already.", "Give a new name, or a folder.")
    taken = (project.root / name for name in DEFINITION_FOLDERS)
    if inside := next((each for each in taken if path.resolve().is_relative_to(each.resolve())), None):
        raise InvalidInputError(f"{inside} is itself backed up.", "Put the backup somewhere else.")
    return path


def _snapshot(project: Project, path: Path) -> tuple[dict[str, int], int, list[str]]:
    """Gives the rows of each table, the number of secrets, and the project's files that playbooks have written."""
    with (
        closing(Store(path)) as copy,
        project.store.read() as source,
        copy.write() as target,
        project.reporter.progress("Copying the state", len(metadata.tables)) as advance,
    ):
        rows = copy_state(source, target, advance).rows
        written = target.scalars(sa.select(output_files.c.path).filter_by(place=Place.PROJECT.value).distinct())
        return rows, len(list(sealed_values(target))), list(written)


def _of_dagster(project: Project, dump: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with dump.open("rb") as content:
        yield layout.HISTORY, content
    folder = DagsterHome.of(project).printed_folder
    for path in folder.glob("*/compute_logs/*"):
        name = f"{layout.PRINTED}/{path.relative_to(folder).as_posix()}"
        if has_a_place(name) and not path.is_symlink():
            # Retention may be removing its run.
            with suppress(FileNotFoundError), path.open("rb") as content:
                yield name, content


def _files(
    project: Project, written: list[str], scratch: Path, left_out: list[str]
) -> Iterator[tuple[str, IO[bytes], str]]:
    workspaces = set(all_workspaces(project))
    for name, path in _wanted(project, written).items():
        if not path.exists() and not path.is_symlink():
            continue
        is_a_link_out = name.startswith(layout.STORAGE) and path.is_symlink()
        if is_a_link_out or not (has_a_place(name) and path.is_file()):
            left_out.append(str(path).encode(errors="replace").decode())
            continue
        stamp = file_stamp(path)
        try:
            with (_as_it_stands(path, scratch) if path in workspaces else path).open("rb") as content:
                yield name, content, stamp
        except FileNotFoundError:
            continue
        except OSError as error:
            raise UnavailableError(f"{path} cannot be read: {error.strerror}.", "Check its permissions.") from None


def _wanted(project: Project, written: list[str]) -> dict[str, Path]:
    root, storage = project.root, project.storage_folder
    folders = [root / name for name in DEFINITION_FOLDERS if (root / name).is_dir()]
    defined = [*(root / name for name in FILE_NAMES), *(path for each in folders for path in files_under(each, ""))]
    wanted = {f"{layout.PROJECT}/{path.relative_to(root).as_posix()}": path for path in defined}
    # One in a shared folder has a path from the root of the disk, and so no safe name.
    wanted |= {f"{layout.PROJECT}/{path}": root / path for path in written}
    # Not all of the storage, which may be a disk that also holds the key.
    shelves = [each for place in SHELVES for each in sorted(storage.glob(f"*/{place}")) if each.is_dir()]
    stored = [*all_workspaces(project), *(path for each in shelves for path in files_under(each, ""))]
    return wanted | {f"{layout.STORAGE}/{path.relative_to(storage).as_posix()}": path for path in stored}


def _as_it_stands(workspace: Path, scratch: Path) -> Path:
    """Part of it may still be in its log, and someone may be writing."""
    (copy := scratch / WORKSPACE).unlink(missing_ok=True)
    with reading(workspace) as database, closing(sqlite3.connect(copy)) as target:
        database.backup(target)
    return copy


def _manifest(project: Project, members: dict[str, Member], history: History) -> Manifest:
    release, now = version("weirkeep"), project.clock()
    return Manifest(format=layout.FORMAT, weirkeep=release, created_at=now, members=members, dagster=history)


def _read_back(path: Path) -> None:
    try:
        unpack(path, None)
    except InvalidInputError as error:
        path.unlink()
        raise UnavailableError(f"The backup could not be read back. {error.cause}", "Check the disk.") from None
