"""One playbook running another, or one agent another. The one that is called is an execution of its own."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.stored import add_execution, find_executions, get_execution
from weirkeep.agents.playbooks.checking import with_defaults
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.steering import Called
from weirkeep.app.journal.remarks import note_origin
from weirkeep.app.playbooks.engine import advance
from weirkeep.app.playbooks.progress import HaltError, Stored
from weirkeep.app.playbooks.reopening import reopen
from weirkeep.core.errors import WeirkeepError


class Callee(NamedTuple):
    plan: Plan
    # With their defaults.
    inputs: Mapping[str, Any]
    # Of its execution, where they are not the caller's.
    columns: Mapping[str, object]
    # For its own entry in the journal, if it is to have one.
    origin: str | None = None


def run_called(step: StepContext, playbook: str, inputs: Mapping[str, Any]) -> Called:
    def callee(caller: Execution) -> Callee:
        plan, columns = caller.plan.called[playbook], step.agent.columns if step.agent else {}
        return Callee(plan, with_defaults(plan, inputs, step.project.clock()), columns)

    stored = finish_call(step, begin_call(step, callee), playbook)
    step.notes += [note for state in stored.states.values() for note in state.notes]
    return Called.model_construct(execution_id=stored.execution.id, outputs=dict(stored.outputs()))


def begin_call(step: StepContext, callee_of: Callable[[Execution], Callee]) -> Execution:
    """A step starts one execution, however often it is tried. One that has failed is taken up again."""
    project = step.project
    step.checkpoint()
    with project.store.read() as transaction:
        caller, is_begun = (
            get_execution(transaction, step.execution_id),
            find_executions(transaction, trigger_key=step.key),
        )
    callee = None if is_begun else callee_of(caller)
    step.checkpoint()
    with project.store.write() as transaction:
        if (found := find_executions(transaction, trigger_key=step.key)) or callee is None:
            return reopen(transaction, found[0]) if found[0].status is Status.FAILED else found[0]
        caller = get_execution(transaction, caller.number)
        same = {name: getattr(caller, name) for name in ("owner", "started_by", "context", "dry_run", "cancel_asked")}
        own = {"inputs": callee.inputs, "parent_id": caller.number, "exposure": int(step.exposure), **callee.columns}
        called = add_execution(transaction, callee.plan, project.clock(), trigger_key=step.key, **same | own)
        if callee.origin:
            note_origin(transaction, called, callee.origin)
        return called


def finish_call(step: StepContext, called: Execution, name: str) -> Stored:
    """Its gates hold up the caller, and its end is the caller's unless it succeeds."""
    called = advance(step.project, called, on_step=lambda *_: step.checkpoint())
    stored = Stored(step.project, called)
    step.exposure = Exposure(max([step.exposure, *(state.exposure for state in stored.states.values())]))
    if called.status is Status.FAILED:
        raise WeirkeepError(f"{name} failed, as {called.id}. {called.message}")
    if called.status is not Status.SUCCEEDED:
        raise HaltError(called.status if called.is_over else Status.WAITING, called.message or "")
    return stored
