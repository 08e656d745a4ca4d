"""The store, the secret key and the storage folder."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from weirkeep.app.doctor.results import Note
from weirkeep.app.project import Project
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import counted, file_size
from weirkeep.store.sealed import sealed_values
from weirkeep.store.tables import leases
from weirkeep.store.versions import REVISIONS

_LEAST_FREE_BYTES = 500_000_000


def store(project: Project) -> Iterator[Note]:
    with project.store.write() as transaction:
        # It matches no row, and still needs the right to write.
        transaction.execute(leases.update().where(leases.c.name == "").values(holder=None))
        is_file = transaction.dialect.name == "sqlite"
    yield Note("ok", f"The state at {project.store.location} can be read and written (format {REVISIONS[-1]}).")
    if is_file:
        yield from _little_room(Path(project.store.location).parent)


def secret_key(project: Project) -> Iterator[Note]:
    with project.store.read() as transaction:
        sealed = [each.token for each in sealed_values(transaction)]
    vault = project.vault
    if not (sealed or vault.has_key):
        yield Note("ok", "No secret is stored yet. A key is made with the first.")
        return
    refusals = []
    for each in sealed or [vault.encrypt("trial")]:
        try:
            vault.decrypt(each)
        except InvalidInputError as error:
            refusals.append(error)
    if refusals:
        share = f"{len(refusals):,} of {counted(len(sealed), 'stored secret')} cannot be read."
        yield Note("failed", f"{share} {refusals[0].cause}", refusals[0].fix)
    else:
        yield Note("ok", f"It opens {counted(len(sealed), 'stored secret')}.")
    if not vault.key_from_environment and _is_open_to_others(vault.key_file):
        yield Note("warning", f"Other users may read {vault.key_file}.", f"Run `chmod 600 {vault.key_file}`.")


def storage(project: Project) -> Iterator[Note]:
    folder = project.storage_folder
    # It is made on first use, so until then the folder that would hold it is tried.
    existing = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    try:
        with TemporaryFile(dir=existing) as trial:
            trial.write(b"weirkeep")
            trial.flush()
    except OSError as error:
        cause = f"Files cannot be written in {folder}: {str(error.strerror).lower()}."
        yield Note("failed", cause, "Mend its permissions, or set WEIRKEEP_STORAGE to a writable folder.")
        return
    yield Note("ok", f"Files can be written in {folder}.")
    yield from _little_room(existing)


def _little_room(folder: Path) -> Iterator[Note]:
    if (free := shutil.disk_usage(folder).free) < _LEAST_FREE_BYTES:
        yield Note("warning", f"The disk of {folder} has {file_size(free)} free.", "Make room on it.")


def _is_open_to_others(file: Path) -> bool:
    with suppress(OSError):
        return os.name == "posix" and bool(file.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH))
    return False
