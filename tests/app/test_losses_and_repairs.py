"""Rows that go, come twice or come late, and tables that are not what their role suggests."""

from datetime import timedelta

import pytest

from tests.app.test_learning import FRESHNESS, VOLUME, Loader, learned, mark, on_weekdays
from tests.app.test_totals import rebuild
from tests.support.watching import failures
from weirkeep.app.history import table_history
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import InvalidInputError
from weirkeep.monitoring.detector import Mark


@pytest.fixture
def loader(lite, clock):
    return Loader(lite, clock)


@pytest.fixture
def scan_of(lite, watcher, clock):
    """Scans a table without a timestamp, an hour later, with that many rows."""

    def scan(rows):
        rebuild(lite, rows) if rows else lite.sql("DELETE FROM fct_sales")
        clock.advance(hours=1)
        return watcher.scan()[VOLUME].status

    lite.sql("CREATE TABLE fct_sales (id integer)")
    watcher.watch(lite.url)
    return scan


@pytest.mark.parametrize("column", ["created_at timestamp", "note text"])
def test_a_table_emptied_between_backfill_and_first_scan_is_critical(lab, watcher, clock, column):
    lab.sql(f"CREATE TABLE fct_sales ({column}); INSERT INTO fct_sales VALUES ({clock.ago(days=200)})")
    watcher.watch(lab.url)
    watcher.backfill()
    lab.sql("DELETE FROM fct_sales")
    assert failures(watcher.scan()) == {VOLUME: "critical"}


def test_an_early_loss_fails_until_the_rows_are_back(scan_of):
    assert [scan_of(1024), scan_of(1024)] == ["learning"] * 2
    assert {scan_of(10) for _ in range(70)} == {"fail"}
    assert scan_of(1024) == "pass"


@pytest.mark.parametrize("kind", Mark)
def test_an_early_loss_can_be_marked(scan_of, watcher, kind):
    assert [scan_of(1024), scan_of(100)] == ["learning", "fail"]
    assert failures(mark(watcher, kind)) == {}
    assert "fail" not in {scan_of(100) for _ in range(7)}


def test_a_handful_of_rows_may_halve(scan_of):
    assert [scan_of(6), scan_of(2)] == ["learning"] * 2


def test_a_loss_between_backfill_and_first_scan_fails_until_restored(loader, lite, watcher, clock):
    loader.plan(lambda _: 240)
    watcher.watch(lite.url)
    watcher.backfill()
    old = f"FROM fct_sales WHERE created_at < {clock.ago(days=4)}"
    lite.sql(f"CREATE TABLE kept AS SELECT * {old}; DELETE {old}")
    assert len(loader.play(watcher, days=1)[VOLUME]) == 8
    lite.sql("INSERT INTO fct_sales SELECT * FROM kept")
    assert loader.play(watcher, days=0.5) == {}


def test_a_repaired_day_passes_however_long_ago_it_was(loader, lite, watcher):
    loader.plan(lambda offset: 120 if offset == 2 else on_weekdays(offset))
    learned(watcher, lite)
    assert loader.play(watcher, days=5, every_hours=12)[VOLUME][-1] == "Mon 09:30"
    lite.sql("INSERT INTO fct_sales SELECT * FROM fct_sales WHERE date(created_at) = '2026-06-12'")
    assert loader.play(watcher, days=2) == {}


@pytest.mark.parametrize("remedy", ["delete", "mark"])
def test_a_replayed_history_fails_until_it_is_removed_or_marked(loader, lite, watcher, clock, remedy):
    loader.plan(lambda _: 240)
    learned(watcher, lite)
    lite.sql(f"INSERT INTO fct_sales SELECT 2, created_at FROM fct_sales WHERE created_at < {clock.ago(days=3)}")
    assert len(loader.play(watcher, days=3, every_hours=12)[VOLUME]) == 6
    assert "more than its recent loads explain" in watcher.scan()[VOLUME].message
    lite.sql("DELETE FROM fct_sales WHERE id = 2") if remedy == "delete" else mark(watcher, Mark.EXPECTED)
    assert loader.play(watcher, days=1, every_hours=12) == {}


@pytest.mark.parametrize("days_late", [0, 4])
def test_a_young_tables_growth_is_no_surplus(loader, lite, watcher, days_late):
    loader.plan(lambda _: 240, days=range(-days_late, 9), arrives=lambda at: at + timedelta(days=days_late))
    learned(watcher, lite)
    assert VOLUME not in loader.play(watcher, days=4, every_hours=12)


