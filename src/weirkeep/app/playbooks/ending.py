"""Stores why an execution has stopped, in one transaction with all that follows from it."""

from dataclasses import replace

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.steps import StepStatus, begun_writes, load_steps
from weirkeep.agents.executions.stored import find_executions, forget_empty_polls, get_execution, unfinished_executions
from weirkeep.agents.executions.watermarks import move_watermarks
from weirkeep.app.journal.writing import add_summary, write_entry
from weirkeep.app.links import console_path
from weirkeep.app.outputs.notifying import notify
from weirkeep.app.playbooks.gates import record_decision
from weirkeep.app.playbooks.progress import Progress
from weirkeep.core.wording import one_line
from weirkeep.runtime.audit import Entry, record
from weirkeep.runtime.proposals import Stage, get_proposal, move
from weirkeep.store.database import Transaction
from weirkeep.store.leases import revoke
from weirkeep.store.tables.executions import executions

_UNATTENDED = ("background", "scheduled", "monitor", "incident")


def halt(progress: Progress, status: Status, message: str) -> None:
    with progress.write() as transaction:
        current = get_execution(transaction, progress.execution.number)
        if status is Status.WAITING:
            _wait(progress, transaction, current, message)
        if status is Status.WAITING and not current.cancel_asked:
            return
        if status is Status.WAITING:
            status, message = Status.CANCELLED, "It was cancelled."
        _end(progress, transaction, status, message)
    add_summary(progress.project, progress.execution)


def _end(progress: Progress, transaction: Transaction, status: Status, message: str) -> None:
    now = progress.project.clock()
    if status in (Status.CANCELLED, Status.FAILED):
        _withdraw(progress, transaction, status)
    # Only its caller ever takes up one that is called.
    for called in unfinished_executions(transaction, parent_id=progress.execution.number):
        revoke(transaction, called.lease_name)
        own = Status.CANCELLED if status is Status.CANCELLED else Status.FAILED
        why = f"{progress.execution.id}, which called it, ended first."
        _end(Progress(progress.project, called, progress.lease), transaction, own, why)
    if progress.execution.moves_watermarks and status not in (Status.SUCCEEDED, Status.SUPPRESSED):
        # Stored, since a retry forgets the steps that it takes again.
        begun = begun_writes(progress.execution, load_steps(transaction, progress.execution))
        progress.change(transaction, write_tokens=begun or None)
    progress.change(transaction, status=status.value, message=one_line(message, 4000) or None, ended_at=now)
    execution = progress.execution
    if execution.moves_watermarks and status in (Status.SUCCEEDED, Status.SUPPRESSED) and not _has_lapsed(progress):
        move_watermarks(transaction, execution, now)
    if status is Status.SUPPRESSED:
        forget_empty_polls(transaction, execution)
    elif not execution.dry_run:
        _tell(progress, transaction)
        write_entry(progress, transaction)


def _has_lapsed(progress: Progress) -> bool:
    """Whether a gate timed out and its items can come again, which they cannot once they have been written."""
    answers: list[StepStatus] = []
    for step in progress.execution.plan.steps:
        status = progress.status_of(step)
        if step.gate and status is not StepStatus.SKIPPED:
            answers.append(status)
        # Behind a gate that was not approved, a route succeeds by only replying.
        elif step.writes and status is StepStatus.SUCCEEDED and answers[-1:] in ([], [StepStatus.SUCCEEDED]):
            return False
    # A gate that asks again may stand before writes that were begun earlier.
    return StepStatus.EXPIRED in answers and not progress.execution.write_tokens


def _wait(progress: Progress, transaction: Transaction, current: Execution, message: str) -> None:
    """It may have been decided in the moment since its gate was looked at."""
    status = Status.WAITING if _is_held_up(transaction, current) else Status.QUEUED
    if (current.status, current.message) != (status, message):
        progress.change(transaction, status=status.value, message=message)


def _is_held_up(transaction: Transaction, execution: Execution) -> bool:
    asked = [state.proposal_id for state in load_steps(transaction, execution).values() if state.proposal_id]
    if any(get_proposal(transaction, each).status is Stage.PROPOSED for each in asked):
        return True
    return any(each.status is Status.WAITING for each in unfinished_executions(transaction, parent_id=execution.number))


def _withdraw(progress: Progress, transaction: Transaction, status: Status) -> None:
    """Ends the steps that are under way. After a failure an approval stands, so that a retry need not ask again."""
    is_failed = status is Status.FAILED
    for state in load_steps(transaction, progress.execution).values():
        if state.status not in (StepStatus.RUNNING, StepStatus.WAITING):
            continue
        proposal = get_proposal(transaction, state.proposal_id) if state.proposal_id else None
        if is_failed and proposal and proposal.status is Stage.VERIFIED:
            record_decision(progress, transaction, state, proposal)
            continue
        message = "It was cut short." if is_failed else "It was cancelled."
        progress.record(transaction, replace(state, status=StepStatus(status), message=message))
        if proposal and proposal.status is Stage.PROPOSED:
            why = "Its execution failed." if is_failed else "Its execution was cancelled."
            move(transaction, proposal, Stage.EXPIRED, proposal.actor, progress.project.clock(), why)


def _tell(progress: Progress, transaction: Transaction) -> None:
    """The audit log is open to all, so it gets no word of the data."""
    project, execution = progress.project, progress.execution
    said = (
        f"{execution.playbook} {'was ' * (execution.status in (Status.CANCELLED, Status.REJECTED))}{execution.status}"
    )
    action = f"execution.{execution.status}"
    told = said.replace(execution.playbook, execution.label, 1)
    record(transaction, Entry(project.clock(), execution.started_by, action, execution.ref, f"{told}."))
    if execution.parent_id is None and _is_news(transaction, execution):
        counts = [f"{state.step}: {state.count:,}" for state in progress.states.values() if state.count is not None]
        message = execution.message or f"Records by step: {', '.join(counts) or 'none'}."
        key, link = f"{execution.token} {execution.status}", console_path(execution.ref)
        notify(
            project,
            transaction,
            key,
            said,
            message,
            owner=execution.invoker or execution.owner,
            link_path=link,
            event=action,
        )


def _is_news(transaction: Transaction, execution: Execution) -> bool:
    """The end of what someone set going, and the first failure in a row of what runs by itself."""
    if execution.context not in _UNATTENDED or execution.status in (Status.CANCELLED, Status.REJECTED):
        return False
    if execution.context == "background" or execution.status is Status.SUCCEEDED:
        return execution.context == "background"
    same = {"playbook": execution.playbook, "owner": execution.owner, "agent": execution.agent, "dry_run": False}
    before = find_executions(transaction, executions.c.id < execution.number, limit=1, **same)
    return not before or before[0].status is not execution.status
