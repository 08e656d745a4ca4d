"""Time zones by name."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.wording import one_line

_OFFSET = re.compile(r"(?:UTC)?([+-])([01]\d|2[0-3]):([0-5]\d)")


def known_zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def zone_named(name: str, *, or_offset: bool = True) -> tzinfo:
    """An IANA name or an offset such as +05:30. `str` of the result gives a name that is read back here."""
    if or_offset and (found := _OFFSET.fullmatch(name)):
        return timezone(int(found[1] + "1") * timedelta(hours=int(found[2]), minutes=int(found[3])))
    if zone := known_zone(name):
        return zone
    usual = f"Use a name such as Europe/Berlin{', or an offset like +05:30' * or_offset}."
    fix = did_you_mean(name[:64], available_timezones(), usual)
    raise InvalidInputError(f"'{one_line(name, 64)}' is not a time zone.", fix)


def zone_or_offset(name: str, offset_seconds: float) -> tzinfo:
    """A server's zone. Its name may be private, such as 'localtime', and then only its present offset is known."""
    return (None if name == "localtime" else known_zone(name)) or timezone(timedelta(seconds=offset_seconds))
