"""`entities resolve` beside Splink on the same made-up records: `python -m benchmarks.entities [PYTHON]`.

PYTHON is that of an environment with Splink. Without it, one is made, since Splink needs a library under the GPL.
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.entity_records import Population, accuracy, write
from benchmarks.measuring import WEIRKEEP, Run, report, run

REQUIREMENT = "splink==5.0.0"
ENVIRONMENT = Path(__file__).with_name(".environments") / "splink"
SIZES = (("person", 5_000), ("person", 50_000), ("org", 50_000), ("person", 500_000))


def splink_python() -> Path:
    python = ENVIRONMENT / "bin/python"
    if not list(ENVIRONMENT.glob("lib/*/site-packages/splink")):
        uv = Path(sys.executable).with_name("uv")
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, ENVIRONMENT], check=True)
        subprocess.run([uv, "pip", "install", "-q", "--python", python, REQUIREMENT, "pandas"], check=True)
    return python


def generate(kind: str, size: int, path: Path) -> list[int]:
    rows = Population().rows(kind, size)
    write(rows, path)
    return [int(row["cluster"]) for row in rows]


def show(label: str, measured: Run, truth: list[int]) -> None:
    precision, recall = accuracy(json.loads(measured.output)["clusters"], truth)
    per_row = measured.seconds / len(truth) * 1e6
    report(label, [measured], f"precision {precision:.4f}, recall {recall:.4f}, {per_row:.0f} µs a row")


def main() -> None:
    python = Path(sys.argv[1]) if len(sys.argv) > 1 else splink_python()
    with tempfile.TemporaryDirectory() as name:
        folder, path = Path(name), Path(name) / "records.csv"
        for kind, size in SIZES:
            # In another process, or its memory would be counted as the command's.
            with ProcessPoolExecutor(1) as pool:
                truth = pool.submit(generate, kind, size, path).result()
            ours = run(WEIRKEEP, "entities", "resolve", path, "--type", kind, "--json", folder=folder)
            show(f"Weirkeep, {size:,} {kind} rows", ours, truth)
            if kind == "person":
                theirs = run(python, Path(__file__).with_name("splink_side.py").absolute(), path, folder=folder)
                show(f"Splink, {size:,} {kind} rows", theirs, truth)


if __name__ == "__main__":
    main()
