"""Goes past the limits that `tests/limits` lowers, at their real values and under the same caps."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import conclude, run
from tests.limits.capped import CASES
from tests.limits.table import is_refused


def main() -> None:
    missed = []
    for name in (name for name, case in CASES.items() if case.lowered):
        with TemporaryDirectory() as folder:
            command = sys.executable, "-m", "tests.limits.capped", folder, name
            done = run(*command, folder=Path(__file__).parents[1], MALLOC_ARENA_MAX="1")
        _, outcome = json.loads(done.output)
        print(f"{name:58}{outcome['seconds']:7.2f} s{done.megabytes:6.0f} MB", flush=True)
        if not is_refused(CASES[name], outcome):
            missed.append(f"{name} was not refused by its figure: {outcome}")
    conclude(missed)


if __name__ == "__main__":
    main()
