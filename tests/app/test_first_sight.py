"""What is made of a table must not depend on the hour of its first scan. Time zones let one scan fall in every hour."""

from datetime import timedelta
from random import Random
from zoneinfo import ZoneInfo

from tests.support.watching import START, errors

# The minutes between rows, and the hours of the day that have any.
KINDS = {"stream": (30, range(24)), "hourly": (60, range(24)), "office": (30, range(8, 19))}


class Tables:
    def __init__(self, lab, clock, watcher, seed):
        self.lab, self.clock, self.watcher, self.random = lab, clock, watcher, Random(seed)
        self.planned, self.zones = {}, {}
        clock.now = START.replace(minute=self.random.randrange(60))

    def plan(self, kind, hour, arrives=lambda at: at):
        """A table where it is now that hour of the day."""
        zone, (step, hours) = f"Etc/GMT{(START.hour - hour + 12) % 24 - 12:+}", KINDS[kind]
        midnight = self.clock().astimezone(ZoneInfo(zone)).replace(hour=0, minute=0)
        first = midnight - timedelta(days=9, minutes=-self.random.randrange(step))
        times = (first + timedelta(minutes=step * row) for row in range(13 * 1440 // step))
        self.planned[kind, hour] = [(arrives(at), at) for at in times if at.hour in hours]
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
        self.watcher.backfill(9)
        return self.after(0)

    def after(self, hours):
        self.clock.advance(hours=hours)
        self.load()
        found = self.watcher.scan()
        assert errors(found) == {}
        return {(kind, hour): found[f"{kind}_{hour}", "freshness"].status for kind, hour in self.planned}

    def stall(self):
        for rows in self.planned.values():
            rows.clear()


def test_a_stall_fails_whatever_the_hour_of_the_first_scan(lite, clock, watcher):
    tables = Tables(lite, clock, watcher, 1)
    for hour in range(24):
        for kind in KINDS:
            tables.plan(kind, hour)
    assert set(tables.first_scan().values()) == {"pass"}
    tables.stall()
    unnoticed = [key for key, status in tables.after(12).items() if status != "fail"]
    # Twelve hours from the evening on are the office's night.
    assert [(kind, hour) for kind, hour in unnoticed if kind != "office" or 1 <= hour <= 16] == []


def test_rows_that_stop_at_midnight_are_in_doubt_until_the_next_ones_show_why(lite, clock, watcher):
    tables = Tables(lite, clock, watcher, 0)
    tables.plan("stream", 9, lambda at: max(at, at.replace(hour=11)) if at.day == START.day else at)
    assert [*tables.first_scan().values(), *tables.after(3).values()] == ["learning", "pass"]
    tables.stall()
    assert tables.after(12) == {("stream", 9): "fail"}


def test_whole_days_raise_no_alarm_once_one_has_been_seen_to_arrive(lite, clock, watcher):
    tables = Tables(lite, clock, watcher, 0)
    for hour in (0, 5, 12, 23):
        for kind in ("stream", "office"):
            tables.plan(kind, hour, lambda at: at.replace(hour=4, minute=0) + timedelta(days=1))
    tables.first_scan()
    for since in range(4, 56, 4):
        alarms = [key for key, status in tables.after(4).items() if status == "fail"]
        assert [(kind, hour) for kind, hour in alarms if since >= (4 - hour) % 24] == []
