"""Compressed files and zip archives, recognised by their content and unpacked as they are read."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatch
from typing import IO, Any

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError, WeirkeepError
from weirkeep.core.wording import file_size, listed, one_line
from weirkeep.files.source import CHUNK_BYTES, FETCH_AGAIN, Source, reader_of

# The entries of a zip that are folders, are hidden, or are macOS's own.
NOT_CONTENT = re.compile(r"(^|/)(\.[^/]|__MACOSX)|/$")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, ValueError)
_OPENERS: tuple[tuple[bytes, Callable[[IO[bytes]], Any]], ...] = (
    (rb"\x1f\x8b", gzip.open),
    (rb"BZh\d(1AY|\x17rE)", bz2.open),
    (rb"\xfd7zXZ", lzma.open),
)


def unpacked(source: Source, members: str) -> Iterator[Source]:
    """The source itself, what it decompresses to, or each file in it that matches `members`."""
    start = peek(source)
    if opener := next((opener for signature, opener in _OPENERS if re.match(signature, start)), None):
        with opener(source.file) as file:
            yield replace(source, file=reader_of(_unpacking(file, source.name, source.file.tell)))
    elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with seekable(source) as source:
            yield from _members(source, members)
    else:
        yield source


def peek(source: Source, size: int = 8) -> bytes:
    if isinstance(source.file, io.BufferedReader) and not source.file.seekable():
        return source.file.peek(size)[:size]
    source.file.seek(0)
    start = source.file.read(size)
    source.file.seek(0)
    return start


def open_zip(source: Source) -> zipfile.ZipFile:
    """`zipfile` reads no more of a member than the size that it declares, so the declared sizes are what is checked."""
    size = source.file.seek(0, io.SEEK_END)
    with _reading(source.name):
        archive = zipfile.ZipFile(source.file)
        # By any other method it unpacks a whole block at once, whatever size is declared.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
            raise NotImplementedError
    refuse_bomb(source.name, sum(member.file_size for member in archive.infolist()), size)
    return archive


def _members(source: Source, pattern: str) -> Iterator[Source]:
    with open_zip(source) as archive:
        names = sorted({name for name in archive.namelist() if not NOT_CONTENT.search(name)})
        if "[Content_Types].xml" in names:
            peek(source)
            yield source
            return
        chosen = [name for name in names if any(fnmatch(name.lower(), each) for each in pattern.lower().split("|"))]
        if not chosen:
            raise NotFoundError(
                f"No file in {source.name} matches '{pattern}'.",
                f"It holds {one_line(listed(names)) or 'nothing'}; set 'members' in the extraction.",
            )
        for member in chosen:
            name = f"{one_line(member)} in {source.name}"
            with _reading(name):
                file = archive.open(member)
            with file:
                yield replace(source, name=name, file=reader_of(_unpacking(file, name, file.tell)))


def refuse_bomb(name: str, size: int, packed: int, instead: str = "unpack it and give the file inside") -> None:
    if size > max(limits.UNPACKED_ALLOWANCE_BYTES, packed * limits.UNPACKED_RATIO):
        most = f"{limits.UNPACKED_RATIO} times its size and {file_size(limits.UNPACKED_ALLOWANCE_BYTES)}"
        cause = f"{name} unpacks to more than {most}, as a decompression bomb does."
        raise InvalidInputError(cause, f"If you trust it, {instead}.")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise InvalidInputError(f"{name} is cut short.", FETCH_AGAIN) from None
    except NotImplementedError:
        raise InvalidInputError(f"{name} is compressed by a method that is not read.", "Unpack it first.") from None
    except RuntimeError:
        raise InvalidInputError(f"{name} is protected by a password.", "Unpack it first.") from None
    except _DAMAGE:
        raise InvalidInputError(f"{name} is cut short or damaged.", FETCH_AGAIN) from None


def _unpacking(file: IO[bytes], name: str, packed_so_far: Callable[[], int]) -> Iterator[bytes]:
    size = 0
    while True:
        with _reading(name):
            chunk = file.read(CHUNK_BYTES)
        if not chunk:
            return
        size += len(chunk)
        refuse_bomb(name, size, packed_so_far())
        yield chunk


@contextmanager
def seekable(source: Source) -> Iterator[Source]:
    """For formats whose index is at the end. What is being downloaded or unpacked is copied to a temporary file."""
    if source.file.seekable():
        yield source
        return
    try:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(source.file, copy)
            yield replace(source, file=copy)
    except OSError as error:
        raise WeirkeepError(
            f"{source.name} cannot be kept in a temporary file: {error.strerror}.", "Free some space, or set TMPDIR."
        ) from None
