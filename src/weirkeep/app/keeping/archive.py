"""A backup's file: a zip of its members, and a manifest with the size and digest of each."""

import hashlib
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from pydantic import BaseModel, Field, ValidationError

from weirkeep.app.keeping.dagster_history import History
from weirkeep.app.outputs.places import WORKSPACE
from weirkeep.app.outputs.shelves import Place
from weirkeep.core import limits
from weirkeep.core.errors import ConflictError, InvalidInputError, NotFoundError
from weirkeep.core.wording import file_size, one_line
from weirkeep.files.archives import NOT_CONTENT

FORMAT = 1
MANIFEST, STATE, HISTORY, KEY = "manifest.json", "state.db", "dagster.db", "secret.key"
# The first part of every other member's name.
PROJECT, STORAGE, PRINTED = "project", "storage", "printed"
RUN_ID = r"[0-9a-fA-F-]{32,36}"
# Nothing else beside them, where Dagster would look for pickled outputs.
_PRINTED = re.compile(rf"{PRINTED}/{RUN_ID}/compute_logs/[^/]+\.(out|err|complete)")
SHELVES = (Place.DOCUMENTS.value, Place.DOWNLOADS.value)
_CHUNK = 1 << 20
# As a zip's entries have them.
_IS_UTF8, _WINDOWS = 1 << 11, 0


class Member(BaseModel):
    size: int = Field(ge=0)
    sha256: str
    # The file's own at the time, by which the state knows that nobody has edited it.
    stamp: str = ""


class _Heading(BaseModel):
    format: int
    weirkeep: str


class Manifest(_Heading):
    created_at: datetime
    members: dict[str, Member]
    dagster: History = History()


def is_safe_path(name: str) -> bool:
    """It stays inside whichever folder it is joined to, and a zip can hold it."""
    parts = name.split("/")
    is_text = "\0" not in name and name == name.encode(errors="replace").decode()
    return is_text and all(part not in ("", ".", "..") for part in parts)


def count_files(names: Iterable[str]) -> int:
    """Those that a person would call files of the project."""
    return sum(name.startswith((f"{PROJECT}/", f"{STORAGE}/")) for name in names)


def add_member(archive: ZipFile, name: str, file: IO[bytes], stamp: str = "") -> Member:
    with archive.open(name, "w", force_zip64=True) as member:
        return _pour(file, member).model_copy(update={"stamp": stamp})


def new_archive(file: IO[bytes]) -> ZipFile:
    return ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3)


def unpack(path: Path, folder: Path | None) -> tuple[Manifest, Mapping[str, Path]]:
    """Checks every member. Each is put in `folder` under a number, so that no name in the archive is ever a path."""
    with _opened(path) as archive:
        held = _entries(path, archive)
        manifest, unpacked = _manifest(path, archive, held), {}
        size = sum(each.size for each in manifest.members.values())
        if folder and size * 2 > shutil.disk_usage(folder).free:
            cause = f"{path} holds {size / 1e6:,.0f} MB, and {folder.parent} has no room for twice that."
            raise InvalidInputError(cause, "Free some space. Nothing was changed.")
        for number, (name, expected) in enumerate(manifest.members.items()):
            with archive.open(held[name]) as member:
                if folder is None:
                    found = _pour(member, None)
                else:
                    unpacked[name] = folder / str(number)
                    with unpacked[name].open("xb") as file:
                        found = _pour(member, file)
            if (found.size, found.sha256) != (expected.size, expected.sha256):
                raise refusal(path, f"{one_line(name, 80)} is not as it was written")
    return manifest, unpacked


