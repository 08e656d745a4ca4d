"""Lays out what Dagster needs in order to run a project. The library starts Dagster, but never imports it."""

import os
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any, NoReturn, Self

import yaml

from weirkeep.app.code_locations import code_folder, code_locations
from weirkeep.app.log_relay import last_words, relayed
from weirkeep.app.project import Project
from weirkeep.core.errors import UnavailableError
from weirkeep.files.whole import writing_whole
from weirkeep.store.database import postgres_url

# The file names only the variable, since Dagster's UI shows its configuration.
STORAGE_URL = "DAGSTER_STORAGE_URL"
# Of the runs, the events and the schedules.
DATABASES = ("history/runs.db", "history/runs/index.db", "schedules/schedules.db")


@dataclass(frozen=True)
class DagsterHome:
    project: Project
    folder: Path

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls(project, project.state_folder / "dagster")

    @classmethod
    def prepare(cls, project: Project) -> Self:
        home = cls.of(project)
        home.folder.mkdir(exist_ok=True)
        workspace = {"load_from": [{"python_module": location} for location in code_locations()]}
        for name, content in (("dagster.yaml", home._instance()), ("workspace.yaml", workspace)):
            with writing_whole(home.folder / name) as file:
                file.write(yaml.safe_dump(content).encode())
        return home

    def _instance(self) -> dict[str, Any]:
        config: dict[str, Any] = yaml.safe_load((code_folder() / "dagster.yaml").read_text())
        config["run_launcher"] = {"module": "platform_defs.launcher", "class": "LocalLauncher"}
        if self._database_url:
            config["storage"] = {"postgres": {"postgres_url": {"env": STORAGE_URL}}}
        if self.project.has_workers:
            config["run_coordinator"] |= {"module": "platform_defs.cluster.coordinator", "class": "WorkerQueue"}
            config["run_launcher"] = {"module": "platform_defs.cluster.launcher", "class": "WorkerLauncher"}
            # A run is handed out only when a worker has room, so one that does not start soon was lost.
            config["run_monitoring"] |= {"poll_interval_seconds": 5, "start_timeout_seconds": 60}
            # They would be files on one worker's disk. What a run prints goes to its worker's log instead.
            none = "dagster._core.storage.noop_compute_log_manager"
            config["compute_logs"] = {"module": none, "class": "NoOpComputeLogManager"}
        return config

    @property
    def _database_url(self) -> str | None:
        given = self.project.environ.get("WEIRKEEP_DATABASE_URL")
        return postgres_url(given).render_as_string(hide_password=False) if given else None

    @property
    def log(self) -> Path:
        return self.folder / "dagster.log"

    @property
    def printed_folder(self) -> Path:
        """What each run has printed is in `RUN/compute_logs` here."""
        return self.folder / "storage"

    @property
    def has_run_before(self) -> bool:
        return bool(self._database_url) or (self.folder / "history").exists()

    @property
    def environment(self) -> dict[str, str]:
        # Dagster's commands take any option from a variable, which could move the UI off loopback.
        inherited = {name: value for name, value in self.project.environ.items() if not name.startswith("DAGSTER_")}
        if url := self._database_url:
            inherited[STORAGE_URL] = url
        # The daemon imports the launcher by name.
        inherited["PYTHONPATH"] = os.pathsep.join(filter(None, (str(code_folder()), inherited.get("PYTHONPATH"))))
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
            for path in filter(Path.exists, (self.folder / name for name in DATABASES)):
                with suppress(sqlite3.Error):
                    idle.enter_context(closing(sqlite3.connect(path))).execute("PRAGMA schema_version").fetchall()
            yield

    def run(self, module: str, *arguments: str) -> None:
        """Runs a module of `platform_defs` to its end. Its input is a pipe, so that it can `end_with_parent`."""
        command = [sys.executable, "-m", f"platform_defs.{module}", *arguments]
        pipe, held = os.pipe()
        with FileIO(pipe), FileIO(held, "w"), relayed(self.log, self.project.settings.logs) as log, self.kept_open():
            done = subprocess.run(command, cwd=code_folder(), env=self.environment, stdin=pipe, stdout=log, stderr=log)
        if done.returncode:
            raise self.failure("Dagster failed")

    def become(self, module: str, *arguments: str) -> NoReturn:
        """Replaces this process by a module of `platform_defs`, which then gets its signals and its output."""
        os.chdir(self.folder)
        os.execve(sys.executable, [sys.executable, "-m", f"platform_defs.{module}", *arguments], self.environment)

    def failure(self, what: str) -> UnavailableError:
        return UnavailableError(f"{what}: {last_words(self.log)}", f"Its log is {self.log}.")
