"""Calendar days in a table's own zone. History is kept by them, on the wall clock."""

from datetime import date, datetime, timedelta, tzinfo

from weirkeep.core.wall_time import DAY, day_number, from_wall_seconds, wall_clock

# Rows by the hour of their timestamp, 24 to a day, under the day's ISO date.
HourlyCounts = dict[str, list[int]]


def day_of(wall: float) -> date:
    return wall_clock(wall).date()


def day_start(day: date) -> float:
    """In wall seconds."""
    return float(day_number(day) * DAY)


def midnight(day: date, zone: tzinfo) -> datetime:
    return from_wall_seconds(day_start(day), zone)


def days_from(first: date, last: date) -> list[date]:
    return [first + timedelta(days=offset) for offset in range((last - first).days + 1)]


def clocks_change_on(day: date, zone: tzinfo) -> bool:
    return midnight(day + timedelta(days=1), zone) - midnight(day, zone) != timedelta(days=1)
