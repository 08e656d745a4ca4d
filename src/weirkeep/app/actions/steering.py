"""The actions that are about executions themselves."""

from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from weirkeep.agents.playbooks.plan import RUN_PLAYBOOK
from weirkeep.agents.values import Arguments
from weirkeep.app.actions.context import StepContext
from weirkeep.core.errors import InvalidInputError
from weirkeep.runtime.tools import Effect, Tool


class PlaybookCall(Arguments):
    """Any other input is an input of that playbook."""

    model_config = ConfigDict(extra="allow")

    playbook: str = Field(description="The playbook to run")


class Called(BaseModel):
    execution_id: str
    outputs: dict[str, Any] = Field(description="Its steps' outputs, by their keys")


class Marking(Arguments):
    watermark: Any = Field(description="A detector's watermark")


class Marked(BaseModel):
    watermark: Any


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    running = "Run another playbook to its end, through its gates."
    marking = "Say which watermark a poll has reached. It moves when the execution succeeds, with or without this step."
    return [
        Tool(RUN_PLAYBOOK, running, Effect.APPLY, PlaybookCall, Called, partial(_run, step)),
        Tool("set_monitor_watermark", marking, Effect.READ, Marking, Marked, partial(_mark, step)),
    ]


def _run(step: StepContext, asked: PlaybookCall) -> Called:
    from weirkeep.app.playbooks.calling import run_called

    return run_called(step, asked.playbook, asked.model_extra or {})


def _mark(step: StepContext, asked: Marking) -> Marked:
    """A detector remembers more than one value, to settle ties, so no other value can take the place of its own."""
    reached = [each.output.get("watermark") for each in step.earlier() if each.action.startswith("detect_")]
    if asked.watermark not in reached and asked.watermark is not None:
        raise InvalidInputError("That is no detector's watermark.", "Give one such as {fresh.watermark}.")
    return Marked(watermark=asked.watermark)
