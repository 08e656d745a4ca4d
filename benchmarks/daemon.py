"""A real `weirkeep up`, and what its processes use."""

import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.measuring import WEIRKEEP, plain_environment
from tests.support.daemon import Dagster, running
from tests.support.servers import free_port

_LOCATIONS = """{ workspaceOrError { ... on Workspace { locationEntries { name loadStatus
    locationOrLoadError { ... on PythonError { message } } } } } }"""
_PARTS = {"dagster._daemon": "daemon", "dagster_webserver": "UI", "grpc": "code and runs"}


@contextmanager
def up(folder: Path) -> Iterator[Dagster]:
    """From the moment at which every code location has loaded."""
    port, started = free_port(), time.monotonic()
    command = [WEIRKEEP, "up", "--port", free_port(), "--dagster-port", port]
    with running(command, port, cwd=folder, env=plain_environment(), stdout=subprocess.DEVNULL) as dagster:
        assert wait_for(lambda: _has_loaded(dagster), 300), "Dagster did not load"
        print(f"`up` is ready after {time.monotonic() - started:.0f} s, {used(dagster).total():.0f} s of processor")
        yield dagster


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := bool(condition())) and time.monotonic() < deadline:
        time.sleep(2)
    return met


def used(dagster: Dagster) -> Counter[str]:
    """Processor seconds so far, by part. A run that has ended counts with the server that started it."""
    seconds = Counter[str]()
    for process in _processes(dagster):
        with suppress(psutil.Error):
            words = [word for each in (process, process.parent()) for word in each.cmdline()]
            part = next((_PARTS[word] for word in words if word in _PARTS), "others")
            seconds[part] += sum(process.cpu_times()[:4])
    return seconds


def watch(label: str, dagster: Dagster, work: Callable[[], object]) -> float:
    """Gives the cores that were in use meanwhile."""
    before, started = used(dagster), time.monotonic()
    work()
    spent, seconds = used(dagster) - before, time.monotonic() - started
    parts = ", ".join(f"{part} {own / seconds:.0%}" for part, own in spent.most_common())
    cores = spent.total() / seconds
    print(f"{label}, {seconds:.0f} s: {cores:.0%} of a core ({parts}), {_megabytes(dagster):,.0f} MB", flush=True)
    return cores


def _megabytes(dagster: Dagster) -> float:
    """Pages that processes share count once."""
    total = 0
    for process in _processes(dagster):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def _processes(dagster: Dagster) -> list[psutil.Process]:
    return [psutil.Process(dagster.process.pid), *dagster.descendants()]


def _has_loaded(dagster: Dagster) -> bool:
    entries = dagster.ask(_LOCATIONS).get("workspaceOrError", {}).get("locationEntries", [])
    assert not any(entry["locationOrLoadError"] for entry in entries), entries
    return bool(entries) and all(entry["loadStatus"] == "LOADED" for entry in entries)
