"""What the sections of `weirkeep.yaml` are made of."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from weirkeep.core.typed import MOST_MINUTES
from weirkeep.core.zones import known_zone


def _zone(name: str) -> str:
    if zone := known_zone(name):
        return zone.key
    raise ValueError("use the name of a time zone, such as Europe/Berlin")


Zone = Annotated[str, AfterValidator(_zone)]
Minutes = Annotated[int, Field(gt=0, le=MOST_MINUTES)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
