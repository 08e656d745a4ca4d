"""Bytes to be read as a stream, wherever they come from."""

import io
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean

CHUNK_BYTES = 1 << 18
FETCH_AGAIN = "Export or download it again."


@dataclass(frozen=True)
class Source:
    """`encoding` is a person's word, and is believed. `charset` is what a server claims, and is checked."""

    name: str
    file: IO[bytes]
    encoding: str | None = None
    charset: str | None = None


class NoMatchError(InvalidInputError):
    """The file is sound, but its records are not where they were said to be."""


class NoRecordsError(NoMatchError):
    """The file is sound but holds no record, which for some sources is no fault."""


@contextmanager
def open_file(path: Path, name: str | None = None) -> Iterator[IO[bytes]]:
    """`name` stands for the path in errors."""
    name = name or str(path)
    try:
        if stat.S_ISDIR(path.stat().st_mode):
            raise InvalidInputError(f"{name} is a folder, not a file.", "Give the path of a file.")
        with path.open("rb") as file:
            yield file
    except (FileNotFoundError, NotADirectoryError):
        raise NotFoundError(f"{name} does not exist.", _similar_file(path)) from None
    except OSError as error:
        raise InvalidInputError(
            f"{name} cannot be read: {error.strerror}.", "Check its path and permissions."
        ) from None


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._held, self._position = chunks, bytearray(), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        while len(self._held) < len(buffer) and (chunk := next(self._chunks, None)) is not None:
            self._held += chunk
        size = min(len(buffer), len(self._held))
        buffer[:size] = self._held[:size]
        del self._held[:size]
        self._position += size
        return size


def reader_of(chunks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Chunks(chunks), 1 << 16)


def too_long(where: str, what: str, fix: str) -> InvalidInputError:
    return InvalidInputError(f"{where}: {what} is longer than {limits.RECORD_CHARACTERS:,} characters.", fix)


def _similar_file(path: Path) -> str:
    try:
        names = [sibling.name for sibling in path.parent.iterdir() if sibling.name != path.name]
    except OSError:
        names = []
    return did_you_mean(path.name, names, "Check the path.")
