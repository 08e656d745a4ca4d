"""Makes one attempt at an action, which ends at its time limit or when the execution is cancelled."""

import logging
import time
from collections.abc import Callable
from threading import Event, Thread
from typing import Any

from weirkeep.agents.playbooks.plan import PlannedStep
from weirkeep.agents.profiles.grants import require_action
from weirkeep.agents.values import fitted
from weirkeep.app.actions.catalog import action_named
from weirkeep.app.actions.context import StepContext
from weirkeep.app.playbooks.progress import HaltError
from weirkeep.core.errors import UnavailableError, WeirkeepError
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import ToolRegistry
from weirkeep.store.interruptions import raise_interruption, stop_if_unwanted

log = logging.getLogger(__name__)
_LOOK_EVERY_SECONDS = 0.25


def attempt(step: PlannedStep, context: StepContext, arguments: dict[str, Any], look: Callable[[], None]) -> Any:
    """`look` raises if the work should stop. A thread cannot be killed, so one that is left stops at its checkpoint."""
    deadline, outcome, done, abandoned = time.monotonic() + step.timeout_seconds, list[Any](), Event(), Event()
    looked_at = time.monotonic()

    def checkpoint() -> None:
        nonlocal looked_at
        if abandoned.is_set() or time.monotonic() > deadline:
            cause = f"It took longer than its limit of {step.timeout_seconds:g} s."
            raise UnavailableError(cause, "Raise the step's timeout_seconds.")
        if time.monotonic() - looked_at >= _LOOK_EVERY_SECONDS:
            look()
            looked_at = time.monotonic()

    def work() -> None:
        stop_if_unwanted.set(look)
        try:
            outcome.append(_called(step, context, arguments))
        except BaseException as error:
            outcome.append(error)
        done.set()

    look()
    context.checkpoint = checkpoint
    Thread(target=work, name=f"step {step.name}", daemon=True).start()
    try:
        while not done.wait(min(_LOOK_EVERY_SECONDS, step.timeout_seconds)):
            checkpoint()
    finally:
        abandoned.set()
    if isinstance(outcome[0], BaseException):
        raise outcome[0]
    return outcome[0]


def pause(seconds: float, look: Callable[[], None]) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, _LOOK_EVERY_SECONDS))
        look()


def _called(step: PlannedStep, context: StepContext, arguments: dict[str, Any]) -> Any:
    try:
        if context.agent:
            require_action(context.agent.profile, step.action)
        tool = action_named(context, step.action)
        answer = ToolRegistry([tool]).call(tool.name, fitted(arguments, tool.takes), ActionLevel.APPLY_LIMITED)
        return answer.model_dump(mode="json", by_alias=True, warnings=False)
    except (WeirkeepError, HaltError):
        raise
    except Exception as error:
        raise_interruption(error)
        log.debug("The action %s failed.", step.action, exc_info=True)
        if context.project.environ.get("WEIRKEEP_DEBUG"):
            raise
        # Only our own errors are written to be free of secrets.
        cause = f"{step.action} failed unexpectedly ({type(error).__name__})."
        raise WeirkeepError(cause, "This is a bug in Weirkeep. Retry with WEIRKEEP_DEBUG=1, and report that.") from None
