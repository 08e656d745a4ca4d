import os
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.monitoring.columns.shop import YESTERDAY, alarms, insert, next_day, open_shop, orders_on
from tests.support.watching import errors
from weirkeep.app.retention.pruning import prune
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.monitoring.columns import learning
from weirkeep.monitoring.history import load_points
from weirkeep.store.tables import metadata

EVERYTHING = "checks: [{tables: '*.*', columns: all}]"


def history(watcher):
    with watcher.project.store.read() as transaction:
        return {metric: own for (_, metric), own in load_points(transaction, [1], date.min, date.max).items()}


def test_odd_names_types_and_numbers_are_measured(lab, watching):
    nested, nan, infinity = {
        "duckdb": ("INTEGER[], j JSON", "'NaN'", "'Infinity'"),
        "postgresql": ("INTEGER[], j JSON", "'NaN'", "'Infinity'"),
        "sqlite": ("BLOB, j", "'NaN'", "9e999"),
    }[lab.engine]
    lab.sql(f"""CREATE TABLE "Odd ""t"" %s" ("a.b :x %" DOUBLE PRECISION, "select" TEXT, "名前" INTEGER, l {nested})""")
    numbers = ["1", "3", "1e-200", nan, infinity, "1e300", "NULL", "0"]
    rows = ", ".join(f"""({number}, 'it''s', NULL, NULL, '{{}}')""" for number in numbers)
    lab.sql(f"""INSERT INTO "Odd ""t"" %s" VALUES {rows}""")
    watcher = watching(lab, EVERYTHING)
    assert not errors(found := watcher.scan())
    assert not alarms(found)
    stats = {metric.partition(":")[2]: points[-1].detail for metric, points in history(watcher).items()}
    assert stats["a.b :x %"] == {"rows": 8, "values": 4, "zeros": 1, "mean": 1, "spread": 1.225, "min": 0, "max": 3}
    assert stats["select"]["categories"] == {"it's": 8}
    assert (stats["名前"]["values"], stats["l"], stats["j"]) == (0, {"rows": 8, "values": 0}, {"rows": 8, "values": 8})


def test_a_column_that_cannot_be_read_fails_alone(duck, watching):
    duck.sql("CREATE TABLE raw AS SELECT 'x' || range AS a FROM range(9)")
    duck.sql("CREATE VIEW clean AS SELECT a, CAST(a AS INTEGER) AS broken FROM raw")
    found = watching(duck, EVERYTHING).scan()
    assert {(table, column) for table, _, column in errors(found)} == {("clean", "broken")}
    assert "exclude: [broken]" in errors(found)["clean", "null_rate", "broken"]
    assert found["clean", "null_rate", "a"].status == "learning"


def test_an_empty_table_and_a_dropped_one_are_never_healthy(lite, watching):
    lite.sql("CREATE TABLE a (x INTEGER, created_at TIMESTAMP); CREATE TABLE b (x INTEGER)")
    watcher = watching(lite, "checks: [{tables: '*.*', columns: all, not_null: x}]")
    lite.sql("DROP TABLE b")
    verdicts = {(key[0], f.status) for key, f in watcher.scan().items() if key[1] != "schema"}
    assert verdicts == {("a", "learning"), ("b", "error")}


def test_a_very_wide_table_is_read_in_pieces(pg, watching):
    names = [f"m{number}" for number in range(190)]
    pg.sql(f"CREATE TABLE wide ({', '.join(f'{name} INTEGER' for name in names)})")
    insert(pg, [dict(zip(names, range(190), strict=True))], "wide")
    watcher = watching(pg, EVERYTHING)
    assert not errors(watcher.scan())
    assert history(watcher)["whole_table/column:m189"][0].detail["mean"] == 189


def test_days_are_those_of_the_tables_zone_across_a_change_of_clocks(lab, watcher_with, clock):
    clock.now = datetime(2026, 3, 11, 12, tzinfo=UTC)
    moments = [clock.now - timedelta(minutes=20 * step) for step in range(1, 500)]
    lab.sql("CREATE TABLE events (x INTEGER, created_at TIMESTAMPTZ)")
    insert(lab, ({"x": 1, "at": moment} for moment in moments), "events")
    watcher = watcher_with(EVERYTHING)
    watcher.watch(lab.url)
    watcher.set("events", timezone="America/New_York")
    watcher.backfill(30)
    days = Counter(moment.astimezone(ZoneInfo("America/New_York")).date() for moment in moments)
    assert {point.day: point.value for point in history(watcher)["new_rows/column:x"]} == days
    assert days[date(2026, 3, 8)] == 23 * 3


def test_personal_and_many_valued_columns_leave_no_values_in_the_state(lite, watching):
    lite.sql("CREATE TABLE users (first_name TEXT, contact TEXT, note TEXT, salary INTEGER, plan TEXT)")
    rows = ({"a": "Zelda", "b": "z@example.com", "c": f"secret {at}", "d": 987654, "e": "gold"} for at in range(60))
    insert(lite, rows, "users")
    watcher = watching(lite, EVERYTHING)
    watcher.scan()
    with watcher.project.store.read() as transaction:
        state = repr([transaction.execute(table.select()).all() for table in metadata.tables.values()])
    assert [word for word in ("Zelda", "example.com", "secret 1", "987654", "gold") if word in state] == ["gold"]


def test_a_backfill_on_an_unchanged_warehouse_changes_nothing(pg, watching):
    open_shop(pg, amount=None)
    watcher = watching(pg)
    before = {key: finding.message for key, finding in watcher.scan().items()}, history(watcher)
    watcher.backfill(30)
    assert ({key: finding.message for key, finding in watcher.scan().items()}, history(watcher)) == before


def test_an_unchanged_table_costs_no_reading_and_no_history(lite, watching, statements, monkeypatch, clock):
    open_shop(lite)
    # A file that was written a moment ago is never taken for unchanged.
    os.utime(lite.url.removeprefix("sqlite:///"), (0, 0))
    watcher = watching(lite, "checks: [{tables: orders, columns: all, not_null: id}]")
    first = watcher.scan()
    statements.clear()
    monkeypatch.setattr(learning, "load_points", pytest.fail)
    clock.advance(hours=1)
    assert watcher.scan()["orders", "mean", "amount"].message == first["orders", "mean", "amount"].message
    assert not [sql for sql in statements if '"orders"' in sql]


def test_tables_share_statements(duck, watching, statements):
    open_shop(duck, days=1)
    duck.sql("; ".join(f"CREATE TABLE copy_{number} AS FROM orders" for number in range(3)))
    watcher = watching(duck, EVERYTHING)
    statements.clear()
    watcher.scan(full=True)
    # Loads, the columns' stats, their categories, and duplicates.
    assert len([sql for sql in statements if '"orders"' in sql]) == 4
    assert len([sql for sql in statements if '"copy_' in sql]) == 4


def test_old_history_is_dropped(lite, watching, clock):
    open_shop(lite)
    watcher = watching(lite)
    clock.advance(days=170)
    insert(lite, orders_on(clock.now.date() - timedelta(days=1)))
    next_day(lite, clock)
    watcher.scan()
    prune(watcher.project, COMMAND_LINE)
    assert history(watcher)["new_rows/column:amount"][0].day == YESTERDAY - timedelta(days=8)
