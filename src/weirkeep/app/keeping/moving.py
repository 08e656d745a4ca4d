"""Moves a project's state, and Dagster's history, from SQLite to PostgreSQL."""

import sqlite3
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel

from weirkeep.app.keeping.dagster_history import History, dump_history, load_history, unlink_lost_runs
from weirkeep.app.keeping.scratch import scratch_folder
from weirkeep.app.project import MOVED, Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError, InvalidInputError, NotFoundError
from weirkeep.core.refs import WHOLE_PROJECT
from weirkeep.files.whole import writing_whole
from weirkeep.store.copying import Copied, copy_state, require_empty
from weirkeep.store.database import Store, Transaction
from weirkeep.store.leases import is_held
from weirkeep.store.tables import metadata
from weirkeep.store.tables.runs import DAEMON_LEASE


class Moved(BaseModel):
    source: str
    target: str
    rows: dict[str, int]
    altered_texts: int
    dagster: History


def move_state(project: Project, actor: Actor, url: str | None = None, *, with_dagster: bool = True) -> Moved:
    """The source stays as it is. A note beside it keeps a command without the URL from carrying on with it."""
    require(actor, Access.ADMINISTRATOR, "move the state")
    path = project.state_folder / "state.db"
    if not (url := url or project.environ.get("WEIRKEEP_DATABASE_URL")):
        raise InvalidInputError("No database is named.", "Set WEIRKEEP_DATABASE_URL to it, or give its URL.")
    if not path.exists():
        raise NotFoundError(f"There is no state at {path}.", "Set WEIRKEEP_PROJECT to the project's folder.")
    project.__exit__()
    _require_unused(path)
    # The source is opened for writing, so that nothing that starts meanwhile can change it.
    with closing(Store(url)) as target, closing(Store(path)) as source, source.write() as reading:
        with scratch_folder(project) as scratch, target.write() as writing:
            require_free(project, writing, target.location, "Give a database without Weirkeep's rows.")
            copied = arrive(project, reading, writing)
            history = dump_history(_with_state_at(project, None), dump := scratch / "dagster.db", wanted=with_dagster)
            if history.is_carried:
                history = load_history(_with_state_at(project, url), dump)
            unlink_lost_runs(writing, history, dump)
            project.audit(writing, actor, "state.moved", WHOLE_PROJECT, "Moved the state here from SQLite.")
        with writing_whole(project.state_folder / MOVED) as note:
            note.write(target.location.encode())
    return Moved(
        source=str(path), target=target.location, rows=copied.rows, altered_texts=copied.altered, dagster=history
    )


def require_free(project: Project, target: Transaction, where: str, fix: str) -> None:
    """A daemon would go on writing to the Dagster's storage that is being replaced."""
    if is_held(target, DAEMON_LEASE, project.clock()):
        raise ConflictError(f"`weirkeep up` is running on {where}. Nothing was changed.", "Stop it first.")
    require_empty(target, where, fix)


def arrive(project: Project, source: Transaction, target: Transaction) -> Copied:
    with project.reporter.progress("Copying the state", len(metadata.tables)) as advance:
        return copy_state(source, target, advance)


def _with_state_at(project: Project, url: str | None) -> Project:
    other = project.portable()
    other.environ, other.reporter = {**project.environ, "WEIRKEEP_DATABASE_URL": url or ""}, project.reporter
    return other


def _require_unused(path: Path) -> None:
    """Whatever has the file open would go on writing to it after the move."""
    try:
        with closing(sqlite3.connect(path, timeout=0.5, isolation_level=None)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
    except sqlite3.Error as error:
        # Any other fault is explained when the store is opened.
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            fix = "Stop `weirkeep up`, `serve`, `mcp` and whatever cron runs, and try again."
            raise ConflictError(f"Another process is using the state at {path}.", fix) from None
