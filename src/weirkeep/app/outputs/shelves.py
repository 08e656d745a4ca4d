"""The record of each file that an owner has: a document, a download, or a file in one of the project's folders."""

import hashlib
import os
from contextlib import AbstractContextManager
from datetime import datetime
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel

from weirkeep.agents.outputs.formats import format_of
from weirkeep.app.outputs.places import home_of
from weirkeep.app.project import Project
from weirkeep.core.errors import ForbiddenError, NotFoundError, UnavailableError
from weirkeep.core.wording import one_line
from weirkeep.files.folders import shown_path
from weirkeep.store.leases import Lease, hold_lease

Row = sa.Row[Any]
# Starts the stamp of a file that holds more than one write left in it, and so is never overwritten in the project.
KEPT = "kept "
_WAIT_SECONDS = 300


class Place(StrEnum):
    DOCUMENTS = "documents"
    DOWNLOADS = "downloads"
    # Only the project's own playbooks write here.
    PROJECT = "project"


class OutputFile(BaseModel):
    id: str
    kind: Literal["document", "download"]
    owner: str
    name: str
    folder: str
    # Whether `folder` is one of the project's, and not of the library.
    in_project: bool
    title: str
    format: str
    size: int
    updated_at: datetime
    # In the console.
    page_path: str
    download_path: str

    @classmethod
    def of(cls, row: Any) -> Self:
        path, own = PurePosixPath(row.path), f"doc_{row.id}"
        return cls(
            id=own,
            kind="download" if row.place == Place.DOWNLOADS else "document",
            owner=row.owner,
            name=path.name,
            folder=str(path.parent) if path.parent.parts else "",
            in_project=row.place == Place.PROJECT,
            title=row.title,
            format=format_of(path.name) or "text",
            size=row.size,
            updated_at=row.updated_at,
            page_path=f"/documents/{own}",
            download_path=f"/documents/{own}/download",
        )

    @property
    def path(self) -> str:
        return str(PurePosixPath(self.folder, self.name))


def digest_of(content: bytes | str) -> str:
    return hashlib.sha256(content if isinstance(content, bytes) else content.encode(errors="replace")).hexdigest()[:32]


def location(project: Project, owner: str, place: str, path: str) -> Path:
    """Looked at afresh each time, since a link may have come into one of the project's folders."""
    if place != Place.PROJECT:
        return home_of(project, owner) / place / path
    found = Path(os.path.realpath(project.root / path.replace("\0", "")))
    root, *shared = (Path(os.path.realpath(project.root / f)) for f in (".", *project.settings.network.shared_folders))
    home = next((each for each in (root, *shared) if found.is_relative_to(each)), None)
    if home is None or any(part.startswith(".") for part in found.relative_to(home).parts):
        fix = "Name one inside the project or network.shared_folders that is not hidden."
        raise ForbiddenError(f"'{one_line(path, 80)}' is outside the project's folders.", fix)
    return found


def path_in_project(project: Project, path: str) -> PurePosixPath:
    return PurePosixPath(shown_path(project.root.resolve(), location(project, "", Place.PROJECT, path)))


def read_bytes(path: Path, most: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except FileNotFoundError:
        raise NotFoundError(f"{path.name} has been moved or deleted.", "Put it back, or remove its entry.") from None
    except OSError as error:
        raise UnavailableError(f"{path.name} cannot be read: {error.strerror}.", "Check its permissions.") from None


def files_lease(project: Project, owner: str) -> AbstractContextManager[Lease]:
    """Whatever changes an owner's files holds this."""
    return hold_lease(project.store, project.clock, f"the files of {owner}", _WAIT_SECONDS)
