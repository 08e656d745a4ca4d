"""How long an HTTP answer asks us to wait."""

from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def asked_wait(headers: Mapping[str, str], now: datetime) -> float | None:
    """In seconds. A date is compared with the server's own clock, which may differ from ours."""
    asked = headers.get("retry-after", "").strip()
    whole, _, fraction = asked.partition(".")
    if (whole + fraction).isdecimal() and whole:
        return float(f"{whole[:9]}.{fraction}")
    if until := _moment(asked):
        return max(0, (until - (_moment(headers.get("date", "")) or now)).total_seconds())
    return None


def _moment(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
