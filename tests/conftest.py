import gc
import json
import os
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import certifi
import pytest
import typer.main
from argon2 import PasswordHasher
from hypothesis.internal.conjecture import providers

from tests.support.postgres import find_programs, running_postgres
from tests.support.receiver import Receiver
from tests.support.servers import missing
from tests.support.shortcuts import duckdb_files, open_store
from tests.support.warehouses import duckdb_lab, postgres_lab, sqlite_lab
from tests.support.watching import MovingClock, Watcher
from tests.support.wheel import install_wheel
from weirkeep.app.project import Project
from weirkeep.cli.main import run
from weirkeep.store.database import Store

# A developer's own project and keys must not reach the tests. DuckDB takes its zone from TZ when it is first used.
for variable in [name for name in os.environ if name.startswith(("WEIRKEEP_", "OPENAI_", "DAGSTER_"))]:
    del os.environ[variable]
os.environ |= {"TZ": "UTC", "DAGSTER_DISABLE_TELEMETRY": "1", "WEIRKEEP_EMBEDDINGS": "off"}
# For the processes that tests start.
os.environ["PYTHONPATH"] = str(Path(__file__).with_name("support") / "startup")
# Each keeps a daemon for minutes. Three at once would slow each other, and spend that time on idle ticks.
LANES = {"test_up.py": "up", "test_cluster.py": "cluster", "test_distribution.py": "up"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A worker takes a whole file. The longest go first, or one would be left alone with them at the end."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: (item.path.name not in LANES, item.path not in slow))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(LANES.get(item.path.name) or item.nodeid.partition("::")[0]))
    # Dagster and the tests are a great many objects, which each full collection would otherwise walk.
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_runtest_setup(item):
    """A daemon spends processor time for as long as it lives, so the other tests give way to those that have one."""
    if "PYTEST_XDIST_WORKER" in os.environ and not item.get_closest_marker("slow"):
        os.setpriority(os.PRIO_PROCESS, 0, max(10, os.getpriority(os.PRIO_PROCESS, 0)))


@pytest.fixture(scope="session", autouse=True)
def shortcuts(tmp_path_factory):
    Store(migrated := tmp_path_factory.mktemp("migrated") / "state.db").close()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("weirkeep.app.project.Store", partial(open_store, migrated))
        patch.setattr("typer.main.get_command", cache(typer.main.get_command))
        patch.setattr("weirkeep.runtime.access.passwords._HASHER", PasswordHasher(1, 8, 1))
        # Hypothesis would parse every module that is loaded for constants, and so draw by what ran before.
        patch.setattr(providers, "_get_local_constants", lambda: providers._local_constants)
        yield


@pytest.fixture(autouse=True)
def keep_duckdb_open(request, monkeypatch):
    """But not where the adapters themselves are tested."""
    if not request.path.is_relative_to(Path(__file__).with_name("warehouse")):
        monkeypatch.setattr("duckdb.connect", duckdb_files.connect)
    yield
    duckdb_files.release()


@pytest.fixture(scope="session")
def one_authority(tmp_path_factory):
    path = tmp_path_factory.mktemp("trust") / "one.pem"
    path.write_text("".join(Path(certifi.where()).read_text().partition("-----END CERTIFICATE-----")[:2]))
    return path


@pytest.fixture(autouse=True)
def trust_little(request, one_authority, monkeypatch):
    """Each new client loads the trusted certificates, in 50 ms, even for plain loopback."""
    if not any(map(request.node.get_closest_marker, ("slow", "downloads"))):
        monkeypatch.setenv("SSL_CERT_FILE", str(one_authority))


@pytest.fixture(scope="session")
def postgres():
    with running_postgres(find_programs() or missing("PostgreSQL's programs are not installed")) as server:
        yield server


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return install_wheel(tmp_path_factory.mktemp("installed"))


@pytest.fixture
def pg(postgres):
    return postgres_lab(postgres)


@pytest.fixture
def duck(tmp_path):
    return duckdb_lab(tmp_path / "shop.duckdb")


@pytest.fixture
def lite(tmp_path):
    return sqlite_lab(tmp_path / "shop.sqlite")


@pytest.fixture(params=["duck", "lite", "pg"])
def lab(request):
    """Each of the warehouses that need no extra."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def clock():
    return MovingClock()


@pytest.fixture
def watcher_with(tmp_path, clock):
    """Opens the test's project with a `weirkeep.yaml`, or with environment variables."""
    opened = []

    def open_watcher(settings=None, **environ):
        if settings is not None:
            (tmp_path / "weirkeep.yaml").write_text(settings)
        opened.append(Project(tmp_path, environ, clock))
        return Watcher(opened[-1])

    yield open_watcher
    for project in opened:
        project.__exit__()


@pytest.fixture
def watcher(watcher_with):
    return watcher_with()


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in the test's project, on the real clock."""
    monkeypatch.setenv("WEIRKEEP_PROJECT", str(tmp_path))
    monkeypatch.setenv("WEIRKEEP_DEBUG", "1")
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return command
