"""Times whole processes, as a user would."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

WEIRKEEP = Path(sys.executable).with_name("weirkeep")


@dataclass(frozen=True)
class Run:
    seconds: float
    # Peak resident memory. Linux never reports less than the benchmark itself had when it started the process.
    megabytes: float
    output: str
    # Unlike `seconds`, it hardly moves with what else the machine is doing.
    processor_seconds: float


def plain_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("WEIRKEEP_")}


def run(*command: object, folder: Path, statuses: Sequence[int] = (0,), **variables: str) -> Run:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)], cwd=folder, env=plain_environment() | variables, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            sys.exit(f"{command[:3]} exited with {process.returncode}:\n{output.read()[-1500:]}{errors.read()[-1500:]}")
        return Run(seconds, usage.ru_maxrss / 1024, output.read(), usage.ru_utime + usage.ru_stime)


def typical(runs: Sequence[Run]) -> float:
    return median(each.seconds for each in runs)


def report(label: str, runs: Sequence[Run], note: str = "") -> None:
    print(f"{label:58}{typical(runs):7.2f} s{max(each.megabytes for each in runs):6.0f} MB  {note}", flush=True)


def conclude(missed: Sequence[str]) -> None:
    print(f"\nThe load average is {os.getloadavg()[1]:.1f}, on {os.cpu_count()} cores.")
    if missed:
        sys.exit("\n".join(f"Missed: {aim}" for aim in missed))
