"""How fast the console's pages answer on a large project: `python -m benchmarks.console [TABLES] [--keep FOLDER]`."""

import argparse
import json
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import quantiles

from benchmarks.measuring import WEIRKEEP
from tests.support.served import Person, Served
from tests.support.servers import free_port
from tests.support.watching import MovingClock, Watcher
from weirkeep.app.project import Project
from weirkeep.app.response.pipeline import scan_and_respond
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.clock import system_clock

DAYS, ROUNDS, BROKEN_SOURCES = 90, 30, 40
TABLE = "/connections/wh/table?name=main.raw_0"
PAGES = (
    *(
        "/",
        "/incidents",
        "/incidents?show=over",
        "/incidents/inc_1",
        "/incidents/inc_3",
        "/inbox",
        "/inbox/prop_1",
        "/tables",
    ),
    *("/tables?q=fct_1&status=pass", TABLE, f"{TABLE}&days=90", "/lineage", "/lineage?table=main.stg_0"),
    *("/lineage?table=main.stg_0&column=amount", "/connections", "/connections/wh", "/connections/wh/discover"),
    *("/audit", "/audit?q=raw_1", "/settings/users", "/settings/alerts", "/settings/api"),
)


def build(folder: Path, tables: int) -> None:
    """Half are sources, loaded every hour. The others are views on them, two deep."""
    clock, file = MovingClock(system_clock() - timedelta(hours=1)), folder / "shop.sqlite"
    (folder / "weirkeep.yaml").write_text("checks: [{tables: [main.raw_0, main.raw_1, main.raw_2], columns: all}]")
    with closing(sqlite3.connect(file)) as shop, Project(folder, {}, clock) as project:
        columns = ", ".join(f"'x' AS note_{n}" for n in range(8))
        shop.executescript(f"""BEGIN;
            CREATE TEMP TABLE hours AS
            WITH RECURSIVE h(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM h LIMIT {24 * DAYS})
            SELECT n AS id, n % 7 AS amount, {columns}, datetime({clock.ago()}, -n || ' hours') AS updated_at
            FROM h;""")
        for n in range(tables // 2):
            shop.execute(f"CREATE TABLE raw_{n} AS SELECT * FROM hours")
        for n in range(tables // 4):
            shop.execute(f"CREATE VIEW stg_{n} AS SELECT * FROM raw_{n}")
            shop.execute(f"CREATE VIEW fct_{n} AS SELECT id, amount, updated_at FROM stg_{n // 5}")
        shop.commit()
        watcher = Watcher(project)
        watcher.watch(f"sqlite:///{file}")
        watcher.backfill(DAYS)
        # Sources that stop at different times are an incident each. A migration is one, with a proposal for each table.
        stops = [f"DELETE FROM raw_{n} WHERE id < {30 + 12 * n}" for n in range(BROKEN_SOURCES)]
        migration = [f"ALTER TABLE raw_{tables // 8 + n} ADD COLUMN extra" for n in range(BROKEN_SOURCES)]
        for statements in ([], migration, stops):
            shop.executescript(";".join(statements))
            scan_and_respond(project, COMMAND_LINE)
            clock.advance(minutes=20)


def measure(person: Person, label: str, work: Callable[[], object] | None = None) -> None:
    """`work` is repeated for as long as pages are being asked for."""
    times, done = defaultdict(list), []
    with ThreadPoolExecutor(1) as pool:
        background = pool.submit(lambda: [work() for _ in iter(lambda: bool(done), True)] if work else [])
        for _ in range(ROUNDS):
            for page in PAGES:
                started = time.perf_counter()
                person.get(page).raise_for_status()
                times[page].append(1000 * (time.perf_counter() - started))
        done.append(True)
    print(f"\n{label}, with {len(background.result())} scans: median and 95th percentile of {ROUNDS} requests")
    for page, own in times.items():
        cuts = quantiles(own, n=20, method="inclusive")
        print(f"  {page:60}{cuts[9]:6.0f} ms{cuts[18]:6.0f} ms", flush=True)


def browse(folder: Path) -> None:
    command = [WEIRKEEP, "serve", "--port", str(free_port()), "--json"]
    with (
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server,
        ExitStack() as stack,
    ):
        stack.callback(server.terminate)
        assert server.stdout
        site = Served(stack.enter_context(Project(folder, {})), json.loads(server.stdout.readline())["console"], stack)
        person, api = site.person(), site.api()
        measure(person, "Idle")
        scan = partial(subprocess.run, [WEIRKEEP, "scan", "--full"], cwd=folder, capture_output=True)
        measure(person, "While another process scans", scan)
        scan_here = partial(api.post, "/connections/1/scan", json={"full": True}, timeout=600)
        measure(person, "While the server itself scans", lambda: scan_here().raise_for_status())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=int, nargs="?", default=2000)
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="Build the project here, or use the one built here."
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as place:
        kept = (options.keep or Path(place)).absolute() / f"{options.tables}_tables"
        if not (built := kept / "built").exists():
            shutil.rmtree(kept, ignore_errors=True)
            kept.mkdir(parents=True)
            build(kept, options.tables)
            built.touch()
        browse(kept)