def test_a_backfill_keeps_the_days_that_retention_has_removed(loader, lite, watcher):
    def history():
        return [point.value for point in table_history(watcher.project, COMMAND_LINE, None, "fct_sales", 30).points]

    loader.plan(lambda _: 240)
    learned(watcher, lite)
    before = history()
    lite.sql("DELETE FROM fct_sales WHERE created_at < '2026-06-06 09:00'")
    watcher.backfill()
    assert history() == before


@pytest.mark.parametrize("age", [50, 120, 400])
def test_a_dimension_loaded_once_is_static_but_a_fact_is_stale(lite, watcher, clock, age):
    for name in ("dim_country", "fct_sales"):
        lite.sql(f"""CREATE TABLE {name} (id integer, updated_at timestamp);
                     INSERT INTO {name} VALUES (1, {clock.ago(days=age)})""")
    found = learned(watcher, lite)
    assert failures(found) == {FRESHNESS: "critical"}
    assert "looks static" in found["dim_country", "freshness"].message
    assert found["dim_country", "volume"].details["basis"] == "totals"


def test_a_rebuilt_table_gets_a_day_until_its_cadence_is_known(lite, watcher, clock):
    lite.sql("CREATE TABLE fct_sales (id integer, _loaded_at timestamp)")
    rebuild(lite, 100, f", {clock.ago(hours=25)}")
    assert learned(watcher, lite)[FRESHNESS].status == "pass"
    clock.advance(hours=2)
    assert watcher.scan()[FRESHNESS].status == "fail"


def test_dates_delivered_two_days_late_are_judged_all_night(loader, lite, watcher, clock):
    loader.plan(lambda _: 240, "order_date", stamp="%F", arrives=lambda at: at.replace(hour=8) + timedelta(days=2))
    learned(watcher, lite)
    loader.play(watcher, days=5, every_hours=6)
    for _ in range(8):
        loader.play(watcher, days=0.25, every_hours=6)
        assert watcher.scan()[VOLUME].status == "pass"


def test_a_timestamp_that_most_rows_lack_is_called_out(lab, watcher, clock):
    lab.sql(f"""CREATE TABLE fct_sales (id integer, updated_at timestamp);
                INSERT INTO fct_sales VALUES (1, {clock.ago()}), (2, NULL), (3, NULL)""")
    watcher.watch(lab.url)
    found = watcher.scan()
    assert "2 of 3 rows have no time" in found[FRESHNESS].message
    assert "--timestamp COLUMN" in found[FRESHNESS].message
    assert found[VOLUME].details["basis"] == "totals"


def test_a_queue_may_empty_again_once_that_is_its_normal(scan_of, watcher):
    assert [scan_of(1000), scan_of(0)] == ["learning", "fail"]
    mark(watcher, Mark.NEW_NORMAL)
    assert "fail" not in {scan_of(rows) for rows in (0, 1000, 0, 0, 1000, 0, 1000, 1000)}


def test_a_table_marked_as_empty_has_no_age_to_check(loader, lite, watcher, clock):
    loader.plan(lambda _: 240, days=range(1))
    learned(watcher, lite)
    lite.sql("DELETE FROM fct_sales")
    clock.advance(hours=1)
    assert watcher.scan()[FRESHNESS].status == "error"
    assert mark(watcher, Mark.NEW_NORMAL)[FRESHNESS].status == "learning"


@pytest.mark.parametrize("time", ["1970-01-01 00:00:00", "1900-01-01 00:00:00", "0001-01-01 00:00:00"])
def test_ancient_times_are_stale(lab, watcher, time):
    lab.sql(f"CREATE TABLE fct_sales (updated_at timestamp); INSERT INTO fct_sales VALUES ('{time}')")
    assert failures(learned(watcher, lab)) == {FRESHNESS: "critical"}


def test_volume_by_rows_needs_a_timestamp(scan_of, watcher):
    with pytest.raises(InvalidInputError, match="no timestamp"):
        watcher.set("fct_sales", volume_basis="rows")


def test_broken_rules_name_their_likely_cause(duck, watcher_with):
    duck.sql("CREATE TABLE fct_sales AS SELECT 'NaN'::double AS amount")
    watcher = watcher_with("""checks:
      - {tables: fct_sales, range: {amount: {min: 0}}}
      - {tables: fct_sales, name: negative, sql: "SELECT count(*) FROM {{ table }} WHERE amount < 0"}""")
    watcher.watch(duck.url)
    found = watcher.scan()
    assert "NaN" in found["fct_sales", "range", "amount"].message
    assert "even when it is 0" in found["fct_sales", "negative"].message
