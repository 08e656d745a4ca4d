"""Takes an execution's steps in order. Commands and Dagster's ops both come here, and a completed step stays so."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.steps import StepState, StepStatus
from weirkeep.agents.executions.stored import get_execution, serves_a_poll
from weirkeep.agents.playbooks.plan import ROUTE_OUTPUT, PlannedStep
from weirkeep.app.playbooks.ending import halt
from weirkeep.app.playbooks.gates import take_gate
from weirkeep.app.playbooks.performing import Performance
from weirkeep.app.playbooks.progress import HaltError, Progress
from weirkeep.app.project import Project
from weirkeep.store.leases import Lease, hold_lease

# Called before each step that is taken, with its name.
OnStep = Callable[[Execution, str], None]
_OPEN = (StepStatus.PENDING, StepStatus.RUNNING, StepStatus.WAITING)
_REFUSED = (StepStatus.REJECTED, StepStatus.EXPIRED)


@contextmanager
def holding(project: Project, name: str, wait_seconds: float | None = None) -> Iterator[Lease]:
    seconds = project.settings.scan.wait_seconds if wait_seconds is None else wait_seconds
    notice = f"Waiting for other work on {name.partition(' (')[0]} to finish."
    with hold_lease(project.store, project.clock, name, seconds, lambda: project.reporter.notice(notice)) as lease:
        yield lease


def advance(
    project: Project,
    execution: Execution,
    *,
    until: str | None = None,
    wait_seconds: float | None = None,
    on_step: OnStep | None = None,
) -> Execution:
    """To its end or its next gate, or through the step `until` and no further. It waits for the lease."""
    with holding(project, execution.lease_name, wait_seconds) as lease:
        return advance_under(project, lease, execution, until=until, on_step=on_step)


def advance_under(
    project: Project, lease: Lease, execution: Execution, *, until: str | None = None, on_step: OnStep | None = None
) -> Execution:
    with project.store.read() as transaction:
        progress = Progress(project, get_execution(transaction, execution.number), lease)
    steps = progress.execution.plan.steps
    if progress.execution.is_over or until not in (None, *(step.name for step in steps)):
        return progress.execution
    try:
        for step in steps:
            if progress.status_of(step) in _OPEN:
                if on_step:
                    on_step(progress.execution, step.name)
                _take(progress, step)
            _stop_if_told(progress, step)
            if step.name == until:
                return progress.execution
        raise _conclusion(progress)
    except HaltError as stop:
        halt(progress, stop.status, stop.message)
    return progress.execution


def _take(progress: Progress, step: PlannedStep) -> None:
    progress.stop_if_cancelled()
    progress.acting()
    if _rests_on_a_failure(progress, step) and (stop := _conclusion(progress)).status is Status.FAILED:
        raise stop
    if step.gate:
        take_gate(progress, step, step.gate)
        return
    gates = [progress.status_of(each) for each in progress.before(step) if each.gate]
    asked = [status for status in gates if status is not StepStatus.SKIPPED]
    Performance(progress, step, is_withheld=bool(asked) and asked[-1] in _REFUSED).take()


def _rests_on_a_failure(progress: Progress, step: PlannedStep) -> bool:
    """Taken now, it would be complete without the data that a retry of the failed step brings."""
    failed = {state.step for state in progress.states.values() if state.status is StepStatus.FAILED}
    if not failed:
        return False
    # A route may take the records of any earlier step.
    return step.action == ROUTE_OUTPUT or bool(failed & set(map(progress.variables_for(step).step_called, step.uses)))


def has_stopped(step: PlannedStep, state: StepState) -> bool:
    """Whether it was cancelled, or refused with no way on."""
    way = step.gate and (step.gate.on_reject if state.status is StepStatus.REJECTED else step.gate.on_timeout)
    return state.status is StepStatus.CANCELLED or (state.status in _REFUSED and way != "skip")


def _stop_if_told(progress: Progress, step: PlannedStep) -> None:
    state, plan = progress.states[step.name], progress.execution.plan
    if state.status is StepStatus.FAILED and step.on_failure == "stop":
        raise HaltError(Status.FAILED, f"The step {step.name} failed. {state.message}")
    if has_stopped(step, state):
        raise HaltError(Status(state.status.value), state.message or "")
    detectors = [each for each in plan.steps if each.is_detector]
    if plan.monitor and plan.monitor.suppress_if_empty and detectors and step.name == detectors[-1].name:
        found = [progress.states[each.name] for each in detectors]
        if not any(each.count or each.status is StepStatus.FAILED for each in found):
            raise HaltError(Status.SUPPRESSED, "There is nothing new.")


def _conclusion(progress: Progress) -> HaltError:
    failed = [state for state in progress.states.values() if state.status is StepStatus.FAILED]
    said = " ".join(f"The step {state.step} failed. {state.message}" for state in failed)
    # A poll that went on past a failure has still not done the work on its items.
    with progress.project.store.read() as transaction:
        is_undone = bool(failed) and serves_a_poll(transaction, progress.execution)
    return HaltError(Status.FAILED if is_undone else Status.SUCCEEDED, said)
