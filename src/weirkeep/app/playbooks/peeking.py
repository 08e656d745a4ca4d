"""The cheap check by which a monitor is spared a run while there is nothing new."""

from contextlib import suppress
from importlib import import_module
from threading import Thread

from pydantic import ValidationError

from weirkeep.agents.executions.watermarks import load_watermark
from weirkeep.agents.expressions import parse
from weirkeep.agents.playbooks.expanding import expanded
from weirkeep.agents.playbooks.plan import PlannedStep
from weirkeep.agents.playbooks.scope import Variables
from weirkeep.agents.values import fitted
from weirkeep.app.actions import catalog
from weirkeep.app.actions.context import StepContext
from weirkeep.app.playbooks.starting import Start
from weirkeep.app.project import Project
from weirkeep.core.errors import WeirkeepError

# Sensors share a few threads, so a slow source is left to a run of its own.
MOST_SECONDS = 5.0


def is_quiet(project: Project, start: Start) -> bool:
    """Whether every detector is known to have nothing new."""
    answers: list[bool | None] = []
    if not (detectors := [step for step in start.plan.steps if step.is_detector]):
        return False
    # Before the clock runs, since loading an action's module is no fault of the source.
    context = StepContext(project, start.actor)
    takes = {step.name: catalog.action_named(context, step.action).takes for step in detectors}

    def has_news(step: PlannedStep) -> bool | None:
        scope = Variables(start.inputs, project.clock().astimezone(start.plan.zone))
        if step.for_each is not None or _rests_on_a_step(start, step, scope):
            return None
        if step.condition is not None and not parse(step.condition).holds(scope):
            return False
        arguments = takes[step.name].model_validate(fitted(expanded(step.arguments, scope), takes[step.name]))
        family = import_module(f"{catalog.__package__}.{catalog.FAMILY_OF[step.action]}")
        found: bool | None = family.has_news(_context(project, start, step), step.action, arguments)
        return found

    def look() -> None:
        with suppress(WeirkeepError, ValidationError):
            answers.append(any(has_news(step) is not False for step in detectors))

    (thread := Thread(target=look, name=f"peek {start.plan.id}", daemon=True)).start()
    thread.join(MOST_SECONDS)
    return answers == [False]


def _rests_on_a_step(start: Start, step: PlannedStep, scope: Variables) -> bool:
    keys = {each.key for each in start.plan.steps}
    return any(name in keys or name not in scope for name in step.uses)


def _context(project: Project, start: Start, step: PlannedStep) -> StepContext:
    plan = start.plan
    context = StepContext(project, start.actor, plan.id, step=step.name, timezone=plan.zone, inputs=start.inputs)
    context.agent = start.agent
    with project.store.read() as transaction:
        context.watermark = load_watermark(transaction, plan.id, start.owner, start.watching, step.name)
    return context
