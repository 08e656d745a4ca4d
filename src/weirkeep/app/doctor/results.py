"""What the doctor finds."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

Standing = Literal["ok", "warning", "failed", "skipped"]


class Note(NamedTuple):
    status: Standing
    message: str
    fix: str = ""


class Result(BaseModel):
    """A check that finds several things has a result for each."""

    check: str
    status: Standing
    message: str
    fix: str | None


class Checkup(BaseModel):
    # False if any check failed. Warnings do not count.
    ok: bool
    results: list[Result]
