"""The actions that are about executions themselves."""

from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from weirkeep.agents.playbooks.plan import HAND_OVER, RUN_PLAYBOOK
from weirkeep.agents.values import Arguments
from weirkeep.app.actions.context import StepContext
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.runtime.tools import Effect, Tool


class PlaybookCall(Arguments):
    """Any other input is an input of that playbook."""

    model_config = ConfigDict(extra="allow")

    playbook: str = Field(description="The playbook to run")


class Called(BaseModel):
    execution_id: str
    outputs: dict[str, Any] = Field(description="Its steps' outputs, by their keys")


class HandOver(Arguments):
    """Any other input is an input of that agent's playbook."""

    model_config = ConfigDict(extra="allow")

    agent: str = Field(min_length=1, max_length=200, description="Its handle")
    message: str = Field("", max_length=limits.MESSAGE_CHARACTERS, description="What it is asked, as in chat")
    skill: str | None = Field(None, description="Which of its skills; by default, the one that fits the message")


class HandedOver(Called):
    reply: str = Field(description="Its answer, in Markdown")
    results: list[Any] | None = Field(description="The records of its last result")
    count: int


class Marking(Arguments):
    watermark: Any = Field(description="A detector's watermark")


class Marked(BaseModel):
    watermark: Any


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    running = "Run another playbook to its end, through its gates."
    marking = "Say which watermark a poll has reached. It moves when the execution succeeds, with or without this step."
    handing = "Hand work to another agent, and wait for its answer, through its gates."
    return [
        Tool(RUN_PLAYBOOK, running, Effect.APPLY, PlaybookCall, Called, partial(_run, step)),
        Tool(HAND_OVER, handing, Effect.APPLY, HandOver, HandedOver, partial(_hand_over, step)),
        Tool("set_monitor_watermark", marking, Effect.READ, Marking, Marked, partial(_mark, step)),
    ]


def _run(step: StepContext, asked: PlaybookCall) -> Called:
    from weirkeep.app.playbooks.calling import run_called

    return run_called(step, asked.playbook, asked.model_extra or {})


def _hand_over(step: StepContext, asked: HandOver) -> HandedOver:
    from weirkeep.app.chat.handing import hand_over

    return hand_over(step, asked)


def _mark(step: StepContext, asked: Marking) -> Marked:
    """A detector remembers more than one value, to settle ties, so no other value can take the place of its own."""
    reached = [each.output.get("watermark") for each in step.earlier() if each.action.startswith("detect_")]
    if asked.watermark not in reached and asked.watermark is not None:
        raise InvalidInputError("That is no detector's watermark.", "Give one such as {fresh.watermark}.")
    return Marked(watermark=asked.watermark)
