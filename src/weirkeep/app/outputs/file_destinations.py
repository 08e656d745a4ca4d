"""The destinations that are files: where each lies, what it is called, and in which format."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from weirkeep.agents.outputs.blocks import Content, Heading, page_of
from weirkeep.agents.outputs.destinations import Append, Document, Export, Folder
from weirkeep.agents.outputs.formats import APPENDABLE, ENDINGS, format_of, fragment, page, rendered
from weirkeep.agents.outputs.names import file_name, library_folder
from weirkeep.app.actions.context import StepContext
from weirkeep.app.outputs.filing import Filing
from weirkeep.app.outputs.shelves import OutputFile, Place, Row, digest_of, location, path_in_project
from weirkeep.core.errors import ForbiddenError, InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.owners import PROJECT
from weirkeep.core.wording import listed, one_line
from weirkeep.store.tables.outputs import output_files


def format_for(to: Document | Folder | Export, default: str | None) -> str:
    named = format_of(to.filename_template or "")
    choices = (to.format, "markdown" if named == "text" else named, default)
    return next((each for each in choices if each in ENDINGS), None) or (
        "csv" if isinstance(to, Export) else "markdown"
    )


def write_file(
    step: StepContext, key: str, to: Document | Folder | Export, content: Content, form: str, *, distinct: bool
) -> OutputFile:
    place, folder = _folder(step, to)
    today = step.project.clock().astimezone(step.timezone).date()
    name = file_name(to.filename_template or f"{content.title[:100]} {today}", form)
    same_as = digest_of(f"{folder} {form} {_fingerprint(content)}") if distinct else None
    return Filing(step, key, place, str(folder / name), content.title).put(
        lambda: rendered(content, form, step.note, charts=to.include_charts), overwrite=to.overwrite, same_as=same_as
    )


def append_entry(
    step: StepContext, key: str, to: Append, content: Content, default: str | None, *, distinct: bool
) -> OutputFile:
    place, path = _document(step, to, default)
    if (form := format_of(path) or "") not in APPENDABLE:
        raise InvalidInputError(f"{path} cannot be appended to.", "Name a Markdown, Org or HTML document.")
    now = step.project.clock().astimezone(step.timezone)
    moment = f"[{now:%Y-%m-%d %a %H:%M}]" if form == "org" else f"({now:%Y-%m-%d %H:%M %Z})"
    headed = content._replace(title=f"{content.title} {moment}" if to.timestamp else content.title)
    entry, title = fragment(page_of(headed, to.heading_level, is_entry=True), form), PurePosixPath(path).stem
    token = digest_of(_fingerprint(content) if distinct else key)
    return Filing(step, key, place, path, title).append(entry, page(title, [Heading(title, 1)], form), token)


def _fingerprint(content: Content) -> str:
    return json.dumps([content.data, content.sections], sort_keys=True, default=str)


def _folder(step: StepContext, to: Document | Folder | Export) -> tuple[Place, PurePosixPath]:
    if isinstance(to, Export):
        return Place.DOWNLOADS, PurePosixPath()
    if isinstance(to, Folder) and step.owner == PROJECT:
        place, folder = Place.PROJECT, path_in_project(step.project, to.folder_id)
    else:
        place, folder = Place.DOCUMENTS, library_folder(to.folder_id)
    if (
        not to.create_if_missing
        and folder.parts
        and not location(step.project, step.owner, place, str(folder)).is_dir()
    ):
        raise NotFoundError(f"There is no folder {folder}.", "Set create_if_missing: true.")
    return place, folder


def _document(step: StepContext, to: Append, default: str | None) -> tuple[Place, str]:
    """Only the owner's own are looked at."""
    given, shown = to.document_id.strip(), one_line(to.document_id, 80)
    own = output_files.select().filter_by(owner=step.owner).where(output_files.c.place != Place.DOWNLOADS)
    with step.project.store.read() as transaction:
        rows = transaction.execute(own).all()
    form = next(each for each in (format_of(given), to.format, default, "markdown") if each in APPENDABLE)
    *folders, name = re.split(r"[/\\]", given)
    found = _called(rows, given)
    if not found and name:
        new = str(library_folder("/".join(folders)) / file_name(name, form))
        found = [row for row in rows if row.path == new]
    if len(found) > 1:
        found = [row for row in found if format_of(row.path) == form] or found
    if len(found) > 1:
        choices = listed([f"{row.path} (doc_{row.id})" for row in found])
        raise InvalidInputError(f"'{shown}' could be {choices}.", "Give the document's id.")
    if found:
        return Place(found[0].place), found[0].path
    if step.owner == PROJECT and _is_a_persons_file(step, given):
        fix = f"`weirkeep documents add --in-place {shown}` lets them append to it."
        raise ForbiddenError(f"{shown} is a file of yours, and playbooks change none unasked.", fix)
    if not to.create_if_missing or not name or re.fullmatch(r"doc_\d+", given):
        fix = did_you_mean(given, [row.path for row in rows], "`weirkeep documents list` shows those that there are.")
        raise NotFoundError(f"There is no document '{shown}'.", fix)
    return Place.DOCUMENTS, new


def _called(rows: Sequence[Row], given: str) -> list[Row]:
    """By id or path, else by path without the ending, else by name in any folder."""
    paths = [PurePosixPath(row.path) for row in rows]
    spellings = (
        [(f"doc_{row.id}", row.path) for row in rows],
        [(str(path.with_suffix("")),) for path in paths],
        [(path.name, path.stem) for path in paths],
    )
    matches = ([row for row, names in zip(rows, each, strict=True) if given in names] for each in spellings)
    return next(filter(None, matches), [])


def _is_a_persons_file(step: StepContext, given: str) -> bool:
    try:
        return location(step.project, step.owner, Place.PROJECT, given).is_file()
    except (ForbiddenError, OSError):
        return False
