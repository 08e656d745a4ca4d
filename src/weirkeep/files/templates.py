"""Definitions that ship with Weirkeep, and how one of them, or any file, becomes a project's own."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.files.text import read_text

_ID_LINE = re.compile(r"^id:.*$", re.MULTILINE)


@dataclass(frozen=True)
class Templates:
    """One YAML file each, named by the id of what it defines."""

    folder: Path

    def paths(self) -> list[Path]:
        return sorted(self.folder.glob("*.yaml"))

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.paths())

    def text(self, name: str) -> str:
        if name not in (names := self.names()):
            fix = did_you_mean(name, names, f"The templates are {listed(names, 20)}.")
            raise NotFoundError(f"There is no template named '{name}'.", fix)
        return (self.folder / f"{name}.yaml").read_text(encoding="utf-8")

    def text_or_file(self, source: str) -> str:
        could_be_file = source.lower().endswith((".yaml", ".yml")) or os.path.lexists(source)
        is_file = could_be_file and source not in self.names()
        return read_text(source, most_bytes=limits.YAML_BYTES) if is_file else self.text(source)


def with_id(text: str, name: str | None) -> str:
    """Only an id on a line of its own is replaced, so check the result with `require_id`."""
    if name is None:
        return text
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", name, re.ASCII):
        raise InvalidInputError(f"'{name}' cannot be an id.", "Use up to 64 letters, digits, hyphens and underscores.")
    return _ID_LINE.sub(f'id: "{name}"' if name == "null" else f"id: {name}", text, count=1)


def require_id(found: str, name: str | None, source: str) -> None:
    if name not in (None, found):
        raise InvalidInputError(f"The id in {source} is not on a line of its own.", "Change it in the file.")


def write_new(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InvalidInputError(f"Could not write {path}: {error.strerror}.", "Check the folder.") from None
