"""A profile's YAML, which is the truth: read with the place of every fault, and changed a key at a time."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from weirkeep.agents.profiles.profile import Profile, WrittenProfile
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.document import Document, Origin, Problem, RefusedDocumentError
from weirkeep.files.shape import Place
from weirkeep.files.yaml_file import parse_document
from weirkeep.files.yaml_syntax import compose


class Placed(Origin):
    """Also knows where in the document it is, so that a form can mark the field."""

    place: Place


def place_of(problem: Problem) -> Place:
    return problem.origin.place if isinstance(problem.origin, Placed) else ()


class Reading(NamedTuple):
    # Whatever is well-formed, so that one typo does not hide the rest.
    profile: Profile
    document: Document
    problems: tuple[Problem, ...]


@lru_cache(maxsize=2048)
def read_profile(text: str, source: str, handle: str | None = None) -> Reading:
    """`handle` stands in for one that it does not give."""
    try:
        if len(text) > limits.YAML_BYTES:
            return unreadable(source, f"It is longer than {limits.YAML_BYTES:,} characters.", "Shorten it.", handle)
        document = parse_document(text, source, WrittenProfile)
    except RefusedDocumentError as error:
        return Reading(_sound({}, handle), Document({}, {(): Origin(source)}), tuple(error.problems))
    if document.data == {}:
        return unreadable(source, "It is empty.", "Give it a handle and a playbook.", handle)
    document.origins = {place: _placed(origin, place) for place, origin in document.origins.items()}
    if handle and isinstance(document.data, dict):
        document.data.setdefault("handle", handle)
    try:
        return Reading(document.validate(Profile), document, ())
    except RefusedDocumentError as error:
        return Reading(_sound(document.data, handle), document, tuple(error.problems))


def unreadable(source: str, cause: str, fix: str, handle: str | None) -> Reading:
    return Reading(_sound({}, handle), Document({}, {(): Origin(source)}), (Problem(Origin(source), cause, fix),))


def part_of(document: Document, place: Place, data: Any) -> Document:
    inside = {at[len(place) :]: origin for at, origin in document.origins.items() if at[: len(place)] == place}
    return Document(data, {(): document.origin_of(place), **inside})


def text_of(data: Mapping[str, Any]) -> str:
    try:
        return yaml.safe_dump(dict(data), sort_keys=False, allow_unicode=True, width=120)
    except RecursionError:
        raise InvalidInputError("The profile is nested too deeply.", "Flatten it.") from None


def with_keys(text: str, changes: Mapping[str, Any]) -> str:
    """Sets keys of the top level, or with None removes them. The others stay as they are, with their comments."""
    for key, value in changes.items():
        root = compose(text, "The agent")
        if not isinstance(root, yaml.MappingNode) or root.flow_style or root.start_mark.column:
            data = parse_document(text, "The agent", WrittenProfile).data
            merged = {**(data if isinstance(data, dict) else {}), **changes}
            return text_of({name: each for name, each in merged.items() if each is not None})
        lines = text.splitlines(keepends=True) if text.endswith("\n") else f"{text}\n".splitlines(keepends=True)
        starts = {name.value: name.start_mark.line for name, _ in root.value if isinstance(name, yaml.ScalarNode)}
        last = next((at for at, line in enumerate(lines) if line.rstrip() == "..."), len(lines))
        start = starts.get(key, last)
        end = min((line for line in starts.values() if line > start), default=last)
        while end > start + 1 and (lines[end - 1].startswith("#") or not lines[end - 1].strip()):
            end -= 1
        text = "".join([*lines[:start], "" if value is None else text_of({key: value}), *lines[end:]])
    return text


def _placed(origin: Origin, place: Place) -> Placed:
    found = Placed(*origin)
    found.place = place
    return found


def _sound(data: Any, handle: str | None) -> Profile:
    sound: dict[str, Any] = {"handle": "draft"}
    for key, value in [("handle", handle), *(data.items() if isinstance(data, dict) else ())]:
        if key == "data_sources" and isinstance(value, list):
            # Still bound, so that each step that calls it is not blamed too.
            value = [each if _fits(key, [each]) else _bare(each) for each in value]
        if _fits(key, value):
            sound[key] = value
    return Profile.model_validate(sound)


def _bare(source: Any) -> Any:
    return source.get("connector_id") if isinstance(source, dict) else source


def _fits(key: str, value: Any) -> bool:
    with suppress(ValidationError):
        return bool(Profile.model_validate({"handle": "draft", key: value}))
    return False
