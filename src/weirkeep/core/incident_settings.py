"""The sections of `weirkeep.yaml` on incidents, their owners and maintenance. `docs/incidents.md` describes them."""

from datetime import UTC, datetime, time, timedelta
from typing import Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from weirkeep.core.declarations import Names
from weirkeep.core.sections import Minutes, Section, Zone

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


class IncidentSettings(Section):
    # Over a day, so that a daily load that is late each time is one incident.
    reopen_within_minutes: Minutes = 2160
    flapping_hold_minutes: Minutes = 180
    unchecked_after_minutes: Minutes = 360
    probe_connectors_every_minutes: Minutes = 60
    # Connectors, or single endpoints as ID.ENDPOINT.
    never_probe: Names = ()
    assess_daily_at_hour: int = Field(7, ge=0, le=23)


class Ownership(Section):
    owner: str = Field(min_length=1)
    tables: Names = ()
    connection: str | None = None
    connectors: Names = ()

    @model_validator(mode="after")
    def _owns_something(self) -> Self:
        if not self.tables and not self.connectors:
            raise ValueError("give tables or connectors")
        return self


class MaintenanceWindow(Section):
    """Once, from `start` to `end`; or every week, from `at` for `minutes` on each of `days`."""

    connection: str | None = None
    tables: Names | None = None
    connectors: Names | None = None
    timezone: Zone = "UTC"
    start: datetime | None = None
    end: datetime | None = None
    days: tuple[Weekday, ...] = get_args(Weekday)
    at: str | None = Field(None, pattern=r"^([01]?\d|2[0-3]):[0-5]\d$")
    minutes: int | None = Field(None, gt=0, le=7 * 1440)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if [bool(part) for part in (self.start, self.end, self.at, self.minutes)] not in _WINDOW_KINDS:
            raise ValueError("give either start and end, or at and minutes")
        if self.start and self.end and self._zoned(self.end) <= self._zoned(self.start):
            raise ValueError("end must come after start")
        return self

    def is_open(self, now: datetime) -> bool:
        if self.start and self.end:
            return self._zoned(self.start) <= now < self._zoned(self.end)
        today, clock = now.astimezone(ZoneInfo(self.timezone)).date(), time.fromisoformat((self.at or "").zfill(5))
        days = (today - timedelta(days=ago) for ago in range(8))
        starts = (datetime.combine(day, clock) for day in days if get_args(Weekday)[day.weekday()] in self.days)
        return any(timedelta() <= now - self._zoned(start) < timedelta(minutes=self.minutes or 0) for start in starts)

    def _zoned(self, moment: datetime) -> datetime:
        return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(self.timezone)).astimezone(UTC)


_WINDOW_KINDS = ([True, True, False, False], [False, False, True, True])
