"""Gives each record that names a file by `file_id` that file's image or text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from weirkeep.agents.thinking.parts import Image
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.files.source import Source, open_file
from weirkeep.files.text import read_text

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
}
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_TEXTS = (".txt", ".md", ".org", ".rst", ".csv", ".tsv", ".json", ".jsonl", ".xml", ".html", ".htm", ".log", ".eml")


@dataclass
class Attacher:
    # Raises for a file that may not be read.
    locate: Callable[[str], Path]
    image_weight: int
    checkpoint: Callable[[], None]
    file_ids: set[str] = field(default_factory=set)
    # Why each could not be read. The model is told as well, so one damaged file does not stop the rest.
    unread: dict[str, str] = field(default_factory=dict)
    has_read: bool = False

    def attached(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.attached(item) for item in value]
        if not isinstance(value, dict):
            return value
        inner = {name: self.attached(each) for name, each in value.items()}
        name = value.get("file_id")
        if not isinstance(name, str) or name in self.file_ids:
            return inner
        self.file_ids.add(name)
        # An id with no ending is some other system's.
        if not PurePosixPath(name).suffix or value.get("change") == "deleted":
            return inner
        self.checkpoint()
        try:
            content = self._content(name)
        except (InvalidInputError, NotFoundError) as error:
            self.unread[name] = error.cause
            return inner | {"file_not_read": error.cause}
        self.has_read = True
        return inner | {"file_content": content}

    def _content(self, name: str) -> Image | str:
        ending = PurePosixPath(name).suffix.lower()
        if ending not in (*_IMAGES, *_TEXTS, ".pdf"):
            raise InvalidInputError(f"{name} is not an image, a PDF document or a text file.")
        path = self.locate(name)
        if path.exists() and not path.is_file():
            raise InvalidInputError(f"{name} is not a file.")
        with open_file(path, name) as file:
            if path.stat().st_size > limits.ATTACHMENT_BYTES:
                raise InvalidInputError(f"{name} is larger than {limits.ATTACHMENT_BYTES // 10**6} MB.")
            start = file.read(16)
            file.seek(0)
            if kind := next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start, re.DOTALL)), None):
                return Image(name, path, kind, self.image_weight)
            if ending == ".pdf":
                from weirkeep.files.pdf import pdf_records

                return "\n\n".join(page["text"] or "" for page in pdf_records(Source(name, file)))
        if ending in _IMAGES:
            raise InvalidInputError(f"{name} is not a PNG, JPEG, GIF or WebP image.")
        return read_text(path, most_bytes=limits.ATTACHMENT_BYTES)
