"""Weeks of loads, played with a moving clock."""

from datetime import UTC, date, datetime, timedelta
from random import Random

import pytest

from tests.support.watching import by_check, errors, failures
from weirkeep.app import learning
from weirkeep.app.history import table_history
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import ConflictError
from weirkeep.monitoring.backfill import DayRange
from weirkeep.monitoring.detector import Mark
from weirkeep.store.tables import metric_history, monitors

VOLUME, FRESHNESS = ("fct_sales", "volume"), ("fct_sales", "freshness")


class Loader:
    """Plans a table's rows, and inserts those whose time has come."""

    def __init__(self, lab, clock):
        self.lab, self.clock, self.planned = lab, clock, []

    def plan(self, rows_on, column="created_at", days=range(-60, 15), hours=(0, 24), arrives=None, stamp="%F %T"):
        """`rows_on` takes the day's distance from today. `arrives` maps a timestamp to when it is loaded."""
        self.lab.sql(f"CREATE TABLE fct_sales (id integer, {column} {'date' if stamp == '%F' else 'timestamp'})")
        today, noise = self.clock().replace(hour=0, minute=0), Random(1)
        for offset in days:
            count = round(rows_on(offset) * noise.uniform(0.97, 1.03))
            for row in range(count):
                at = today + timedelta(days=offset, hours=hours[0] + (hours[1] - hours[0]) * (row + 0.5) / count)
                self.planned.append((arrives(at) if arrives else at, at.strftime(stamp)))
        self.load()

    def load(self):
        due = [stamp for arrival, stamp in self.planned if arrival <= self.clock()]
        self.planned = [row for row in self.planned if row[0] > self.clock()]
        if due:
            self.lab.sql("INSERT INTO fct_sales VALUES " + ",".join(f"(1, '{stamp}')" for stamp in due))

    def play(self, watcher, days, every_hours=3):
        """The times at which each check failed."""
        failed = {}
        for _ in range(int(days * 24 / every_hours)):
            self.clock.advance(hours=every_hours)
            self.load()
            found = watcher.scan()
            assert errors(found) == {}
            for key in failures(found):
                failed.setdefault(key, []).append(f"{self.clock():%a %H:%M}")
        return failed


@pytest.fixture
def loader(lite, clock):
    return Loader(lite, clock)


def learned(watcher, lab):
    watcher.watch(lab.url)
    watcher.backfill()
    return watcher.scan()


def mark(watcher, kind, **which):
    return by_check(learning.mark(watcher.project, COMMAND_LINE, "wh", "fct_sales", kind, **which).findings)


def on_weekdays(offset):
    return 240 if (2 + offset) % 7 < 5 else 0


def test_a_half_loaded_day_is_caught_on_the_first_day_with_its_range_and_reason(lab, watcher, clock):
    Loader(lab, clock).plan(lambda offset: 120 if offset == -1 else 240)
    finding = learned(watcher, lab)[VOLUME]
    low, high = finding.details["expected_range"]
    assert (finding.status, finding.severity) == ("fail", "high")
    assert finding.details["value"] < 125 < 190 < low < 240 < high < 290
    assert finding.message.startswith("On Tuesday 2026-06-09 it got 1")
    assert f"below the {low:.0f} to {high:.0f}" in finding.message


def test_with_too_little_history_it_is_learning(loader, lite, watcher):
    loader.plan(lambda _: 240, days=range(-3, 1))
    assert learned(watcher, lite)[VOLUME].status == "learning"


def test_scans_alone_build_the_history(loader, lite, watcher):
    loader.plan(lambda offset: 100 if offset == 13 else 240)
    watcher.watch(lite.url)
    assert loader.play(watcher, days=14, every_hours=24) == {VOLUME: ["Wed 09:30"]}


def test_a_backfill_of_an_unchanged_warehouse_changes_nothing(loader, lite, watcher):
    def state():
        with watcher.project.store.read() as transaction:
            return [transaction.execute(t.select().order_by(*t.primary_key)).all() for t in (metric_history, monitors)]

    loader.plan(on_weekdays)
    found = learned(watcher, lite)
    before = state()
    watcher.backfill()
    learning.backfill(watcher.project, COMMAND_LINE, "wh", DayRange(3, date(2026, 6, 2)))
    assert state() == before
    assert {key: f.message for key, f in watcher.scan().items()} == {key: f.message for key, f in found.items()}


def test_a_backfill_replaces_only_its_own_days(loader, lite, watcher):
    loader.plan(lambda _: 240)
    learned(watcher, lite)
    lite.sql("DELETE FROM fct_sales WHERE created_at BETWEEN '2026-06-01' AND '2026-06-05'")
    learning.backfill(watcher.project, COMMAND_LINE, "wh", DayRange(1, date(2026, 6, 3)))
    points = table_history(watcher.project, COMMAND_LINE, None, "fct_sales", 9).points
    assert [point.value == 0 for point in points] == [False, True, True, *[False] * 6]


def test_idle_weekends_and_nights_raise_no_alarm_but_a_missing_monday_does(loader, lite, watcher):
    loader.plan(lambda offset: on_weekdays(offset) / 4 if offset != 12 else 0, hours=(8, 18))
    learned(watcher, lite)
    assert loader.play(watcher, days=11.875) == {}
    failed = loader.play(watcher, days=1)
    assert failed[FRESHNESS][0] == "Mon 12:30"
    assert failed[VOLUME][0] == "Tue 00:30"


