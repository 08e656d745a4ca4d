"""Puts a backup's files in their places. No file is ever overwritten, and a failure takes back what was put."""

import filecmp
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.keeping.archive import PRINTED, PROJECT, STORAGE
from weirkeep.app.project import Project
from weirkeep.core.errors import ConflictError, InvalidInputError
from weirkeep.files.settings_file import FILE_NAMES
from weirkeep.files.whole import writing_whole


@dataclass
class Placement:
    # By member. One that is there already, as after a restore that was cut short, counts as placed.
    targets: dict[str, Path] = field(default_factory=dict)
    # The project has its own by that name, so the backup's goes here.
    aside: dict[str, Path] = field(default_factory=dict)


def plan_places(project: Project, unpacked: Mapping[str, Path]) -> Placement:
    plan, bases = Placement(), {PROJECT: project.root, STORAGE: project.storage_folder}
    bases[PRINTED] = DagsterHome.of(project).printed_folder
    aside = project.state_folder / "restored" / f"{project.clock():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"
    for name, content in unpacked.items():
        first, _, rest = name.partition("/")
        if first not in bases:
            continue
        is_ours = first == PROJECT and (project.root / rest).is_relative_to(project.state_folder)
        if not is_ours and _is_free(bases[first], rest, content):
            plan.targets[name] = bases[first] / rest
        elif first == PROJECT:
            plan.aside[name] = aside / rest
        elif first == STORAGE:
            cause = f"The storage has something else at {bases[first] / rest}. Nothing was changed."
            raise ConflictError(cause, f"Move {project.storage_folder} away, or set WEIRKEEP_STORAGE to a new folder.")
    return plan


@contextmanager
def placing(plan: Placement, unpacked: Mapping[str, Path]) -> Iterator[None]:
    """The files stay if the block succeeds."""
    with ExitStack() as undo:
        for name, target in (plan.targets | plan.aside).items():
            try:
                _put(unpacked[name], target, undo)
            except OSError as error:
                cause = f"Could not write {target}: {error.strerror}."
                raise InvalidInputError(cause, "Check the folder's permissions. Nothing was changed.") from None
        yield
        undo.pop_all()


def _is_free(base: Path, name: str, content: Path) -> bool:
    target = base / name
    if os.path.lexists(target):
        return target.is_file() and filecmp.cmp(content, target, shallow=False)
    between = [base / each for each in Path(name).parents[:-1]]
    if any(os.path.islink(each) or os.path.isfile(each) for each in between):  # noqa: PTH113, PTH114 (these never raise)
        return False
    # The settings under their other name, or another database's log, which SQLite would apply to this one.
    rivals = FILE_NAMES if name in FILE_NAMES else [f"{name}-wal"]
    return not any(os.path.lexists(base / each) for each in rivals)


def _put(content: Path, target: Path, undo: ExitStack) -> None:
    if target.exists() and filecmp.cmp(content, target, shallow=False):
        return
    for folder in reversed([each for each in target.parents if not each.exists()]):
        folder.mkdir()
        undo.callback(_remove, folder)
    # A disk that ignores case may hold two members' names as one.
    if os.path.lexists(target):
        raise FileExistsError(0, "another file has its name")
    undo.callback(_remove, target)
    with content.open("rb") as source, writing_whole(target, "restore") as file:
        shutil.copyfileobj(source, file)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()
