"""Makes an execution that has stopped ready to go on, and decides which of its approvals still stand."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.steps import StepState, StepStatus, load_steps, reopen_steps, save_step
from weirkeep.agents.executions.stored import change_execution, find_executions, serves_a_poll
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.app.playbooks.engine import has_stopped
from weirkeep.store.database import Transaction

_SETTLED = (StepStatus.SUCCEEDED, StepStatus.SKIPPED, StepStatus.WITHHELD)


def reopen(transaction: Transaction, execution: Execution, *, ask_again: bool = False) -> Execution:
    """A failure that the execution went past stays, since later steps rest on it. In a poll it is what is retried."""
    # Whoever cancelled it may have meant to stop what had just been approved. It may have failed before it noticed.
    if ask_again or execution.cancel_asked or execution.status is Status.CANCELLED:
        _withdraw_approvals(transaction, execution)
    states, plan = load_steps(transaction, execution), execution.plan
    reached = [step.name for step in plan.steps if step.name in states]
    is_poll = serves_a_poll(transaction, execution)
    failed = [name for name in reached if is_poll and states[name].status is StepStatus.FAILED]
    # In one that took over from another, steps that are done may lie past the one that stopped it.
    stopped = [step.name for step in plan.steps if step.name in states and has_stopped(step, states[step.name])]
    reopen_steps(transaction, execution, [*failed, *stopped, *reached[-1:]])
    for called in find_executions(transaction, parent_id=execution.number):
        is_stopped = called.status in (Status.CANCELLED, Status.EXPIRED, Status.REJECTED)
        if is_stopped or (called.cancel_asked and not called.is_over):
            reopen(transaction, called)
    cleared = {"status": Status.QUEUED.value, "message": None, "cancel_asked": False, "ended_at": None}
    return change_execution(transaction, execution, **cleared)


def _withdraw_approvals(transaction: Transaction, execution: Execution) -> None:
    """Also in the playbooks that it called, unless they have finished."""
    states = load_steps(transaction, execution)
    for name in set(_relied_on(execution.plan, states)):
        withdrawn = replace(states[name], status=StepStatus.CANCELLED, message="Its approval was withdrawn.")
        save_step(transaction, execution, withdrawn)
    for called in find_executions(transaction, parent_id=execution.number):
        if called.status is not Status.SUCCEEDED:
            _withdraw_approvals(transaction, called)


def _relied_on(plan: Plan, states: Mapping[str, StepState]) -> Iterator[str]:
    """For each step that is left, the last gate that asked before it, if that was approved."""
    approved = None
    for step in plan.steps:
        status = states[step.name].status if step.name in states else StepStatus.PENDING
        if step.gate and status not in (StepStatus.PENDING, StepStatus.SKIPPED, StepStatus.FAILED):
            approved = step.name if status is StepStatus.SUCCEEDED else None
        elif approved and status not in _SETTLED:
            yield approved