def test_fridays_half_load_is_not_forgotten_over_the_weekend(loader, lite, watcher):
    loader.plan(lambda offset: 120 if offset == 2 else on_weekdays(offset))
    learned(watcher, lite)
    failed = loader.play(watcher, days=7, every_hours=24)
    assert failed == {VOLUME: ["Sat 09:30", "Sun 09:30", "Mon 09:30"]}


def test_a_persons_sla_wins_over_the_cadence(loader, lite, watcher, clock):
    loader.plan(lambda offset: 240 if offset % 7 == 4 else 0, hours=(2, 3))
    assert learned(watcher, lite)[FRESHNESS].details["sla_source"] == "learned"
    assert failures(watcher.scan()) == {}
    watcher.set("fct_sales", sla_minutes=1440)
    assert failures(watcher.scan()) == {FRESHNESS: "high"}
    with pytest.raises(ConflictError, match="set by a person"):
        mark(watcher, Mark.EXPECTED)


def test_a_long_outage_never_becomes_normal(loader, lite, watcher):
    loader.plan(lambda _: 240, days=range(-60, 0))
    learned(watcher, lite)
    failed = loader.play(watcher, days=300, every_hours=24 * 20)
    assert len(failed[VOLUME]) == len(failed[FRESHNESS]) == 15


def test_a_dip_in_a_busy_hour_is_caught_before_the_day_is_over(duck, watcher, clock):
    duck.sql(f"""CREATE TABLE fct_sales AS SELECT i AS id, TIMESTAMP {clock.ago()} - to_seconds(12 * i) AS created_at
                 FROM range(300000) t(i)""")
    assert failures(learned(watcher, duck)) == {}
    duck.sql("DELETE FROM fct_sales WHERE date_trunc('hour', created_at) = '2026-06-10 08:00' AND id % 4 > 0")
    finding = watcher.scan()[VOLUME]
    assert (finding.status, finding.details["value"]) == ("fail", 75)
    assert finding.message.startswith("From 08:00 to 09:00 today")


def next_morning(at):
    return datetime(at.year, at.month, at.day, 4, tzinfo=UTC) + timedelta(days=1)


@pytest.mark.parametrize(("column", "stamp"), [("created_at", "%F %T"), ("order_date", "%F")])
def test_whole_days_delivered_next_morning_are_not_late_until_one_is_missing(loader, lite, watcher, column, stamp):
    loader.plan(lambda offset: 48 if offset != 6 else 0, column, arrives=next_morning, stamp=stamp)
    assert failures(learned(watcher, lite)) == {}
    assert loader.play(watcher, days=6.75, every_hours=1) == {}
    assert loader.play(watcher, days=0.75, every_hours=1).keys() == {VOLUME, FRESHNESS}


def test_a_habit_of_late_delivery_is_learned(loader, lite, watcher):
    def next_sync(at):
        return at.replace(minute=0, second=0) + timedelta(hours=8 - at.hour % 8)

    loader.plan(lambda _: 48, arrives=next_sync)
    learned(watcher, lite)
    loader.play(watcher, days=2, every_hours=1)
    assert loader.play(watcher, days=3, every_hours=1) == {}


def test_an_expected_alarm_clears_and_teaches_nothing(loader, lite, watcher):
    loader.plan(lambda offset: 600 if offset in (-1, 2) else 240)
    assert failures(learned(watcher, lite)).keys() == {VOLUME}
    assert "marked as expected" in mark(watcher, Mark.EXPECTED)[VOLUME].message
    assert failures(mark(watcher, None)).keys() == {VOLUME}
    assert failures(mark(watcher, Mark.EXPECTED)) == {}
    assert loader.play(watcher, days=4, every_hours=24) == {VOLUME: ["Sat 09:30"]}


def test_a_new_normal_is_learned_at_once(loader, lite, watcher):
    loader.plan(lambda offset: 240 if offset < -1 or offset == 3 else 600)
    learned(watcher, lite)
    assert failures(mark(watcher, Mark.NEW_NORMAL)) == {}
    assert loader.play(watcher, days=5, every_hours=24) == {VOLUME: ["Sun 09:30"]}


def test_a_marked_silence_is_excused_for_a_while(loader, lite, watcher, clock):
    loader.plan(lambda _: 240, days=range(-60, 1))
    learned(watcher, lite)
    clock.advance(hours=5)
    assert failures(watcher.scan()).keys() == {FRESHNESS}
    assert failures(mark(watcher, Mark.EXPECTED)) == {}
    clock.advance(hours=4)
    assert failures(watcher.scan()) == {}
    clock.advance(hours=2)
    assert failures(watcher.scan()).keys() == {FRESHNESS}


def test_losing_old_rows_is_caught_although_each_new_day_is_normal(loader, lite, watcher):
    loader.plan(lambda _: 240)
    learned(watcher, lite)
    loader.play(watcher, days=1)
    lite.sql("DELETE FROM fct_sales WHERE created_at < '2026-05-20'")
    assert loader.play(watcher, days=0.25).keys() == {VOLUME}
