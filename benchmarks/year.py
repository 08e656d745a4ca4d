"""A year of hourly scans of 20 tables, in process on a moved clock: `python -m benchmarks.year [DAYS]`.

It does what `weirkeep scan` does from cron, so retention has to happen by itself. It goes on for a month past the
year, since the audit log's retention begins only then.
"""

import random
import sys
import tempfile
import time
from contextlib import closing
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from tests.support.postgres import find_programs, running_postgres
from tests.support.receiver import Receiver
from tests.support.watching import MovingClock, Watcher
from weirkeep.app.project import Project
from weirkeep.app.response.pipeline import scan_and_respond
from weirkeep.core.actors import COMMAND_LINE

DAYS, DAYS_BEFORE, DAYS_A_LINE = 396, 90, 33
TABLES = [*(f"hourly_{n}" for n in range(10)), *(f"nightly_{n}" for n in range(10))]
WITH_COLUMN_CHECKS = ["hourly_0", "hourly_1", "nightly_0", "nightly_1"]
SHOWN = ("signals", "metric_history", "findings", "incidents", "assessments", "alert_outbox", "audit_log")
HOURS_BETWEEN_STALLS = 72


class Shop:
    """A warehouse that keeps 90 days of rows. Every three days or so, one table's loads stall for a while."""

    def __init__(self, cursor: Any, now: datetime) -> None:
        self.cursor, self.random = cursor, random.Random(1)
        self.stalled_until: dict[str, datetime] = {}
        for table in TABLES:
            cursor.execute(f"CREATE TABLE {table} (state text, total float8, loaded_at timestamp)")
            cursor.execute(f"CREATE INDEX ON {table} (loaded_at)")
        hours = (now - timedelta(hours=ago) for ago in range(DAYS_BEFORE * 24, -1, -1))
        self._insert([each for hour in hours for each in self._rows(hour)])

    def load(self, now: datetime) -> None:
        if self.random.random() < 1 / HOURS_BETWEEN_STALLS:
            self.stalled_until[self.random.choice(TABLES)] = now + timedelta(hours=self.random.randint(8, 60))
        self._insert(self._rows(now))
        if now.hour == 2 and now.weekday() == 0:
            oldest = (now - timedelta(days=DAYS_BEFORE)).date()
            self.cursor.execute(";".join(f"DELETE FROM {table} WHERE loaded_at < '{oldest}'" for table in TABLES))
            self.cursor.execute(f"VACUUM ANALYZE {', '.join(TABLES)}")

    def _rows(self, now: datetime) -> list[tuple[str, str]]:
        chance, at = self.random, f"{now - timedelta(minutes=20):%Y-%m-%d %H:%M}"
        return [
            (table, f"('{chance.choice(['open', 'paid'])}', {chance.uniform(5, 90):.2f}, '{at}')")
            for table in TABLES
            if now >= self.stalled_until.get(table, now)
            for _ in range(1 if table.startswith("hourly") else chance.randint(20, 26) * (now.hour == 2))
        ]

    def _insert(self, rows: list[tuple[str, str]]) -> None:
        by_table = groupby(sorted(rows), lambda row: row[0])
        inserts = (f"INSERT INTO {table} VALUES {', '.join(row[1] for row in own)}" for table, own in by_table)
        self.cursor.execute(";".join(inserts) + "; SELECT pg_stat_force_next_flush()")


def describe(project: Project, day: int, scans: list[float]) -> None:
    with project.store.read() as transaction:
        rows = [transaction.exec_driver_sql(f"SELECT count(*) FROM {name}").scalar() for name in SHOWN]
        pages, size = (transaction.exec_driver_sql(f"PRAGMA page_{what}").scalar() for what in ("count", "size"))
    figures = (pages * size / 1e6, psutil.Process().memory_info().rss / 1e6, median(scans) * 1e3, max(scans) * 1e3)
    print(f"{day:5}", *(f"{each:10.1f}" for each in figures), *(f"{each:14,}" for each in rows), flush=True)


def main(days: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Receiver() as receiver,
        running_postgres(find_programs() or sys.exit("PostgreSQL's programs are not installed.")) as server,
        closing(server.connect()) as database,
    ):
        checks = f"checks: [{{tables: {[f'public.{name}' for name in WITH_COLUMN_CHECKS]}, columns: all}}]"
        Path(folder, "weirkeep.yaml").write_text(f"alerts: [{{webhook: '{receiver.url}'}}]\n{checks}\n")
        clock = MovingClock()
        shop = Shop(database.cursor(), clock())
        with Project(Path(folder), {}, clock) as project:
            Watcher(project).watch(server.url("postgres"))
            Watcher(project).backfill(DAYS_BEFORE)
            headings = ("state MB", "memory MB", "scan ms", "worst ms")
            print("  day", *(f"{each:>10}" for each in headings), *(f"{each:>14}" for each in SHOWN))
            scans, total = [], 0.0
            for hour in range(1, days * 24 + 1):
                clock.advance(hours=1)
                shop.load(clock())
                started = time.process_time()
                scan_and_respond(project, COMMAND_LINE)
                scans.append(time.process_time() - started)
                if hour % (DAYS_A_LINE * 24) == 0 or hour == days * 24:
                    describe(project, hour // 24, scans)
                    scans, total = [], total + sum(scans)
            alerts = receiver.events.count("incident.opened")
    print(f"{days * 24:,} scans took {total:,.0f} s of processor time, and alerted of {alerts} incidents.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else DAYS)
