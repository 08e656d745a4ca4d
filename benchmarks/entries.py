"""Loading the drafted entries of 1,000 tables, and validating SQL against them: `python -m benchmarks.entries`."""

import tempfile
import time
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.measuring import WEIRKEEP, report, run
from weirkeep.app.project import Project
from weirkeep.app.semantic.layer import open_layer
from weirkeep.app.semantic.validating import validate
from weirkeep.core.actors import COMMAND_LINE

TABLES = 1000
RULES = "connection: wh\nrules:\n  - {name: live, table: sales_1, require: status <> 'voided'}\n"
SQL = """
WITH lines AS (SELECT sales_1_id, sum(amount) AS amount FROM sales_2 GROUP BY 1)
SELECT s.region, sum(s.amount), sum(lines.amount) FROM sales_1 s LEFT JOIN lines ON lines.sales_1_id = s.id
WHERE s.status NOT IN ('voided', 'test') GROUP BY 1
"""


def build(file: Path) -> None:
    columns = "status text, region text, note text, amount double, quantity int, discount double, created_at timestamp"
    tables = (f"CREATE TABLE sales_{n} (id int PRIMARY KEY, sales_{n // 2}_id int, {columns});" for n in range(TABLES))
    with duckdb.connect(str(file)) as warehouse:
        warehouse.execute(f"BEGIN; {' '.join(tables)} COMMIT")


def milliseconds(call) -> float:
    def once() -> float:
        started = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - started)

    return median(once() for _ in range(51))


def main(folder: Path) -> None:
    build(folder / "wh.duckdb")
    run(WEIRKEEP, "connect", "wh", "duckdb:///wh.duckdb", "--json", folder=folder)
    run(WEIRKEEP, "semantic", "draft", "wh", "--json", folder=folder)
    (folder / "semantic/rules.yaml").write_text(RULES)
    for label in ("after a change to the entries", "with the entries unchanged"):
        report(f"validate, {label}", [run(WEIRKEEP, "validate", SQL, folder=folder)])
    with Project(folder) as project:
        print(f"{len(open_layer(project).measures):,} measures")
        print(f"opening the layer, warm: {milliseconds(lambda: open_layer(project)):.1f} ms")
        print(f"validate, warm: {milliseconds(lambda: validate(project, COMMAND_LINE, SQL)):.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
