"""Variables such as {today} and {30_days_ago}. They count from an execution's start, however long it waits."""

import re
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

_DISTANCE = re.compile(r"([0-9]{1,5})_(minute|hour|day|week|month|year)s?_(ago|from_now)")
_DAYS = {
    "today": relativedelta(),
    "date": relativedelta(),
    "yesterday": relativedelta(days=-1),
    "tomorrow": relativedelta(days=1),
    "start_of_week": relativedelta(days=-6, weekday=0),
    "start_of_last_week": relativedelta(days=-13, weekday=0),
    "end_of_last_week": relativedelta(days=-7, weekday=6),
    "start_of_month": relativedelta(day=1),
    "start_of_last_month": relativedelta(months=-1, day=1),
    "end_of_last_month": relativedelta(months=-1, day=31),
    "start_of_year": relativedelta(month=1, day=1),
}
DATE_NAMES = ("now", *_DAYS)
_ANY_MOMENT = datetime(2026, 1, 1, tzinfo=UTC)


def date_variable(name: str, now: datetime) -> str | None:
    """`now` is in the playbook's time zone. None if there is no such variable."""
    if name in _DAYS:
        return (now.date() + _DAYS[name]).isoformat()
    if not (found := _DISTANCE.fullmatch("0_hours_ago" if name == "now" else name)):
        return None
    amount, unit = int(found[1]) * (-1 if found[3] == "ago" else 1), found[2] + "s"
    try:
        if unit in ("minutes", "hours"):
            # Through UTC, since an hour is an hour also when the clocks change.
            moment = now.astimezone(UTC) + timedelta(**{unit: amount})
            return moment.astimezone(now.tzinfo).isoformat(timespec="seconds")
        return (now.date() + relativedelta(**{unit: amount})).isoformat()  # type: ignore[arg-type]
    except (ValueError, OverflowError):
        return None


def is_date_variable(name: str) -> bool:
    return date_variable(name, _ANY_MOMENT) is not None
