"""What every entry has."""

from typing import Annotated, Literal

from pydantic import Field

from weirkeep.core.sections import Section
from weirkeep.core.validators import ONE_OR_MORE

Grain = Literal["millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year"]
Name = Annotated[str, Field(min_length=1, max_length=255)]
# One condition, or a list of which all must hold.
Conditions = Annotated[tuple[str, ...], ONE_OR_MORE]


class Entry(Section):
    name: Name
    description: str = ""
    synonyms: tuple[str, ...] = ()
