"""What starts a playbook when nobody asks: a schedule, a monitor's interval, or an incident."""

from datetime import UTC, datetime, time
from itertools import islice
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BeforeValidator, Field

from weirkeep.core.declarations import Names
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.sections import Section, Zone
from weirkeep.core.typed import parse_minutes

_SHORTHANDS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


def _cron(text: str) -> str:
    text = _SHORTHANDS.get(text.strip(), " ".join(text.split()))
    try:
        if len(text.split()) != 5:
            raise CronSimError
        next(CronSim(text, datetime(2000, 1, 1, tzinfo=UTC)))
    except (CronSimError, StopIteration):
        raise ValueError("give minute, hour, day, month and weekday, such as '0 9 * * 1'") from None
    return text


def _minutes(given: Any) -> int:
    try:
        found = parse_minutes("It", str(given))
    except InvalidInputError:
        found = None
    if found is None:
        raise ValueError("give whole minutes, hours or days, such as 30m, 6h or 1d")
    return found


Length = Annotated[int, BeforeValidator(_minutes, json_schema_input_type=int | str)]
_Clock = Annotated[str, Field(pattern=r"^(([01]?\d|2[0-3]):[0-5]\d|24:00)$")]


class Schedule(Section):
    cron: Annotated[str, AfterValidator(_cron)] = Field(description="Such as '0 9 * * 1' for Mondays at nine.")
    timezone: Zone | None = Field(None, description="The playbook's own, if left out.")
    inputs: dict[str, Any] = Field(default_factory=dict, description="The inputs of its executions.")

    def next_times(self, now: datetime, zone: ZoneInfo, count: int = 1) -> list[datetime]:
        return list(islice(CronSim(self.cron, now.astimezone(ZoneInfo(self.timezone or zone.key))), count))


class ActiveHours(Section):
    """By the clock on the wall, from `start` until just before `end`, which may be on the next day."""

    start: _Clock
    end: _Clock
    timezone: Zone | None = Field(None, description="The playbook's own, if left out.")

    def include(self, now: datetime, zone: ZoneInfo) -> bool:
        start, end = (time.fromisoformat(text.replace("24:", "00:").zfill(5)) for text in (self.start, self.end))
        wall = now.astimezone(ZoneInfo(self.timezone or zone.key)).time()
        return start <= wall < end if start < end else wall >= start or wall < end


class Monitor(Section):
    interval: Length = Field(30, description="Between polls, such as 30m.")
    active_hours: ActiveHours | None = None
    suppress_if_empty: bool = Field(True, description="A poll that finds nothing ends there, and tells nobody.")
    inputs: dict[str, Any] = Field(default_factory=dict, description="The inputs of its polls.")


class IncidentTrigger(Section):
    min_severity: Literal["low", "medium", "high", "critical"] = "low"
    connection: str | None = None
    tables: Names | None = Field(None, description="Patterns, of which the incident's root must match one.")
    connectors: Names | None = None
    inputs: dict[str, Any] = Field(default_factory=dict, description="Besides `incident`.")
