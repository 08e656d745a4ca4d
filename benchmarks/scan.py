"""A scan by Weirkeep, bare SQL and Soda, side by side on one PostgreSQL: `python -m benchmarks.scan [TABLES]...`."""

import json
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks import soda
from benchmarks.measuring import WEIRKEEP, Run, report, run, typical
from tests.support.postgres import PostgresServer, find_programs, running_postgres
from weirkeep.app.code_locations import code_folder
from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.project import Project

ROWS, ROUNDS = 5000, 3
COLUMNS = {
    "id": "n::bigint",
    "guest_id": "n % 997",
    "state": "'closed'",
    "total": "(n % 300)::numeric(12, 2)",
    "dishes": "n % 7",
    "contact": "'guest' || n || '@example.test'",
    "region": "'NW'",
    "is_paid": "n % 20 > 0",
    "trade_date": "current_date",
}


@dataclass
class Bench:
    server: PostgresServer
    database: str
    tables: list[str]
    folder: Path
    rows: int = ROWS

    def for_each_table(self, template: str) -> None:
        values = ", ".join(f"{value} AS {name}" for name, value in COLUMNS.items())
        for start in range(0, len(self.tables), 100):
            chunk = self.tables[start : start + 100]
            self.server.sql(";".join(template.format(table=table, values=values) for table in chunk), self.database)

    def change_every_table(self) -> None:
        self.for_each_table("INSERT INTO {table} SELECT {values}, now() FROM generate_series(1, 1) n")
        self.rows += 1

    def statements_of(self, work: Callable[[], Run]) -> int:
        self.change_every_table()
        self.server.sql("SELECT pg_stat_statements_reset()")
        work()
        ours = f"dbid = (SELECT oid FROM pg_database WHERE datname = '{self.database}')"
        return int(self.server.sql(f"SELECT sum(calls) FROM pg_stat_statements WHERE {ours}")[0][0])

    def bare_sql(self) -> Run:
        psql = (self.server.programs / "psql", "-XqAt", self.server.url(self.database))
        return run(*psql, "-f", "bare.sql", folder=self.folder)

    def weirkeep(self) -> Run:
        done = run(WEIRKEEP, "scan", "--json", folder=self.folder)
        counted = sum(check["details"].get("row_count", 0) for check in json.loads(done.output)["checks"])
        assert counted == self.rows * len(self.tables)
        return done

    def through_dagster(self) -> Run:
        with Project(self.folder) as project:
            variables = DagsterHome.prepare(project).environment
        variables["WEIRKEEP_DAGSTER__MOST_TABLE_ASSETS"] = str(len(self.tables))
        return run(sys.executable, "-m", "platform_defs.run_jobs", "wh", "scan", folder=code_folder(), **variables)

    def after_changes(self, work: Callable[[], Run], prepare: Callable[[], object] = lambda: None) -> list[Run]:
        return [(self.change_every_table(), prepare(), work())[-1] for _ in range(ROUNDS)]

    def edit_state(self, sql: str) -> None:
        with closing(sqlite3.connect(self.folder / ".weirkeep/state.db")) as state:
            state.executescript(sql)


def prepare(server: PostgresServer, count: int, folder: Path) -> Bench:
    bench = Bench(server, server.new_database(), [f"fct_{number:05}" for number in range(count)], folder)
    moment = f"now() - interval '28 days' * (n - 1) / {ROWS} AS updated_at"
    bench.for_each_table(f"CREATE TABLE {{table}} AS SELECT {{values}}, {moment} FROM generate_series(1, {ROWS}) n")
    server.sql("VACUUM ANALYZE", bench.database)
    server.sql("CHECKPOINT")
    probes = [f"SELECT count(*), max(updated_at) FROM {table}" for table in bench.tables]
    (folder / "bare.sql").write_text("".join(" UNION ALL ".join(probes[n : n + 50]) + ";" for n in range(0, count, 50)))
    soda.configure(folder, server.port, bench.database, bench.tables, [*COLUMNS, "updated_at"])
    for command in (("connect", "wh", server.url(bench.database)), ("enroll", "wh", "--all")):
        run(WEIRKEEP, *command, folder=folder)
    report("Weirkeep, backfill of 28 days", [run(WEIRKEEP, "backfill", "wh", "--days", 28, folder=folder)])
    bench.weirkeep()
    return bench


def compare(bench: Bench) -> None:
    tools = {"Bare SQL": bench.bare_sql, "Soda": lambda: soda.scan(bench.folder, len(bench.tables))}
    tools["Weirkeep"] = bench.weirkeep
    runs: dict[str, list[Run]] = {name: [] for name in tools}
    for _ in range(ROUNDS):
        bench.change_every_table()
        for name, work in tools.items():
            runs[name].append(work())

    def beside_soda(label: str, own: list[Run], note: str = "") -> None:
        report(label, own, f"{typical(runs['Soda']) / typical(own):5.1f} times Soda's speed{note}")

    for name, work in tools.items():
        beside_soda(name, runs[name], f", {bench.statements_of(work):,} statements")
    beside_soda("Weirkeep, nothing changed", [bench.weirkeep() for _ in range(ROUNDS)])
    first = bench.through_dagster()
    beside_soda("Weirkeep as a Dagster run", bench.after_changes(bench.through_dagster))
    beside_soda("Weirkeep as a Dagster run, publishing every check", [first])

    bench.edit_state(A_YEAR_OF_HISTORY)
    bench.weirkeep()
    beside_soda("Weirkeep, a year of history", bench.after_changes(bench.weirkeep))
    relearning = bench.after_changes(bench.weirkeep, lambda: bench.edit_state("UPDATE monitors SET learned = NULL"))
    beside_soda("Weirkeep, a year of history, the day's first scan", relearning)


# Repeats each table's last three weeks backwards, and gives it as many remembered totals as a monitor ever keeps.
A_YEAR_OF_HISTORY = """
    WITH RECURSIVE back(days) AS (SELECT 21 UNION ALL SELECT days + 21 FROM back WHERE days < 350)
    INSERT OR REPLACE INTO metric_history
    SELECT monitor_id, metric, date(day, -days || ' days'), value, detail FROM metric_history, back
    WHERE day >= date('now', '-21 days') AND day < date('now');
    WITH RECURSIVE past(n) AS (SELECT 168 UNION ALL SELECT n - 1 FROM past WHERE n > 1)
    UPDATE monitors SET learned = NULL, memory = json_set(memory, '$.totals', (
        SELECT json_group_array(json_array(strftime('%s', 'now') - 3600 * max(n, 24 * (n - 46)), 5000 - n)) FROM past));
"""


def main(counts: list[int]) -> None:
    soda.install()
    options = "-c shared_preload_libraries=pg_stat_statements -c pg_stat_statements.max=50000"
    with running_postgres(find_programs(), options=options) as server:
        server.sql("CREATE EXTENSION pg_stat_statements")
        for count in counts:
            print(f"\n{count:,} tables of {ROWS:,} rows, every one changed; median of {ROUNDS}")
            with tempfile.TemporaryDirectory() as folder:
                compare(prepare(server, count, Path(folder)))


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [200, 2000])
