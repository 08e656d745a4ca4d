"""Removes Dagster's old runs from outside Dagster."""

from pathlib import Path
from tempfile import TemporaryDirectory

from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require


def prune_dagster(project: Project, actor: Actor, *, dry_run: bool = False) -> int:
    """Gives how many runs went. A project that has never run Dagster here does not start it."""
    require(actor, Access.ADMINISTRATOR, "remove old records")
    if not (project.state_folder / "dagster").exists() or not (home := DagsterHome.prepare(project)).has_run_before:
        return 0
    with TemporaryDirectory() as folder:
        home.run("retention", str(report := Path(folder, "runs")), *["--dry-run"] * dry_run)
        return int(report.read_text())
