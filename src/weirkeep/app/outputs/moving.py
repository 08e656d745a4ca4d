"""Moves files into folders by rule. It never overwrites, and a second attempt carries on where the first stopped."""

import filecmp
import os
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from weirkeep.agents.outputs.names import free_name
from weirkeep.agents.values import Record, records_in
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.reaching import readable_path
from weirkeep.app.actions.saving import Moves, MovesAsked
from weirkeep.app.outputs.shelves import digest_of
from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError, did_you_mean
from weirkeep.core.wording import counted, listed, one_line
from weirkeep.files.folders import shown_path
from weirkeep.files.whole import writing_whole
from weirkeep.store.statements import upsert
from weirkeep.store.tables.outputs import file_moves

_DETECTORS = ("detect_new_files", "detect_folder_changes")


class _LeftError(Exception):
    """Why a file stays where it is."""


def move_files(step: StepContext, asked: MovesAsked) -> Moves:
    folders = {value.strip().casefold(): readable_path(step, folder) for value, folder in asked.routing_rules.items()}
    otherwise = readable_path(step, asked.default_folder) if asked.default_folder else None
    allowed = [readable_path(step, folder) for folder in asked.from_folders]
    field, detected = _routing_field(asked, folders), _detected(step)
    with step.project.store.read() as transaction:
        earlier = {row.source: row for row in transaction.execute(file_moves.select().filter_by(key=step.key))}
    plan: dict[str, tuple[Path, Path, str]] = {}
    left, claimed = [], {Path(row.target) for row in earlier.values()}
    for record in asked.files:
        if (file_id := str(record.get("file_id"))) in plan:
            continue
        try:
            source = _source(step, file_id, file_id in detected, allowed)
            if (row := earlier.get(_storable(file_id))) and not _was_taken(source, Path(row.target), row.stamp):
                plan[file_id] = source, Path(row.target), row.stamp
                continue
            folder = folders.get(str(record.get(field)).strip().casefold(), otherwise)
            plan[file_id] = source, (target := _target(source, folder, claimed)), _content_stamp(source)
            claimed.add(target)
        except _LeftError as reason:
            left.append({"file_id": file_id, "reason": str(reason)})
    if not step.dry_run:
        _carry_out(step, plan)
    moved = [{"file_id": _shown(step, target), "moved_from": old} for old, (_, target, _) in plan.items()]
    step.note(f"{'Would move' if step.dry_run else 'Moved'} {counted(len(moved), 'file')}.")
    if left:
        step.note(f"Left {listed([one_line(each['file_id'], 80) + ' (' + each['reason'] + ')' for each in left])}.")
    return Moves(files=moved, count=len(moved), skipped=left)


def _routing_field(asked: MovesAsked, folders: Mapping[str, Path]) -> str:
    names = {name for record in asked.files for name in record}
    for needed in filter(None, ("file_id", asked.route_by)):
        if asked.files and needed not in names:
            raise InvalidInputError(f"No record has the field '{needed}'.", did_you_mean(needed, names))
    if asked.route_by or "classification" in names:
        return asked.route_by or "classification"
    hits = Counter(name for each in asked.files for name in each if str(each[name]).strip().casefold() in folders)
    return max(hits, key=hits.__getitem__, default="")


def _detected(step: StepContext) -> set[str]:
    found: Sequence[Record] = [
        record for each in step.earlier() if each.action in _DETECTORS for record in records_in(each.output) or ()
    ]
    return {record["file_id"] for record in found if "file_id" in record}


def _source(step: StepContext, file_id: str, is_detected: bool, allowed: Sequence[Path]) -> Path:
    """The entry itself, and not what it may link to."""
    try:
        source = readable_path(step, str(Path(file_id).parent)) / Path(file_id).name
        if not is_detected and not any(map(readable_path(step, file_id).is_relative_to, allowed)):
            raise _LeftError("no detector gave it, and it is in none of from_folders")
        if os.path.islink(source):  # noqa: PTH114
            raise _LeftError("it is a link")
    except (ForbiddenError, ValueError):
        raise _LeftError("it is out of reach") from None
    return source


def _target(source: Path, folder: Path | None, claimed: set[Path]) -> Path:
    if not _content_stamp(source):
        raise _LeftError("it is not there")
    if folder is None or folder == source.parent:
        raise _LeftError("no rule fits it" if folder is None else "it is there already")
    return folder / free_name(source.name, lambda name: folder / name in claimed or os.path.lexists(folder / name))


def _content_stamp(path: Path) -> str:
    """Empty for what is no file. Without the time of the last change, which a new link moves."""
    try:
        status = path.stat()
        return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}" if path.is_file() else ""
    except (OSError, ValueError):
        return ""


def _was_taken(source: Path, target: Path, stamp: str) -> bool:
    """Whether an earlier plan no longer holds: another file has its target, or its file changed before it moved."""
    if _content_stamp(source) != stamp:
        return not os.path.lexists(target)
    return os.path.lexists(target) and not (target.is_file() and filecmp.cmp(source, target, shallow=False))


def _carry_out(step: StepContext, plan: Mapping[str, tuple[Path, Path, str]]) -> None:
    step.checkpoint()
    rows = [{"source": _storable(name), "target": str(to), "stamp": stamp} for name, (_, to, stamp) in plan.items()]
    with step.project.store.write() as transaction:
        upsert(transaction, file_moves, [{"key": step.key, "execution": step.execution_id, **row} for row in rows])
    for name, (source, target, stamp) in plan.items():
        step.checkpoint()
        try:
            if _content_stamp(source) == stamp:
                _move(source, target, digest_of(step.key))
        except OSError as error:
            cause = f"Could not move {one_line(name, 80)} to {target.parent}: {error.strerror}."
            raise InvalidInputError(cause, "Check both folders, and retry the step.") from None


def _move(source: Path, target: Path, tag: str) -> None:
    """A new link fails if the name is taken, where a rename would overwrite."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except FileExistsError:
        if not filecmp.cmp(source, target, shallow=False):
            raise ConflictError(f"{target} has just been made by someone else.", "Retry the step.") from None
    except OSError:
        # Another file system, or one without links.
        with source.open("rb") as original, writing_whole(target, tag) as copy:
            shutil.copyfileobj(original, copy)
            copy.flush()
            shutil.copystat(source, copy.name)
    source.unlink()


def _storable(file_id: str) -> str:
    return digest_of(ascii(file_id))


def _shown(step: StepContext, path: Path) -> str:
    return shown_path(step.project.root.resolve(), path)
