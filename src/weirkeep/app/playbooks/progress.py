"""An execution in the hands of the process that holds its lease."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.steps import WHOLE, StepState, StepStatus, load_output, load_steps, save_step
from weirkeep.agents.executions.stored import change_execution, is_cancel_asked
from weirkeep.agents.playbooks.plan import PlannedStep
from weirkeep.agents.playbooks.scope import Variables
from weirkeep.app.agents.acting import Acting, acting_in
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.owners import PROJECT
from weirkeep.core.wording import one_line
from weirkeep.runtime.access.users import find_user
from weirkeep.store.database import Transaction
from weirkeep.store.interruptions import outlast
from weirkeep.store.leases import Lease


class HaltError(Exception):
    """The execution goes no further, for now or for good."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status, self.message = status, message


@dataclass
class Stored:
    """What an execution's steps have left."""

    project: Project
    execution: Execution
    _outputs: dict[str, Any] = field(default_factory=dict, init=False)

    @cached_property
    def states(self) -> dict[str, StepState]:
        with self.project.store.read() as transaction:
            return load_steps(transaction, self.execution)

    def status_of(self, step: PlannedStep) -> StepStatus:
        return self.states[step.name].status if step.name in self.states else StepStatus.PENDING

    def output_of(self, step: str) -> Any:
        if step not in self._outputs:
            with self.project.store.read() as transaction:
                self._outputs[step] = load_output(transaction, self.execution, step)
        return self._outputs[step]

    def outputs(self) -> Mapping[str, Any]:
        done = (step for step in self.execution.plan.steps if self.status_of(step) is StepStatus.SUCCEEDED)
        return {step.key: self.output_of(step.name) for step in done}

    def before(self, step: PlannedStep) -> list[PlannedStep]:
        steps = self.execution.plan.steps
        return list(steps[: [each.name for each in steps].index(step.name)])

    def variables_for(self, step: PlannedStep) -> Variables:
        started = self.execution.created_at.astimezone(self.execution.plan.zone)
        return Variables(self.execution.inputs, started, self.before(step), self.output_of)


@dataclass
class Progress(Stored):
    lease: Lease

    @cached_property
    def actor(self) -> Actor:
        """With the role and the grants that they have now, and not those with which they started it."""
        name = self.execution.started_by
        if self.execution.owner == PROJECT:
            return Actor(name, Access.ADMINISTRATOR)
        with self.project.store.read() as transaction:
            user = find_user(transaction, name)
        if user is None or user.access < Access.EDITOR:
            raise ForbiddenError(f"{name}, who started it, may no longer run playbooks.", "Start it anew.")
        return replace(user.actor, access=Access.EDITOR)

    def acting(self) -> Acting | None:
        """Its agent as it is now. The execution ends here if its invoker may no longer use that."""
        try:
            return acting_in(self.project, self.execution)
        except ForbiddenError as error:
            raise HaltError(Status.CANCELLED, error.cause) from None

    def state_of(self, step: PlannedStep) -> StepState:
        return self.states.get(step.name) or StepState(step.name, self.project.clock())

    def write(self) -> AbstractContextManager[Transaction]:
        return self.lease.write()

    def record(
        self, transaction: Transaction, state: StepState, output: Any = None, watermark: Any = None
    ) -> StepState:
        is_over = state.status not in (StepStatus.RUNNING, StepStatus.WAITING)
        message = state.message and one_line(state.message, 4000)
        state = replace(state, message=message, ended_at=self.project.clock() if is_over else None)
        output = save_step(transaction, self.execution, state, output, watermark)
        self.change(transaction, status=Status.RUNNING.value, message=None)
        if state.item == WHOLE:
            self.states[state.step], self._outputs[state.step] = state, output
        return state

    def save(self, state: StepState, output: Any = None, watermark: Any = None) -> StepState:
        """It waits for a state that is away, since work that is not stored has to be done again."""

        def store() -> StepState:
            with self.write() as transaction:
                return self.record(transaction, state, output, watermark)

        return outlast(store)

    def change(self, transaction: Transaction, **values: object) -> None:
        self.execution = change_execution(transaction, self.execution, **values)

    def stop_if_cancelled(self) -> None:
        """Or if another process has taken over."""
        outlast(self._look)

    def _look(self) -> None:
        with self.project.store.read() as transaction:
            self.lease.check(transaction)
            if is_cancel_asked(transaction, self.execution):
                raise HaltError(Status.CANCELLED, "It was cancelled.")
