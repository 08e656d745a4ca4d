"""From `connect` to Dagster's UI, at two sizes: `python -m benchmarks.tables [--no-ui] [TABLES]...`.

Each step's processor time and memory may grow no faster than the tables do. The UI is tried at the last size.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import dagster_ui
from benchmarks.measuring import WEIRKEEP, Run, conclude, report, run
from benchmarks.scan import COLUMNS, Bench
from tests.support.postgres import PostgresServer, find_programs, running_postgres
from weirkeep.app.code_locations import code_folder

PER_SCHEMA, ROWS = 200, 112
# One table in so many has had no load for a week.
STALE = 250
# For the noise between two runs of the same thing.
TOLERANCE = 1.2
STEPS = {
    "connect": ("connect", "wh", "URL"),
    "enroll": ("enroll", "wh", "--all"),
    "backfill of 28 days": ("backfill", "wh", "--days", 28),
    "scan": ("scan", "--full", "--json"),
    "status": ("status",),
}


def create_tables(server: PostgresServer, count: int, folder: Path) -> Bench:
    """Four loads a day, for four weeks."""
    names = [f"mart_{number // PER_SCHEMA:03}.fct_{number:05}" for number in range(count)]
    bench = Bench(server, server.new_database(), names, folder, ROWS)
    moment = "now() - interval '6 hours' * (n - 1) AS updated_at"
    values = ", ".join(f"{value} AS {name}" for name, value in COLUMNS.items())
    # Text of a known length spares each table a second one, and an index, for long values.
    values = values.replace("' AS", "'::varchar(40) AS").replace("'guest' || n || '@example.test'", "'guest'")
    server.sql(f"CREATE TABLE model AS SELECT {values}, {moment} FROM generate_series(1, {ROWS}) n", bench.database)
    server.sql(";".join({f"CREATE SCHEMA {name.partition('.')[0]}" for name in names}), bench.database)
    bench.for_each_table("CREATE TABLE {table} AS TABLE model")
    stopped = (f"DELETE FROM {name} WHERE updated_at > now() - interval '7 days'" for name in names[::STALE])
    server.sql(f"{';'.join(stopped)}; DROP TABLE model; ANALYZE pg_class, pg_attribute, pg_namespace", bench.database)
    return bench


def take_steps(bench: Bench) -> dict[str, Run]:
    runs, url = {}, bench.server.url(bench.database)
    for label, words in STEPS.items():
        given = [url if word == "URL" else word for word in words]
        # A failing check makes it exit with 1.
        runs[label] = done = run(WEIRKEEP, *given, folder=bench.folder, statuses=(0, 1))
        report(label, [done], f"{done.processor_seconds:.1f} s of processor")
    # Counted as text, since this process's own memory would show in that of the next one that it starts.
    assert runs["scan"].output.count(f'"row_count": {ROWS}') >= len(bench.tables) - len(bench.tables[::STALE])
    ticks = run(sys.executable, "-m", "benchmarks.ticks", bench.folder, folder=code_folder())
    each = json.loads(ticks.output)
    runs["a tick of every sensor"] = Run(sum(each.values()), ticks.megabytes, "", sum(each.values()))
    worst = ", ".join(f"{name} {each[name] * 1000:.0f} ms" for name in sorted(each, key=each.get, reverse=True)[:3])
    report("a tick of every sensor, in processor time", [runs["a tick of every sensor"]], worst)
    location = run(sys.executable, "-m", "benchmarks.location", bench.folder, folder=code_folder())
    runs["loading warehouse_tables"] = location
    report("loading warehouse_tables", [location], location.output.strip())
    print(f"The state takes {(bench.folder / '.weirkeep/state.db').stat().st_size / 2**20:.0f} MB.")
    return runs


def outgrown(small: dict[str, Run], large: dict[str, Run], factor: float) -> list[str]:
    print(f"\nWith {factor:g} times the tables")
    missed = []
    for label, before in small.items():
        time, memory = large[label].processor_seconds / before.processor_seconds, large[label].megabytes
        print(f"{label:30}{time:5.1f} times the processor time{memory / before.megabytes:5.1f} times the memory")
        missed += [f"{label} grows no faster"] * (max(time, memory / before.megabytes) > factor * TOLERANCE)
    return missed


def main(counts: list[int], *, with_ui: bool) -> None:
    measured, missed = [], []
    with running_postgres(find_programs()) as server, TemporaryDirectory() as root:
        for count in counts:
            print(f"\n{count:,} tables", flush=True)
            (folder := Path(root, str(count))).mkdir()
            measured.append(take_steps(bench := create_tables(server, count, folder)))
        if len(counts) > 1:
            missed += outgrown(measured[0], measured[-1], counts[-1] / counts[0])
        if with_ui:
            missed += dagster_ui.try_out(bench.folder, stale=bench.tables[::STALE])
    conclude(missed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=int, default=[2000, 20_000])
    parser.add_argument("--no-ui", action="store_true")
    asked = parser.parse_args()
    main(asked.tables, with_ui=not asked.no_ui)
