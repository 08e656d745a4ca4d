"""Has `platform_defs.history` carry Dagster's storage. A team's own Dagster is theirs to look after."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel

from weirkeep.app.dagster_home import DATABASES, DagsterHome
from weirkeep.app.project import Project
from weirkeep.core.errors import ConflictError, InvalidInputError, UnavailableError
from weirkeep.store.database import Transaction
from weirkeep.store.tables.executions import executions

_ERRORS = {kind.__name__: kind for kind in (ConflictError, InvalidInputError)}
_FIXES = {
    "ConflictError": "Use a storage without runs, and a Dagster at least as new as the history's",
    "InvalidInputError": "Use another copy",
}


class History(BaseModel):
    # With "none", Dagster had never run.
    status: Literal["carried", "none", "left_out", "theirs"] = "none"
    runs: int = 0
    # Those that were under way, and have been marked as failed.
    ended: int = 0

    @property
    def is_carried(self) -> bool:
        return self.status == "carried"


class Outcome(BaseModel):
    history: History | None = None
    kind: str = ""
    cause: str = ""


def dump_history(project: Project, file: Path, *, wanted: bool) -> History:
    """Before the state is read. A Dagster that was ahead of the state would take work for done that the state lacks."""
    if project.settings.dagster.url:
        return History(status="theirs")
    if not wanted:
        return History(status="left_out")
    return _carry(project, "dump", file) if _has_history(project) else History()


def load_history(project: Project, file: Path) -> History:
    return History(status="theirs") if project.settings.dagster.url else _carry(project, "load", file)


def unlink_lost_runs(state: Transaction, history: History, file: Path | None) -> None:
    """So that no execution links to a run that did not come along."""
    if history.status == "theirs":
        return
    run_id, lost = executions.c.dagster_run_id, executions.update().values(dagster_run_id=None)
    if not (history.is_carried and file):
        state.execute(lost.where(run_id.is_not(None)))
        return
    with closing(sqlite3.connect(file)) as dump:
        for each in state.scalars(sa.select(run_id).where(run_id.is_not(None)).distinct()).all():
            if not dump.execute("SELECT 1 FROM runs WHERE run_id = ?", (each,)).fetchone():
                state.execute(lost.where(run_id == each))


def _has_history(project: Project) -> bool:
    if not project.environ.get("WEIRKEEP_DATABASE_URL"):
        return (DagsterHome.of(project).folder / DATABASES[0]).exists()
    with project.store.read() as transaction:
        return sa.inspect(transaction).has_table("runs")


def _carry(project: Project, verb: str, file: Path) -> History:
    (home := DagsterHome.of(project)).folder.mkdir(exist_ok=True)
    with project.reporter.progress("Copying Dagster's history"):
        home.run("history", verb, str(file))
    outcome = Outcome.model_validate_json(Path(f"{file}.json").read_bytes())
    if outcome.history:
        return outcome.history
    fix = _FIXES.get(outcome.kind, "Check the disk and the database")
    raise _ERRORS.get(outcome.kind, UnavailableError)(outcome.cause, f"{fix}, or give --without-dagster.")
