"""Lays out what Dagster needs in order to run a project. The library starts Dagster, but never imports it."""

import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml

from weirkeep.app.project import Project
from weirkeep.core.errors import UnavailableError

_PACKAGE = Path(__file__).resolve().parents[1]
_LINES_OF_LOG_SHOWN = 12
_DATABASES = ("history/runs.db", "history/runs/index.db", "schedules/schedules.db")


def code_folder() -> Path:
    """Where `platform_defs` is: inside an installed package, or at the root of a checkout."""
    installed = _PACKAGE / "code_location"
    return installed if installed.is_dir() else _PACKAGE.parents[1]


@dataclass(frozen=True)
class DagsterHome:
    project: Project
    folder: Path

    @classmethod
    def prepare(cls, project: Project) -> Self:
        home = cls(project, project.state_folder / "dagster")
        home.folder.mkdir(exist_ok=True)
        shutil.copyfile(code_folder() / "dagster.yaml", home.folder / "dagster.yaml")
        workspace = yaml.safe_load((code_folder() / "workspace.yaml").read_text())
        for location in workspace["load_from"]:
            location["python_module"]["working_directory"] = str(code_folder())
        (home.folder / "workspace.yaml").write_text(yaml.safe_dump(workspace))
        return home

    @property
    def log(self) -> Path:
        return self.folder / "dagster.log"

    @property
    def has_run_before(self) -> bool:
        return (self.folder / "history").exists()

    @property
    def environment(self) -> dict[str, str]:
        # Dagster's commands take any option from a variable, which could move the UI off loopback.
        inherited = {name: value for name, value in self.project.environ.items() if not name.startswith("DAGSTER_")}
        return inherited | {
            "DAGSTER_HOME": str(self.folder),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            "NO_COLOR": "1",
            "WEIRKEEP_PROJECT": str(self.project.root),
        }

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Dagster connects for each statement, and SQLite writes its log back whenever the last connection closes."""
        with ExitStack() as idle:
            for path in filter(Path.exists, (self.folder / name for name in _DATABASES)):
                with suppress(sqlite3.Error):
                    idle.enter_context(closing(sqlite3.connect(path))).execute("PRAGMA schema_version").fetchall()
            yield

    def run(self, module: str, *arguments: str) -> None:
        """Runs a module of `platform_defs` to its end."""
        command = [sys.executable, "-m", f"platform_defs.{module}", *arguments]
        with self.log.open("ab") as log, self.kept_open():
            done = subprocess.run(
                command, cwd=code_folder(), env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        if done.returncode:
            raise self.failure("Dagster failed")

    def failure(self, what: str) -> UnavailableError:
        lines = self.log.read_text(errors="replace").splitlines()[-_LINES_OF_LOG_SHOWN:]
        last = next((line.strip() for line in reversed(lines) if line[:1].strip()), "it gave no reason")
        return UnavailableError(f"{what}: {last}", f"Its log is {self.log}.")
