"""Times as seconds since 1970 on the wall clock, where every day has 24 hours, whatever the zone does."""

from datetime import UTC, date, datetime, timedelta, tzinfo

EPOCH = datetime(1970, 1, 1)
HOUR = 3600
DAY = 86_400
# In the order of `date.weekday`. Those of the `calendar` module follow the locale.
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def wall_seconds(moment: datetime, zone: tzinfo) -> float:
    """The time on a clock in `zone`, as seconds since that clock showed 1970."""
    return (moment.astimezone(zone).replace(tzinfo=None) - EPOCH).total_seconds()


def wall_clock(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=seconds)


def from_wall_seconds(seconds: float, zone: tzinfo, *, fold: int = 0) -> datetime:
    return wall_clock(seconds).replace(tzinfo=zone, fold=fold).astimezone(UTC)


def day_number(day: date) -> int:
    return day.toordinal() - EPOCH.toordinal()
