"""What is asked of the Assembly Agent, and what it gives. The server keeps none of it."""

from typing import Literal

from pydantic import BaseModel, Field

from weirkeep.app.assembly.offers import Recommendation
from weirkeep.core import limits

LONGEST_MESSAGE = 4000


class Turn(BaseModel):
    request: str = Field(max_length=limits.ASSEMBLY_REQUEST_CHARACTERS)
    message: str = Field(max_length=LONGEST_MESSAGE)


class ConnectorChange(BaseModel):
    id: str
    yaml: str
    before: str = Field("", description="The text that it changes or is a copy of.")
    based_on: int = Field(0, ge=0, lt=2**31, description="The revision that it changes. 0 for a new one.")
    copy_of: str | None = None


class Change(BaseModel):
    yaml: str = Field(description="The agent's whole text.")
    before: str = Field("", description="The text that it changes.")
    based_on: int = Field(0, ge=0, lt=2**31, description="The agent's revision at the time.")
    connectors: list[ConnectorChange] = Field([], max_length=20)
    summary: list[str] = Field([], description="What it does, as read from the checked draft. No model writes it.")


class Suggestion(Turn):
    by: Literal["model", "rules"]
    recommended: list[Recommendation]
    change: Change | None = Field(description="It is valid, and nothing of it is stored until it is accepted.")
    needs: list[str] = Field(description="What the changed agent needs before it can run.")
    problems: list[str] = Field(description="Why what was drafted this time is not offered.")
