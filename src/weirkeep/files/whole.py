"""Writes a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from weirkeep.core.errors import InvalidInputError


@contextmanager
def writing_whole(path: Path, tag: str = "") -> Iterator[IO[bytes]]:
    """What is written takes the place of `path` once the block ends without an error.

    With a `tag` of letters and digits, what a killed writer with that tag left behind is removed.
    """
    partial = path.with_name(f".{tag}{os.urandom(8).hex()}.partial")
    try:
        for left in path.parent.glob(f".{tag}*.partial") if tag else ():
            left.unlink(missing_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        fix = "Check that its folder exists, is writable and has room."
        raise InvalidInputError(f"Could not write {path}: {error.strerror}.", fix) from None
