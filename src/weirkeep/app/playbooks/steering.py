"""Cancels an execution, retries it, or carries on with it."""

from contextlib import suppress

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.steps import StepStatus, load_steps
from weirkeep.agents.executions.stored import (
    change_execution,
    find_executions,
    get_execution,
    give_up,
    lineage_of,
    unfinished_executions,
)
from weirkeep.app.owners import may_read
from weirkeep.app.playbooks.engine import OnStep, advance, holding
from weirkeep.app.playbooks.reopening import reopen
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError, NotFoundError
from weirkeep.core.owners import person_of
from weirkeep.runtime.proposals import get_proposal
from weirkeep.store.database import Transaction
from weirkeep.store.leases import LeaseTakenError
from weirkeep.store.tables.executions import executions

RETRIED = (Status.FAILED, Status.CANCELLED, Status.EXPIRED)
# Long enough for a process that has just opened a gate to let go.
_BRIEFLY = 2


def open_execution(project: Project, actor: Actor, given: str) -> Execution:
    require(actor, Access.VIEWER, "see executions")
    with project.store.read() as transaction:
        execution = get_execution(transaction, given)
    if not may_read(project, actor, execution.owner) and execution.invoker != person_of(actor):
        raise NotFoundError(f"There is no execution {given} for {actor.name}.", "It belongs to someone else.")
    return execution


def carry_on(project: Project, execution: Execution, on_step: OnStep | None = None) -> Execution:
    """From the top, if a step of another runs it. If another process is at work on it, that is left to go on."""
    with project.store.read() as transaction:
        top = lineage_of(transaction, execution)[-1]
    with suppress(LeaseTakenError):
        advance(project, top, wait_seconds=_BRIEFLY, on_step=on_step)
    with project.store.read() as transaction:
        return get_execution(transaction, execution.number)


def is_overdue(project: Project, transaction: Transaction, execution: Execution) -> bool:
    """Whether it waits at a gate whose time has run out, its own or that of a playbook that it runs."""
    if execution.status is not Status.WAITING:
        return False
    asked = [s.proposal_id for s in load_steps(transaction, execution).values() if s.status is StepStatus.WAITING]
    return any(each and get_proposal(transaction, each).expires_at <= project.clock() for each in asked) or any(
        is_overdue(project, transaction, called)
        for called in unfinished_executions(transaction, parent_id=execution.number)
    )


def catch_up(project: Project, actor: Actor, given: str) -> Execution:
    """Does what a gate's timeout calls for, where no Dagster has."""
    execution = open_execution(project, actor, given)
    with project.store.read() as transaction:
        is_due = is_overdue(project, transaction, execution)
    return carry_on(project, execution) if is_due else execution


def cancel(project: Project, actor: Actor, given: str, *, afresh: bool = False) -> Execution:
    """With all that belongs to it. The next poll finishes one that has written, unless it is to start `afresh`."""
    require(actor, Access.EDITOR, "cancel an execution")
    asked = open_execution(project, actor, given)
    with project.store.write() as transaction:
        top = get_execution(transaction, lineage_of(transaction, asked)[-1].number)
        if top.is_undone_poll and afresh:
            give_up(transaction, top)
        elif top.is_undone_poll and top.status is Status.CANCELLED:
            raise ConflictError(
                f"{top.id} is cancelled already, and may have written some of its items. The next poll finishes it.",
                f"`weirkeep execution cancel {top.id} --afresh` gives it up, and they may then be written twice.",
            )
        elif top.is_undone_poll:
            change_execution(transaction, top, status=Status.CANCELLED.value)
        elif top.is_over:
            raise ConflictError(f"{top.id} has ended already, as {top.status}.", "There is nothing to cancel.")
        elif afresh:
            raise ConflictError(
                f"{top.id} is {top.status}.", "Only a poll that has stopped can be given up. Cancel it first."
            )
        family = _with_unfinished_calls(transaction, top)
        for each in family:
            change_execution(transaction, each, cancel_asked=True)
        project.audit(transaction, actor, "execution.cancelling", top.ref, f"Asked to cancel {top.label}.")
    for each in reversed(family):
        with suppress(LeaseTakenError):
            advance(project, each, wait_seconds=_BRIEFLY)
    return open_execution(project, actor, given)


def retry(project: Project, actor: Actor, given: str) -> Execution:
    """Queues it from the step that failed, with the definition that it started with. `carry_on` then runs it."""
    require(actor, Access.EDITOR, "retry an execution")
    asked = catch_up(project, actor, given)
    with project.store.read() as transaction:
        top = lineage_of(transaction, asked)[-1]
    # Work that was handed over may have another owner than its caller.
    open_execution(project, actor, top.id)
    with holding(project, top.lease_name, _BRIEFLY) as lease, lease.write() as transaction:
        top = get_execution(transaction, top.number)
        if top.status in (Status.QUEUED, Status.RUNNING):
            # The lease was free, so whoever ran it is gone.
            return top
        if top.status not in RETRIED:
            fix = "`weirkeep inbox` has its gate." if top.status is Status.WAITING else "Run the playbook again."
            raise ConflictError(f"{top.id} cannot be retried: its status is {top.status}.", fix)
        same = {"playbook": top.playbook, "owner": top.owner, "watching": top.watching, "dry_run": False}
        if top.moves_watermarks and find_executions(transaction, executions.c.id > top.number, limit=1, **same):
            raise ConflictError(f"A later poll has taken over the items of {top.id}.", "Run the playbook again.")
        project.audit(transaction, actor, "execution.retried", top.ref, f"Retried {top.label}.")
        return reopen(transaction, top)


def _with_unfinished_calls(transaction: Transaction, execution: Execution) -> list[Execution]:
    below = unfinished_executions(transaction, parent_id=execution.number)
    return [execution, *(each for called in below for each in _with_unfinished_calls(transaction, called))]
