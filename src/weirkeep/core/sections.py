"""What the sections of `weirkeep.yaml` are made of."""

from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from weirkeep.core.typed import MOST_MINUTES


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("use the name of a time zone, such as Europe/Berlin") from None


Zone = Annotated[str, AfterValidator(_zone)]
Minutes = Annotated[int, Field(gt=0, le=MOST_MINUTES)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
