"""The correlation of 2,000 findings, read from the store and written back: `python -m benchmarks.correlation`."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.support.warehouses import sqlite_lab
from tests.support.watching import MovingClock, Watcher
from weirkeep.app.project import Project
from weirkeep.app.response.correlation import correlate
from weirkeep.app.response.pipeline import update_incidents
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.runtime.incidents.stored import load_incidents

FINDINGS = 2000
# For each table, the one that it is built from; None for a source.
SHAPES: dict[str, Callable[[int], int | None]] = {
    "one source, a tree below it": lambda number: (number - 1) // 4 if number else None,
    "200 sources, a chain below each": lambda number: number - 1 if number % 10 else None,
    "2,000 unrelated tables": lambda number: None,
}


def measure(label: str, parent_of: Callable[[int], int | None], folder: Path) -> None:
    clock, lab = MovingClock(), sqlite_lab(folder / "shop.sqlite")
    statements = [
        f"CREATE VIEW fct_{number} AS SELECT updated_at FROM fct_{parent};"
        if (parent := parent_of(number)) is not None
        # Days apart, or they would be taken for one loader's outage.
        else f"CREATE TABLE fct_{number} AS SELECT {clock.ago(days=3 + number % 100)} AS updated_at;"
        for number in range(FINDINGS)
    ]
    lab.sql(f"BEGIN; {''.join(statements)} COMMIT")
    with Project(folder, {}, clock) as project:
        watcher = Watcher(project)
        watcher.watch(lab.url, checks=["freshness"], sla_minutes=60)
        assert sum(finding.status == "fail" for finding in watcher.scan().values()) == FINDINGS
        seconds = []
        for stage in (correlate, update_incidents, correlate):
            started = time.perf_counter()
            stage(project, COMMAND_LINE, "wh")
            seconds.append(time.perf_counter() - started)
        with project.store.read() as transaction:
            count = len(load_incidents(transaction))
    print(f"{label:34}{count:9,}{seconds[0]:10.2f} s{seconds[2]:8.2f} s{seconds[1] - seconds[2]:20.2f} s", flush=True)


if __name__ == "__main__":
    print(f"{'':34}{'Incidents':>9}{'Correlate':>12}{'Again':>10}{'Diagnose and assess':>22}")
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            measure(name, shape, Path(scratch))
