"""Executions and their steps, as the commands and routes describe them."""

from collections import ChainMap
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.steps import StepState, StepStatus, load_items
from weirkeep.agents.executions.stored import find_executions, search_executions
from weirkeep.agents.playbooks.expanding import expanded
from weirkeep.agents.playbooks.plan import ROUTE_OUTPUT, PlannedStep
from weirkeep.agents.values import records_in
from weirkeep.app.owners import readable_owners
from weirkeep.app.playbooks.listing import StepOutline, outline_of
from weirkeep.app.playbooks.progress import Stored
from weirkeep.app.playbooks.steering import open_execution
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import NotFoundError, WeirkeepError, did_you_mean
from weirkeep.core.owners import person_of
from weirkeep.core.paging import Page, Window
from weirkeep.core.wording import listed
from weirkeep.store.database import Transaction
from weirkeep.store.leases import is_held

# Dagster lets go of the lease between two ops.
_GRACE_SECONDS = 30


class ExecutionSummary(BaseModel):
    execution_id: str
    playbook: str
    status: Status
    message: str | None
    context: str
    dry_run: bool
    owner: str
    started_by: str
    agent: str | None = Field(None, description="The id of the agent that it runs as.")
    team: str | None = Field(None, description="The team through which that was reached.")
    called_by: str | None
    dagster_run_id: str | None
    created_at: datetime
    ended_at: datetime | None


class StepReport(StepOutline):
    status: StepStatus
    attempts: int = 0
    count: int | None = Field(None, description="Of the records in its output.")
    items_done: int | None = Field(None, description="While a repeated step runs.")
    message: str | None = None
    notes: list[str] = Field(default_factory=list)
    proposal_id: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None


class ExecutionProgress(ExecutionSummary):
    name: str
    inputs: dict[str, Any]
    interrupted: bool = Field(description="It says that it runs, but its process is gone. A retry carries on.")
    steps: list[StepReport]
    called: list[str] = Field(description="The executions that its steps started.")


class ExecutionReport(ExecutionProgress):
    reply: str | None = Field(description="The Markdown of its chat destinations.")
    outputs: dict[str, Any]


class StepDetail(StepReport):
    input: dict[str, Any] | list[dict[str, Any]] | None = Field(description="A list for a repeated step.")
    output: Any


def list_executions(
    project: Project, actor: Actor, window: Window, playbook: str | None = None, status: Status | None = None
) -> Page[ExecutionSummary]:
    """The newest first."""
    require(actor, Access.VIEWER, "see executions")
    only = {name: str(value) for name, value in (("playbook", playbook), ("status", status)) if value}
    with project.store.read() as transaction:
        found = search_executions(transaction, window, readable_owners(project, actor), person_of(actor), **only)
    return Page([summary_of(each) for each in found.items], found.total)


def summary_of(execution: Execution) -> ExecutionSummary:
    same = {name: getattr(execution, name) for name in ExecutionSummary.model_fields if hasattr(execution, name)}
    caller = execution.parent_id and f"exec_{execution.parent_id}"
    return ExecutionSummary(**same, execution_id=execution.id, called_by=caller or None)


def progress_of(project: Project, execution: Execution) -> ExecutionProgress:
    """It reads no output, so it is cheap to repeat."""
    states, now = Stored(project, execution).states, project.clock()
    with project.store.read() as transaction:
        steps = [_step_report(transaction, execution, step, states.get(step.name)) for step in execution.plan.steps]
        called = [each.id for each in reversed(find_executions(transaction, parent_id=execution.number))]
        is_left = execution.status is Status.RUNNING and not is_held(transaction, execution.lease_name, now)
    last = max((state.ended_at or state.started_at for state in states.values()), default=execution.created_at)
    is_between_ops = execution.dagster_run_id is not None and (now - last).total_seconds() < _GRACE_SECONDS
    known: dict[str, Any] = dict(summary_of(execution), name=execution.plan.name, inputs=execution.inputs)
    return ExecutionProgress(**known, interrupted=is_left and not is_between_ops, steps=steps, called=called)


def report_of(project: Project, execution: Execution, *, every_output: bool = True) -> ExecutionReport:
    """Without `every_output` only the last step's is read, which is all that a person is shown."""
    stored, last, reply = Stored(project, execution), execution.plan.steps[-1], reply_of(project, execution)
    outputs = dict(stored.outputs()) if every_output else {last.key: stored.output_of(last.name)}
    return ExecutionReport.model_construct(**dict(progress_of(project, execution)), reply=reply, outputs=outputs)


def reply_of(project: Project, execution: Execution) -> str | None:
    """It reads no other step's output."""
    stored, routes = Stored(project, execution), [s for s in execution.plan.steps if s.action == ROUTE_OUTPUT]
    routed = (stored.output_of(step.name) or {} for step in routes if stored.status_of(step) is StepStatus.SUCCEEDED)
    return "\n\n".join(filter(None, (each.get("reply") for each in routed))) or None


def show_step(project: Project, actor: Actor, given: str, name: str) -> StepDetail:
    """Its input is not stored: the outputs that it came from are, and they never change."""
    stored = Stored(project, execution := open_execution(project, actor, given))
    steps = {**{step.key: step for step in execution.plan.steps}, **{step.name: step for step in execution.plan.steps}}
    if name not in steps:
        fix = did_you_mean(name, steps, f"Its steps are {listed([step.name for step in execution.plan.steps], 20)}.")
        raise NotFoundError(f"{execution.id} has no step '{name[:64]}'.", fix, field="step")
    step = steps[name]
    with project.store.read() as transaction:
        report = _step_report(transaction, execution, step, stored.states.get(step.name))
    has_begun = report.status not in (StepStatus.PENDING, StepStatus.SKIPPED)
    found = {"input": _input_of(stored, step) if has_begun else None, "output": stored.output_of(step.name)}
    return StepDetail.model_construct(**dict(report), **found)


def _input_of(stored: Stored, step: PlannedStep) -> Any:
    scope = stored.variables_for(step)
    written = {"prompt": step.gate.prompt, "preview": step.gate.preview} if step.gate else step.arguments
    try:
        if step.for_each is None:
            return expanded(written, scope)
        items = enumerate(records_in(expanded(step.for_each, scope)) or ())
        return [expanded(written, ChainMap({step.item_name: item, "index": index}, scope)) for index, item in items]  # type: ignore[arg-type]
    except WeirkeepError:
        # That is why the step failed, and what was written is what there is to see.
        return written


def _step_report(
    transaction: Transaction, execution: Execution, step: PlannedStep, state: StepState | None
) -> StepReport:
    if state is None:
        return StepReport(**dict(outline_of(step)), status=StepStatus.PENDING)
    known = {name: value for name, value in vars(state).items() if name in StepReport.model_fields}
    if step.for_each is not None and state.ended_at is None:
        known["items_done"] = sum(
            bool(each.ended_at) for each in load_items(transaction, execution, step.name).values()
        )
    return StepReport(**dict(outline_of(step)), **known)
