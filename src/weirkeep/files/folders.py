"""Finds files, and tells without reading them whether they have changed."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from weirkeep.core.errors import InvalidInputError, NotFoundError


def file_stamp(path: Path) -> str:
    """With the time of the last change of any kind, since a copy can bring an old modification time with it."""
    try:
        status = path.stat()
    except OSError as error:
        return f"error {error.errno}"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def shown_path(root: Path, path: Path) -> str:
    """From `root` on if it lies within, and otherwise whole."""
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def files_under(folder: Path, ending: str | tuple[str, ...]) -> Iterator[Path]:
    """At any depth, without hidden ones or links to folders. A folder that cannot be listed is an error."""
    for parent, folders, files in os.walk(folder, onerror=_refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        visible = (name for name in sorted(files) if not name.startswith("."))
        yield from (Path(parent, name) for name in visible if name.lower().endswith(ending))


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(entry.name for entry in folder.iterdir())
    except OSError as error:
        _refuse(error)


def files_matching(folder: Path, steps: Sequence[re.Pattern[str] | None]) -> Iterator[Path]:
    """Each step is a name, or None for any depth of folders. Hidden files and spreadsheets' locks are left out."""
    step, *rest = steps
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$")))
    except OSError as error:
        _refuse(error)
    if step is None:
        yield from files_matching(folder, rest or [re.compile(".*")])
    for entry in entries:
        if step is not None and not step.fullmatch(entry.name):
            continue
        if not entry.is_dir():
            yield from [entry] if step is not None and not rest else []
        elif (step is None or rest) and not entry.is_symlink():
            yield from files_matching(entry, rest if step else steps)


def _refuse(error: OSError) -> NoReturn:
    if isinstance(error, FileNotFoundError):
        raise NotFoundError(f"{error.filename} does not exist.", "Check the path.")
    if isinstance(error, NotADirectoryError):
        raise InvalidInputError(f"{error.filename} is not a folder.", "Give the path of a folder.")
    raise InvalidInputError(f"{error.filename} cannot be read: {error.strerror}.", "Check its path and permissions.")
