"""From files to entries as they are written. An entry of the wrong shape is set aside, and its neighbours are kept."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from weirkeep.core import limits
from weirkeep.core.errors import WeirkeepError
from weirkeep.files.document import Document, Origin, Problem, RefusedDocumentError
from weirkeep.files.folders import file_stamp
from weirkeep.files.shape import Place
from weirkeep.files.text import read_text
from weirkeep.files.yaml_file import parse_document
from weirkeep.semantic.entries.base import Entry
from weirkeep.semantic.entries.file import EntryFile
from weirkeep.semantic.entries.measures import MeasureEntry
from weirkeep.semantic.entries.rules import RuleEntry
from weirkeep.semantic.entries.tables import TableEntry
from weirkeep.semantic.folder import entry_files

SECTIONS: dict[str, type[Entry]] = {"tables": TableEntry, "measures": MeasureEntry, "rules": RuleEntry}
_NAME = re.compile(r"""\bname\s*:\s*["']?([\w.-]+)""")


@dataclass(frozen=True)
class Written:
    """One item of a section. It has no `entry` if its shape is wrong."""

    section: str
    connection: str | None
    data: Mapping[str, Any]
    entry: Entry | None
    place: Place
    origins: Mapping[Place, Origin]

    @property
    def name(self) -> str | None:
        return self.text("name")

    def text(self, key: str) -> str | None:
        return value if isinstance(value := self.data.get(key), str) else None

    def origin(self, *steps: str | int) -> Origin:
        """Of the nearest thing that is written."""
        place = (*self.place, *steps)
        return next(self.origins[place[:end]] for end in range(len(place), -1, -1) if place[:end] in self.origins)


@dataclass(frozen=True)
class Unread:
    """A file, or part of one, in which entries may be hiding. `text` is None if not even that could be read."""

    origin: Origin
    text: str | None
    connection: str | None = None

    @property
    def names(self) -> set[str]:
        return set(_NAME.findall(self.text or ""))


@dataclass
class Reading:
    written: list[Written] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_folder(folder: Path) -> list[Reading]:
    try:
        paths = entry_files(folder)
    except WeirkeepError as error:
        return [_unreadable(folder, folder.name, error, None)]
    return [_read_file(path, path.relative_to(folder.parent).as_posix(), file_stamp(path)) for path in paths]


@lru_cache(maxsize=2048)
def _read_file(path: Path, shown: str, _stamp: str) -> Reading:
    text = None
    try:
        text = read_text(path, most_bytes=limits.YAML_BYTES)
        document = parse_document(text, shown, EntryFile)
    except WeirkeepError as error:
        return _unreadable(path, shown, error, text)
    return _entries_of(document, text) if document.data or document.problems else Reading()


def _unreadable(path: Path, shown: str, error: WeirkeepError, text: str | None) -> Reading:
    # Viewers see these, and are not told where the project is on the server.
    root = str(path).removesuffix(str(Path(shown)))
    cause, fix = (each.replace(root, "") for each in (error.cause, error.fix))
    plain = Problem(Origin(shown), re.sub(rf"{re.escape(shown)}(?![/\\])", "it", cause), fix)
    problems = error.problems if isinstance(error, RefusedDocumentError) else [plain]
    connection = re.search(r"""^connection *: *["']?([\w-]+)["']? *$""", text or "", re.MULTILINE)
    return Reading([], [Unread(problems[0].origin, text, connection[1] if connection else None)], problems)


def _entries_of(document: Document, text: str) -> Reading:
    _forgive_empty_descriptions(document.data)
    try:
        file, faults = EntryFile.model_validate(document.data), []
    except ValidationError as error:
        file, faults = None, document.explained(error, EntryFile)
    lines = text.split("\n")
    faults += _placed_problems(document)
    faults = [(place, _with_advice_on_commas(place, problem, lines)) for place, problem in faults]
    data = document.data if isinstance(document.data, dict) else {}
    connection = data["connection"] if isinstance(data.get("connection"), str) else None
    # A second `connection` leaves in doubt which is meant.
    connection = None if any(place == ("connection",) for place, _ in faults) else connection
    faulty = {place[:2] for place, _ in faults}
    reading = Reading(problems=[problem for _, problem in faults])
    for section, index, item in _items(data):
        entry = None
        if connection and (section, index) not in faulty:
            entry = getattr(file, section)[index] if file else SECTIONS[section].model_validate(item)
        fields = item if isinstance(item, dict) else {}
        reading.written.append(Written(section, connection, fields, entry, (section, index), document.origins))
        if section != "rules" and not entry and "rules" in fields:
            reading.unread.append(Unread(document.origins[section, index, "rules"], f"rules: {item}", connection))
    blocks: dict[str, Origin] = {}
    for place, problem in faults:
        if len(place) < 2 and place != ("connection",):
            blocks.setdefault((place and _block_at(lines, problem.origin.line)) or text, problem.origin)
    reading.unread += [Unread(origin, block, connection) for block, origin in blocks.items()]
    return reading


def _with_advice_on_commas(place: Place, problem: Problem, lines: list[str]) -> Problem:
    """Within braces a comma ends a value, so the rest of `coalesce(tip, 0)` is read as a key."""
    line = "".join(lines[problem.origin.line - 1 : problem.origin.line])
    if place[2:] and re.search(rf",\s*{re.escape(str(place[-1]))}\s*[,}}]", line):
        return problem._replace(fix="Between { and }, a comma ends a value. Put the whole value in double quotes.")
    return problem


def _placed_problems(document: Document) -> Iterator[tuple[Place, Problem]]:
    """A fault of the YAML itself has only a line. It lies with the key that it repeats, or the entries on that line."""
    starting = defaultdict(list)
    for place, origin in document.origins.items() if document.problems else ():
        if len(place) <= 2:
            starting[origin].append(place)
    starts = sorted(starting)
    for problem in dict.fromkeys(document.problems):
        keys: list[Place] = [(key,) for key in EntryFile.model_fields if problem.cause.startswith(f"'{key}' ")]
        places = keys or starting[starts[bisect_right(starts, problem.origin) - 1]]
        yield from ((place, problem) for place in [each for each in places if len(each) == 2] or places)


def _items(data: Mapping[str, Any]) -> Iterator[tuple[str, int, Any]]:
    for section in SECTIONS:
        if isinstance(data.get(section), list):
            yield from ((section, index, item) for index, item in enumerate(data[section]))


def _block_at(lines: list[str], line: int) -> str | None:
    """What stands under a key of the top level."""
    if not re.match(r"\w", lines[start := max(line - 1, 0)]):
        return None
    ends = (at for at in range(start + 1, len(lines)) if re.match(r"\w", lines[at]))
    return "\n".join(lines[start : next(ends, None)])


def _forgive_empty_descriptions(data: Any) -> None:
    if isinstance(data, dict) and "name" in data and data.get("description", "") is None:
        del data["description"]
    for child in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        _forgive_empty_descriptions(child)
