"""Every agent of a project: those that are stored, those in `agents/`, and those that are built in."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa

from weirkeep.agents.profiles.profile import Profile
from weirkeep.agents.profiles.text import Reading, read_profile, unreadable
from weirkeep.core import limits
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.owners import PROJECT
from weirkeep.core.refs import Ref, RefKind
from weirkeep.files.document import Problem
from weirkeep.files.folders import file_stamp, files_under
from weirkeep.files.text import read_text
from weirkeep.store.database import Transaction
from weirkeep.store.tables.agents import agents
from weirkeep.store.tables.connectors import stored_definitions as texts

KIND, FOLDER = "agent", "agents"
# The owner of those that ship in the package.
BUILT_IN = "builtin"
_SHIPPED = Path(__file__).with_name("built_in")


@dataclass(frozen=True)
class Agent:
    # It never changes. A file's is file-HANDLE, also once a stored revision has taken the file's place.
    id: str
    # user:NAME, PROJECT or BUILT_IN.
    owner: str
    kept: Literal["stored", "file", "built_in", "draft"]
    text: str
    reading: Reading
    revision: int = 0
    created_at: datetime | None = None
    updated_at: datetime | None = None

    @property
    def profile(self) -> Profile:
        return self.reading.profile

    @property
    def handle(self) -> str:
        return self.profile.handle

    @property
    def ref(self) -> Ref:
        return Ref(RefKind.AGENT, (self.id,))


def all_agents(transaction: Transaction, root: Path) -> list[Agent]:
    """Cheap to repeat: a text is parsed again only when it has changed."""
    stored = _stored(transaction)
    taken = {each.id for each in stored}
    return [*stored, *(each for each in _in_files(root) if each.id not in taken), *_built_in()]


def agent_with_id(transaction: Transaction, root: Path, agent_id: str) -> Agent | None:
    found = _stored(transaction, agents.c.id == agent_id) or [*_built_in(), *_in_files(root)]
    return next((each for each in found if each.id == agent_id), None)


def _stored(transaction: Transaction, *conditions: sa.ColumnElement[bool]) -> list[Agent]:
    current = (texts.c.kind == KIND) & (texts.c.name == agents.c.id) & (texts.c.revision == agents.c.revision)
    query = sa.select(agents, texts.c.text, texts.c.saved_at).join_from(agents, texts, current).where(*conditions)
    return [_of_row(row) for row in transaction.execute(query.order_by(agents.c.handle, agents.c.owner))]


def _of_row(row: sa.Row[Any]) -> Agent:
    reading = read_profile(row.text, f"@{row.handle}", row.handle)
    return Agent(row.id, row.owner, "stored", row.text, reading, row.revision, row.created_at, row.saved_at)


def _in_files(root: Path) -> list[Agent]:
    """Of two files with one handle neither runs, since either may be the stale copy."""
    found: dict[str, Agent] = {}
    for path in files_under(root / FOLDER, (".yaml", ".yml")) if (root / FOLDER).is_dir() else ():
        text, reading = _read(path, path.relative_to(root).as_posix(), file_stamp(path))
        if twin := found.get(handle := reading.profile.handle):
            cause = f"{twin.reading.document.origin_of(()).source} has the same handle."
            problem = Problem(reading.document.origin_of(("handle",)), cause, "Change one.")
            reading = reading._replace(problems=(*reading.problems, problem))
        found[handle] = Agent(f"file-{handle}", PROJECT, "file", text, reading)
    return list(found.values())


@lru_cache(maxsize=1)
def _built_in() -> list[Agent]:
    read = [_read(path, f"@{path.stem}", "") for path in sorted(_SHIPPED.glob("*.yaml"))]
    return [Agent(f"{BUILT_IN}-{each.profile.handle}", BUILT_IN, "built_in", text, each) for text, each in read]


def handle_from(path: Path) -> str:
    """For a file that gives none."""
    return "-".join(re.findall(r"[a-z0-9]+", path.stem.lower()[:48])) or "agent"


@lru_cache(maxsize=1024)
def _read(path: Path, source: str, stamp: str) -> tuple[str, Reading]:
    handle = handle_from(path)
    try:
        text = read_text(path, most_bytes=limits.YAML_BYTES)
    except WeirkeepError as error:
        return "", unreadable(
            source, error.cause.replace(str(path), "it"), error.fix.replace(str(path), source), handle
        )
    return text, read_profile(text, source, handle)
