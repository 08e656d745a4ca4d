"""Polls a folder for `detect_new_files` and `detect_folder_changes`."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from weirkeep.agents.detectors.folders import Change, Folder, Known, Stamp, compare, endings
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.detecting import FolderWatch, FoundFile
from weirkeep.app.actions.reaching import readable_path
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.wording import listed, one_line
from weirkeep.files.folders import shown_path


def poll_folder(step: StepContext, asked: FolderWatch, wanted: Callable[[Change], bool]) -> tuple[list[FoundFile], str]:
    found = compare(_folder(step, asked), _known(step, asked), asked.settle_seconds, step.checkpoint)
    if found.held:
        held = [f"{one_line(name)} ({reason})" for name, reason in found.held.items()]
        step.note(f"Left for a later poll: {listed(held)}.")
    files = {name: [*stamp, digest] for name, (stamp, digest) in sorted(found.known.items())}
    step.next_watermark = {"folder": (home := _home(step, asked)), "files": files}
    content = json.dumps([(name, each[-1]) for name, each in files.items()])
    described = [_described(home, change) for change in found.changes if wanted(change)]
    return described, hash_of_text(content, 16)


def peek_at_folder(step: StepContext, asked: FolderWatch, *, deletions_count: bool) -> bool | None:
    folder, known = _folder(step, asked), _known(step, asked)
    listing, expected = folder.listing(), {name: stamp for name, (stamp, _) in known.items() if folder.covers(name)}
    if listing.keys() - expected.keys() or (deletions_count and expected.keys() - listing.keys()):
        return True
    # Only its content tells whether a touched file was edited, and only a poll forgets a file that has left.
    return False if listing == expected else None


def _folder(step: StepContext, asked: FolderWatch) -> Folder:
    def may_read(path: Path) -> bool:
        try:
            return bool(readable_path(step, str(path)))
        except ForbiddenError:
            return False

    return Folder(readable_path(step, asked.folder_id), endings(asked.file_types), asked.recursive, may_read)


def _home(step: StepContext, asked: FolderWatch) -> str:
    return shown_path(step.project.root.resolve(), readable_path(step, asked.folder_id))


def _known(step: StepContext, asked: FolderWatch) -> Known:
    stored = step.watermark
    if not isinstance(stored, dict) or stored.get("folder") != _home(step, asked):
        return {}
    return {name: (Stamp(*stamp), digest) for name, (*stamp, digest) in stored["files"].items()}


def _described(home: str, change: Change) -> FoundFile:
    path = PurePosixPath(home, change.name)
    return FoundFile(
        file_id=str(path),
        name=path.name,
        file_type=path.suffix.lower().lstrip("."),
        size=change.stamp.size,
        modified_at=datetime.fromtimestamp(change.stamp.modified_ns // 10**9, UTC).isoformat(),
        change=change.kind,
    )
