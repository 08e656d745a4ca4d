"""Changes in a folder, found by comparing it with a list of what it held, since files' dates prove nothing."""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.folders import files_under, names_in

_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".filepart", ".tmp", ".swp", "~")
_SAME_TYPES = ({"jpg", "jpeg"}, {"tif", "tiff"}, {"htm", "html"}, {"yml", "yaml"})
_PAUSE_SECONDS = 0.25


class Stamp(NamedTuple):
    size: int
    modified_ns: int
    inode: int
    # Unlike the time of modification, no copy can set this back.
    changed_ns: int


# Each file's stamp and the digest of its content, by its name within the folder.
Known = dict[str, tuple[Stamp, str]]


class Change(NamedTuple):
    kind: Literal["added", "edited", "deleted"]
    name: str
    stamp: Stamp
    was_renamed: bool = False


class Comparison(NamedTuple):
    changes: list[Change]
    known: Known
    # Left for a later poll, each with the reason.
    held: dict[str, str]


@dataclass(frozen=True)
class Folder:
    path: Path
    types: tuple[str, ...] = ()
    recursive: bool = False
    # Asked of each link, which may lead anywhere.
    may_read: Callable[[Path], bool] = lambda _: True

    def covers(self, name: str) -> bool:
        lower = name.lower()
        if ("/" in name and not self.recursive) or lower.rpartition("/")[2].startswith((".", "~$")):
            return False
        if not self.types:
            return not lower.endswith(_UNFINISHED)
        return lower.endswith(self.types)

    def listing(self) -> dict[str, Stamp]:
        found = {}
        for name in filter(self.covers, self._names()):
            path = self.path / name
            if (not path.is_symlink() or self.may_read(path)) and (stamp := _stamp(path)):
                found[name] = stamp
            if len(found) > limits.WATCHED_FILES:
                cause = f"{self.path} holds more than {limits.WATCHED_FILES:,} files."
                raise InvalidInputError(cause, "Watch a smaller folder, or set file_types.")
        return found

    def _names(self) -> Iterator[str]:
        if self.recursive:
            return (path.relative_to(self.path).as_posix() for path in files_under(self.path, ""))
        return iter(names_in(self.path))


def endings(types: list[str]) -> tuple[str, ...]:
    """pdf, .pdf and *.PDF are one type, and so are jpg and jpeg."""
    given = {each.strip().lower().lstrip("*.") for each in types} - {""}
    return tuple(f".{each}" for each in sorted(given.union(*(same for same in _SAME_TYPES if same & given))))


def compare(folder: Folder, before: Known, settle_seconds: float, checkpoint: Callable[[], None]) -> Comparison:
    listing = folder.listing()
    known = {name: each for name, each in before.items() if name in listing}
    gone = {name: each for name, each in before.items() if name not in listing and folder.covers(name)}
    touched = {name: stamp for name, stamp in listing.items() if name not in known or known[name][0] != stamp}
    _wait_for_quiet(touched, settle_seconds, checkpoint)
    being_written = _open_for_writing() if touched else set()
    moved = {(stamp[:3], digest) for stamp, digest in gone.values()}
    changes, held = [Change("deleted", name, stamp) for name, (stamp, _) in gone.items()], {}
    for name, stamp in touched.items():
        checkpoint()
        path = folder.path / name
        if name != name.encode(errors="replace").decode():
            held[name.encode(errors="replace").decode()] = "its name is not UTF-8"
        elif os.path.realpath(path) in being_written:
            held[name] = "it is still being written"
        elif (digest := _digest(path)) is None:
            held[name] = "it cannot be read"
        elif _stamp(path) != stamp:
            held[name] = "it is still being written"
        else:
            if name not in known:
                changes.append(Change("added", name, stamp, (stamp[:3], digest) in moved))
            elif known[name][1] != digest:
                changes.append(Change("edited", name, stamp))
            known[name] = (stamp, digest)
    return Comparison(sorted(changes, key=lambda change: change.name), known, held)


def _wait_for_quiet(touched: Mapping[str, Stamp], seconds: float, checkpoint: Callable[[], None]) -> None:
    # By the real clock, which is the file system's. A file dated in the future waits no longer than any other.
    latest = min(max((stamp.changed_ns for stamp in touched.values()), default=0) / 1e9, time.time())
    while (left := latest + seconds - time.time()) > 0:
        checkpoint()
        time.sleep(min(left, _PAUSE_SECONDS))


def _open_for_writing() -> set[str]:
    """As far as the system tells: on Linux, by this user's programs. It catches a writer that pauses."""
    import psutil

    paths = set[str]()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            paths.update(each.path for each in process.open_files() if getattr(each, "mode", "r") != "r")
    return paths


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        if path.is_symlink():
            return None
        # Not knowing is no proof that it was deleted.
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.", "Check its permissions.") from None
    is_file = stat.S_ISREG(status.st_mode)
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns) if is_file else None


def _digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:24]
    except OSError:
        return None
