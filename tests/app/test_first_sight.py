"""What is made of a table must not depend on the hour of its first scan. Time zones let one scan fall in every hour."""

from datetime import timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from tests.support.watching import START, errors

# The minutes between rows, and the hours of the day that have any.
KINDS = {"stream": (30, range(24)), "hourly": (60, range(24)), "office": (30, range(8, 19))}
DAYS = 16


def whole_days(at):
    return at.replace(hour=4, minute=0) + timedelta(days=1)


def all_there_is_at_two(at):
    return at.replace(hour=2, minute=0) + timedelta(days=at.hour >= 2)


class Tables:
    def __init__(self, lab, clock, watcher, seed, days_later=0):
        self.lab, self.clock, self.watcher, self.random = lab, clock, watcher, Random(seed)
        self.planned, self.zones = {}, {}
        clock.now = START.replace(minute=self.random.randrange(60)) + timedelta(days=days_later)

    def plan(self, kind, hour, arrives=lambda at: at, weekdays=7):
        """A table where it is now that hour of the day."""
        zone, (step, hours) = f"Etc/GMT{(START.hour - hour + 12) % 24 - 12:+}", KINDS[kind]
        midnight = self.clock().astimezone(ZoneInfo(zone)).replace(hour=0, minute=0)
        first = midnight - timedelta(days=DAYS, minutes=-self.random.randrange(step))
        times = (first + timedelta(minutes=step * row) for row in range((DAYS + 4) * 1440 // step))
        self.planned[kind, hour] = [(arrives(at), at) for at in times if at.hour in hours and at.weekday() < weekdays]
        self.zones[f"{kind}_{hour}"] = zone
        self.lab.sql(f"CREATE TABLE {kind}_{hour} (id integer, created_at timestamp)")

    def load(self):
        for (kind, hour), rows in self.planned.items():
            if due := [f"(1, '{at:%F %T}')" for arrival, at in rows if arrival <= self.clock()]:
                self.lab.sql(f"INSERT INTO {kind}_{hour} VALUES {','.join(due)}")
                rows[:] = [row for row in rows if row[0] > self.clock()]

    def first_scan(self):
        self.load()
        self.watcher.watch(self.lab.url)
        for name, zone in self.zones.items():
            self.watcher.set(name, timezone=zone)
        self.watcher.backfill(DAYS)
        return self.after(0)

    def after(self, hours):
        self.clock.advance(hours=hours)
        self.load()
        found = self.watcher.scan()
        assert errors(found) == {}
        self.alarms = [key for key, finding in found.items() if finding.status == "fail"]
        return {(kind, hour): found[f"{kind}_{hour}", "freshness"].status for kind, hour in self.planned}

    def stall(self):
        for rows in self.planned.values():
            rows.clear()


def test_a_stall_is_never_healthy_whatever_the_hour_of_the_first_scan(lite, clock, watcher):
    tables = Tables(lite, clock, watcher, 1)
    for hour in range(24):
        for kind in KINDS:
            tables.plan(kind, hour)
    assert set(tables.first_scan().values()) == {"pass"}
    tables.stall()
    for (kind, hour), status in tables.after(12).items():
        if kind != "office" or 9 <= hour <= 16:
            assert status == "fail", (kind, hour)
        elif 1 <= hour <= 7:
            # Before the office opens, nothing tells it from one that is synced each night.
            assert status == "learning", hour
    assert set(tables.after(48).values()) == {"fail"}


def test_rows_that_stop_at_midnight_are_in_doubt_until_the_next_ones_show_why(lite, clock, watcher):
    tables = Tables(lite, clock, watcher, 0)
    tables.plan("stream", 9, lambda at: max(at, at.replace(hour=11)) if at.day == START.day else at)
    assert [*tables.first_scan().values(), *tables.after(3).values()] == ["learning", "pass"]
    # One catching up may be a sync, but prompt rows on a second day are not.
    assert [tables.after(hours) for hours in (11, 1, 1)] == [{("stream", 9): "pass"}] * 3
    tables.stall()
    assert tables.after(12) == {("stream", 9): "fail"}


@pytest.mark.parametrize(("days_later", "weekdays", "arrives"), [(0, 7, all_there_is_at_two), (5, 5, whole_days)])
def test_a_nightly_sync_raises_no_alarm_in_its_first_days(lite, clock, watcher, days_later, weekdays, arrives):
    tables = Tables(lite, clock, watcher, 0, days_later)
    # Between midnight and the sync, a first scan cannot tell it from an outage of a whole day.
    for hour in (5, 12, 23):
        for kind in ("stream", "office"):
            tables.plan(kind, hour, arrives, weekdays)
    tables.first_scan()
    for _ in range(14):
        assert tables.alarms == []
        tables.after(4)


def test_a_table_that_had_stalled_before_its_first_scan_fails_unless_a_sync_could_explain_it(lite, clock, watcher):
    tables, never = Tables(lite, clock, watcher, 2), clock() + timedelta(days=9)
    quiet_hours = {9: 5, 16: 5, 23: 5, 7: 33}
    for hour, hours in quiet_hours.items():
        tables.plan("stream", hour, lambda at, ago=timedelta(hours=hours): at if at < clock() - ago else never)
    statuses = tables.first_scan()
    assert [statuses["stream", hour] for hour in (9, 16, 23)] == ["learning", "fail", "fail"]
    assert ("stream_7", "volume") in tables.alarms
