"""Starts executions: at once, or by queueing them for Dagster."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.agents.executions.records import Execution, Status, polls_lease
from weirkeep.agents.executions.steps import StepStatus, load_steps
from weirkeep.agents.executions.stored import add_execution, definition_of, find_executions
from weirkeep.agents.executions.watermarks import watching_of
from weirkeep.agents.playbooks.checking import with_defaults
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.app.agents.acting import Acting
from weirkeep.app.playbooks.engine import OnStep, advance, advance_under, holding
from weirkeep.app.playbooks.library import open_playbooks
from weirkeep.app.playbooks.reopening import reopen
from weirkeep.app.playbooks.taking_over import take_over
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.owners import owner_of
from weirkeep.core.wording import listed
from weirkeep.store.database import Transaction

_NOT_TAKEN = (StepStatus.SKIPPED, StepStatus.WITHHELD)


@dataclass(frozen=True)
class Start:
    """A request that has been checked."""

    actor: Actor
    plan: Plan
    inputs: Mapping[str, Any]
    watching: str | None
    context: str
    dry_run: bool
    trigger_key: str | None
    # The moment from which its date variables count, if that is not now.
    at: datetime | None = None
    # `actor` is then the agent's.
    agent: Acting | None = None
    exposure: Exposure = Exposure.PUBLIC

    @property
    def owner(self) -> str:
        return self.agent.owner if self.agent else owner_of(self.actor)

    @property
    def lease_name(self) -> str | None:
        """Only a poll has one before it has an execution."""
        is_poll = self.watching is not None and not self.dry_run
        return polls_lease(self.plan.id, self.owner, self.watching) if is_poll else None


def prepare(
    project: Project,
    actor: Actor,
    playbook: str | Plan,
    inputs: Mapping[str, Any] | None = None,
    *,
    context: str = "interactive",
    dry_run: bool = False,
    trigger_key: str | None = None,
    at: datetime | None = None,
    agent: Acting | None = None,
    exposure: Exposure = Exposure.PUBLIC,
) -> Start:
    """Refuses whatever is known to fail. Requests with one `trigger_key` are one execution."""
    require(actor, Access.VIEWER if agent else Access.EDITOR, "run playbooks")
    plan = open_playbooks(project).get(playbook) if isinstance(playbook, str) else playbook
    values = with_defaults(plan, inputs or {}, at or project.clock())
    if not project.settings.model.name and (needing := [step.name for step in plan.all_steps() if step.needs_model]):
        raise InvalidInputError(
            f"{plan.id} was not started, since no model is set for {listed(needing)}.",
            "Set model.name in weirkeep.yaml, and model.base_url unless it is OpenAI's.",
        )
    watching = watching_of(plan, inputs or {}, agent.agent.id if agent else "")
    exposure = max(exposure, Exposure.PRIVATE) if context == "incident" else exposure
    return Start(actor, plan, values, watching, context, dry_run, trigger_key, at, agent, exposure)


def run_now(project: Project, start: Start, on_step: OnStep | None = None) -> Execution:
    """To its end or its next gate. For a monitor, one poll, after finishing an earlier one that was left undone."""
    if start.lease_name is None:
        return advance(project, queue(project, start), on_step=on_step)
    with holding(project, start.lease_name) as lease:
        with lease.write() as transaction:
            execution, is_new = _next(project, transaction, start)
        earlier = advance_under(project, lease, execution, on_step=on_step)
        if is_new or earlier.status not in (Status.SUCCEEDED, Status.REJECTED, Status.EXPIRED):
            return earlier
        with lease.write() as transaction:
            execution, _ = _next(project, transaction, start)
        fresh = advance_under(project, lease, execution, on_step=on_step)
    return earlier if fresh.status is Status.SUPPRESSED else fresh


def queue(project: Project, start: Start) -> Execution:
    """Stores it, for `advance` or for Dagster to take up. A poll that is left undone is given in place of a new one."""
    if start.lease_name is None:
        with project.store.write() as transaction:
            return _next(project, transaction, start)[0]
    with project.store.read() as transaction:
        if (latest := latest_poll(transaction, start)) and not latest.is_over:
            return latest
    with holding(project, start.lease_name) as lease, lease.write() as transaction:
        return _next(project, transaction, start)[0]


def latest_poll(transaction: Transaction, start: Start) -> Execution | None:
    same = {"playbook": start.plan.id, "owner": start.owner, "watching": start.watching, "dry_run": False}
    return next(iter(find_executions(transaction, limit=1, **same)), None)


def must_be_finished(transaction: Transaction, poll: Execution, plan: Plan) -> bool:
    """Starting afresh would repeat what it has written or asked. A new execution takes over from the others."""
    if not poll.is_undone_poll or poll.status is Status.CANCELLED or poll.definition != definition_of(plan):
        return not poll.is_over
    if poll.write_tokens:
        return True
    states = load_steps(transaction, poll)
    reached = [(step, states[step.name]) for step in plan.steps if step.name in states and (step.writes or step.gate)]
    if poll.status is not Status.FAILED:
        # At a gate that was not approved. A called playbook that holds the gate may have written before it.
        return any(step.writes and state.status not in _NOT_TAKEN for step, state in reached)
    return any(state.status in (StepStatus.SUCCEEDED, StepStatus.FAILED) for _, state in reached)


def _next(project: Project, transaction: Transaction, start: Start) -> tuple[Execution, bool]:
    """And whether it is the one that was asked for."""
    if start.trigger_key and (same := find_executions(transaction, trigger_key=start.trigger_key)):
        return same[0], True
    latest = latest_poll(transaction, start) if start.lease_name else None
    if latest and must_be_finished(transaction, latest, start.plan):
        return reopen(transaction, latest) if latest.is_over else latest, False
    values = {name: getattr(start, name) for name in ("inputs", "watching", "context", "dry_run", "trigger_key")}
    who: dict[str, object] = {"owner": start.owner, "started_by": start.actor.name, "exposure": int(start.exposure)}
    if start.agent:
        who |= {"started_by": start.agent.invoker.name, **start.agent.columns}
    new = add_execution(transaction, start.plan, start.at or project.clock(), **values, **who)
    if latest and (successor := take_over(transaction, latest, new)):
        return successor, False
    return new, True