def refusal(path: Path, why: str) -> InvalidInputError:
    cause = f"{path} is damaged, or is not a backup of Weirkeep: {why}."
    return InvalidInputError(cause, "Use another copy. Nothing was changed.")


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    if (path / MANIFEST).is_file():
        raise InvalidInputError(f"{path} is a backup that was unzipped.", "Give the zip, or zip this folder again.")
    if not path.is_file():
        raise NotFoundError(f"There is no file {path}.", "Give the path of what `weirkeep backup` wrote.")
    try:
        with ZipFile(path) as archive:
            yield archive
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise refusal(path, one_line(str(error), 120).rstrip(".") or "it is cut short") from None
    except OSError as error:
        cause = f"Could not unpack {path}: {error.strerror or error}."
        raise InvalidInputError(cause, "Check the file, its permissions and the disk's free space.") from None


def _entries(path: Path, archive: ZipFile) -> dict[str, ZipInfo]:
    """Whatever zips a backup again may put a folder around it all."""
    files = [(name, each) for each in archive.infolist() if not (name := _name_of(each)).endswith("/")]
    top = min((name for name, _ in files if name.rpartition("/")[2] == MANIFEST), key=len, default="")
    held = {name.removeprefix(top.removesuffix(MANIFEST)): each for name, each in files}
    if len(held) != len(files):
        raise refusal(path, "it has two members of one name")
    return held


def _name_of(entry: ZipInfo) -> str:
    """Some programs write UTF-8 and do not say so, and PowerShell parts folders as Windows does."""
    name = entry.filename.replace("\\", "/") if entry.create_system == _WINDOWS else entry.filename
    if not entry.flag_bits & _IS_UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name


def _manifest(path: Path, archive: ZipFile, held: Mapping[str, ZipInfo]) -> Manifest:
    # zipfile unpacks the other methods without heed to the size that is asked for.
    if any(each.compress_type not in (0, ZIP_DEFLATED) for each in held.values()):
        raise refusal(path, "it is compressed in another way")
    if MANIFEST not in held:
        raise refusal(path, "it has no manifest")
    if held[MANIFEST].file_size > limits.BACKUP_MANIFEST_BYTES:
        raise refusal(path, f"its manifest is over {file_size(limits.BACKUP_MANIFEST_BYTES)}")
    with archive.open(held[MANIFEST]) as member:
        text = member.read(held[MANIFEST].file_size)
    try:
        if (heading := _Heading.model_validate_json(text)).format > FORMAT:
            cause = f"{path} was written by a newer Weirkeep ({one_line(heading.weirkeep, 20)}). Nothing was changed."
            raise ConflictError(cause, "Upgrade Weirkeep.")
        manifest = Manifest.model_validate_json(text)
    except ValidationError:
        raise refusal(path, "its manifest is malformed") from None
    litter = {name for name in held if name not in manifest.members and NOT_CONTENT.search(name)}
    sizes = {name: each.file_size for name, each in held.items() if name != MANIFEST and name not in litter}
    if stray := next((name for name in manifest.members if not has_a_place(name)), None):
        raise refusal(path, f"'{one_line(stray, 80)}' has no place in a project")
    if sizes != {name: each.size for name, each in manifest.members.items()}:
        raise refusal(path, "its members are not those that its manifest lists")
    if STATE not in sizes:
        raise refusal(path, "it has no state")
    return manifest


def has_a_place(name: str) -> bool:
    """Nothing hidden has, since it could be a hook of git's or a file of the state's."""
    first, *rest = name.split("/")
    if not (rest and is_safe_path(name)) or any(part.startswith(".") for part in rest):
        return name in (STATE, HISTORY, KEY)
    is_an_owners = rest[1:] == [WORKSPACE] or (len(rest) > 2 and rest[1] in SHELVES)
    return first == PROJECT or (first == STORAGE and is_an_owners) or bool(_PRINTED.fullmatch(name))


def _pour(source: IO[bytes], target: IO[bytes] | None) -> Member:
    digest, size = hashlib.sha256(), 0
    while chunk := source.read(_CHUNK):
        digest.update(chunk)
        size += len(chunk)
        if target:
            target.write(chunk)
    return Member(size=size, sha256=digest.hexdigest())
