"""The commands of `compose.yaml` as plain processes on loopback: Redis, `up` and two workers, beside a PostgreSQL.

Each has a project folder and a home of its own, so they share only the databases and the storage folder.
"""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from string import Template

import psutil
import pytest
import yaml
from cryptography.fernet import Fernet

from tests.support.daemon import Dagster, still_alive
from tests.support.servers import eventually, free_port, missing
from weirkeep.app.cluster import live_workers
from weirkeep.app.project import Project
from weirkeep.cli.main import run
from weirkeep.core.errors import UnavailableError

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "compose.yaml").read_text())
WORKERS = ("first", "second")
REDIS_PASSWORD = "planted-redis-password"
PATIENCE = 240


class Cluster:
    def __init__(self, folder, postgres):
        self.folder, self.postgres, self.database = folder, postgres, postgres.new_database()
        self.ports = {name: free_port() for name in ("redis", "console", "dagster")}
        self.processes = {}
        self.environ = {
            "WEIRKEEP_DATABASE_URL": postgres.url(self.database),
            "WEIRKEEP_REDIS_URL": f"redis://:{REDIS_PASSWORD}@127.0.0.1:{self.ports['redis']}/0",
            "WEIRKEEP_SECRET_KEY": Fernet.generate_key().decode(),
            "WEIRKEEP_STORAGE": str(folder / "storage"),
            "WEIRKEEP_CONSOLE__URL": self.console,
        }
        self.project = Project(folder / "up", {**os.environ, **self.environ})

    @property
    def console(self):
        return f"http://127.0.0.1:{self.ports['console']}"

    @property
    def dagster(self):
        return Dagster(self.processes["up"], self.ports["dagster"])

    def write(self, files):
        """Into every machine's copy of the project."""
        for machine in ("up", *WORKERS):
            for name, text in files.items():
                (path := self.folder / machine / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)

    def weirkeep(self, *arguments):
        """A command's JSON, on the daemon's machine. In this process, which spares each a second of imports."""
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as out:
            for name, value in self.variables("up").items():
                patch.setenv(name, value)
            run([*map(str, arguments), "--json"])
        return json.loads(out.getvalue())

    def variables(self, name):
        own = {"WEIRKEEP_PROJECT": str(self.folder / name), "WEIRKEEP_HOME": str(self.folder / f"{name}-home")}
        return self.environ | own

    def start(self, name):
        """`redis`, `up` or a worker's name. It does not wait."""
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                self._command(name),
                cwd=self.folder,
                env=os.environ | self.variables(name),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def family(self, name):
        """Its process, and all that that has started."""
        with suppress(psutil.Error):
            if self.processes[name].poll() is None:
                process = psutil.Process(self.processes[name].pid)
                return [process, *process.children(recursive=True)]
        return []

    def kill(self, name):
        """As when its machine is lost."""
        family = self.family(name)
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        self.processes[name].wait()
        eventually(lambda: not still_alive(family))

    def stop(self, name):
        """As `docker stop` asks. Gives its exit status."""
        self.processes[name].send_signal(signal.SIGTERM)
        return self.processes[name].wait(PATIENCE)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def workers(self):
        with suppress(UnavailableError):
            return [name.partition("@")[0] for name in live_workers(self.project)]

    def _command(self, name):
        service = {"up": "weirkeep", "redis": "redis"}.get(name, "worker")
        # Nothing in a test may listen beyond loopback.
        here = {"0.0.0.0": "127.0.0.1", "8000": self.ports["console"], "3000": self.ports["dagster"]}
        given = [word for word in COMPOSE["services"][service]["command"] if word != "--in-container"]
        words = [Template(str(here.get(word, word))).substitute(REDIS_PASSWORD=REDIS_PASSWORD) for word in given]
        if name == "redis":
            return [*words, "--bind", "127.0.0.1", "--port", str(self.ports["redis"])]
        return [sys.executable, "-m", "weirkeep", *words, *(["--name", name] if name != "up" else [])]


@contextmanager
def running_cluster(folder, postgres, files):
    shutil.which("redis-server") or missing("Redis is not installed")
    cluster = Cluster(folder, postgres)
    cluster.write(files)
    try:
        cluster.start("redis")
        eventually(lambda: cluster.workers() is not None, what="Redis")
        for name in ("up", *WORKERS):
            cluster.start(name)
        eventually(lambda: cluster.workers() == list(WORKERS), PATIENCE, "the workers")
        eventually(lambda: cluster.dagster.ask("{ version }"), PATIENCE, "Dagster's UI")
        yield cluster
    finally:
        for name in cluster.processes:
            cluster.kill(name)
        cluster.project.__exit__()
