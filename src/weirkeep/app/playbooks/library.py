"""A project's playbooks, checked against its connectors as they are at this moment. Each fails alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from weirkeep import agents
from weirkeep.agents.playbooks.checking import check_playbook
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.agents.playbooks.written import Playbook
from weirkeep.app.connectors.library import written_library
from weirkeep.app.playbooks.contracts import ProjectCatalogue
from weirkeep.app.project import Project
from weirkeep.connectors.library import Library, Loaded
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError, WeirkeepError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.files.document import Document, Origin, Problem, RefusedDocumentError, refusal
from weirkeep.files.folders import file_stamp, files_under, shown_path
from weirkeep.files.templates import Templates
from weirkeep.files.text import read_text
from weirkeep.files.yaml_file import parse_document

FOLDER = "playbooks"
TEMPLATES = Templates(Path(agents.__file__).with_name("templates"))


@dataclass(frozen=True)
class Entry:
    id: str
    # From the project's folder.
    source: str
    # None if there are problems.
    plan: Plan | None = None
    problems: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()
    document: Document | None = None


class Playbooks:
    """Each is checked when it is first asked for."""

    def __init__(self, project: Project, read: Sequence[Entry], connectors: Library) -> None:
        self._project, self._read, self._connectors = project, read, connectors
        self._checked: dict[str, Entry] = {}

    @property
    def entries(self) -> list[Entry]:
        return [self.checked(each) for each in self._read]

    @property
    def unchecked(self) -> Sequence[Entry]:
        return self._read

    @property
    def plans(self) -> list[Plan]:
        return [entry.plan for entry in self.entries if entry.plan]

    def find(self, name: str, callers: tuple[str, ...] = ()) -> Entry:
        if found := next((each for each in self._read if name in (each.id, each.source)), None):
            return self.checked(found, callers)
        names = [each.id for each in self._read]
        advice = f"The playbooks are {listed(names, 20)}." if names else f"Write one in {FOLDER}/{name[:64]}.yaml."
        if name in TEMPLATES.names():
            advice = f"It is a template. `weirkeep playbook add {name}` copies it into the project."
        elif unread := next((each for each in self._read if each.document is None), None):
            advice = f"It may be in a file that cannot be read. {unread.problems[0]}"
        raise NotFoundError(f"There is no playbook '{name[:64]}'.", did_you_mean(name, names, advice))

    def get(self, name: str) -> Plan:
        if (entry := self.find(name)).plan is None:
            raise refusal(list(entry.problems))
        return entry.plan

    def checked(self, read: Entry, callers: tuple[str, ...] = ()) -> Entry:
        if read.document is None:
            return read
        if (known := self._checked.get(read.source)) and known.document is read.document:
            return known
        document = replace(read.document, problems=[*read.document.problems])
        twins = (each for each in self._read if each.id == read.id and each.source != read.source)
        if read in self._read and (twin := next(twins, None)):
            document.problems.append(
                Problem(document.origin_of(("id",)), f"{twin.source} has the same id.", "Change one.")
            )
        catalogue = self.catalogue(lambda name: self._called(name, (*callers, read.id)))
        try:
            plan, warnings = check_playbook(document, read.id, catalogue)
            found = replace(read, plan=plan, warnings=warnings)
        except RefusedDocumentError as error:
            found = replace(read, problems=error.problems)
        # What is wrong with one that is called may be only the way in which it was reached.
        if found.plan or not callers:
            self._checked[read.source] = found
        return found

    def catalogue(self, plan_of: Callable[[str], Plan]) -> ProjectCatalogue:
        return ProjectCatalogue(self._project, self._connectors, plan_of)

    def _called(self, name: str, callers: tuple[str, ...]) -> Plan:
        if name in callers:
            raise InvalidInputError(f"Playbooks run each other in a circle: {' > '.join((*callers, name))}.")
        entry = self.find(name, callers) if len(callers) < limits.PLAYBOOK_DEPTH else None
        if entry is None or (entry.plan and len(callers) + _depth(entry.plan) > limits.PLAYBOOK_DEPTH):
            raise InvalidInputError(
                f"Playbooks run each other more than {limits.PLAYBOOK_DEPTH} deep.", "Flatten them."
            )
        if entry.plan is None:
            raise InvalidInputError(f"The playbook {name} cannot run. {entry.problems[0]}")
        return entry.plan


def _depth(plan: Plan) -> int:
    return 1 + max(map(_depth, plan.called.values()), default=0)


_latest: dict[Path, tuple[object, Playbooks]] = {}


def has_playbooks(project: Project) -> bool:
    return (project.root / FOLDER).is_dir()


def open_playbooks(project: Project) -> Playbooks:
    """Cheap to repeat: nothing is checked again until a playbook or a connector has changed."""
    paths = files_under(project.root / FOLDER, (".yaml", ".yml")) if has_playbooks(project) else ()
    read, connectors = [read_file(project.root, path) for path in paths], written_library(project)
    basis = read, [each.connector if isinstance(each, Loaded) else each for each in connectors.entries]
    known = _latest.get(project.root)
    if known is None or known[0] != basis:
        known = _latest[project.root] = basis, Playbooks(project, sorted(read, key=lambda each: each.id), connectors)
    return known[1]


def read_entry(text: str, source: str, name: str) -> Entry:
    """Not checked yet. `name` is its id unless it gives one."""
    try:
        document = parse_document(text, source, Playbook)
    except RefusedDocumentError as error:
        return Entry(name, source, problems=error.problems)
    given = document.data.get("id") if isinstance(document.data, dict) else None
    return Entry(given if isinstance(given, str) else name, source, document=document)


def read_file(root: Path, path: Path) -> Entry:
    """Not checked yet. It may lie outside the project."""
    return _read(root, path, file_stamp(path))


def shipped_playbooks() -> list[Entry]:
    """Not checked yet."""
    return [read_file(TEMPLATES.folder.parent, path) for path in TEMPLATES.paths()]


def id_of_file(path: Path) -> str:
    return re.sub(r"[^\w-]+", "-", path.stem)[:64]


@lru_cache(maxsize=1024)
def _read(root: Path, path: Path, stamp: str) -> Entry:
    source, name = shown_path(root, path), id_of_file(path)
    try:
        return read_entry(read_text(path, most_bytes=limits.YAML_BYTES), source, name)
    except WeirkeepError as error:
        # Viewers read these errors, and where the project lies on its server is not for them.
        problem = Problem(Origin(source), error.cause.replace(str(path), "it"), error.fix.replace(str(path), source))
        return Entry(name, source, problems=[problem])
