"""One playbook running another. The one that is called is an execution of its own."""

from collections.abc import Mapping
from typing import Any

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.agents.executions.records import Status, add_execution, find_executions, get_execution
from weirkeep.agents.playbooks.checking import with_defaults
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.steering import Called
from weirkeep.app.playbooks.engine import advance
from weirkeep.app.playbooks.progress import HaltError, Stored
from weirkeep.app.playbooks.steering import reopen
from weirkeep.core.errors import WeirkeepError


def run_called(step: StepContext, playbook: str, inputs: Mapping[str, Any]) -> Called:
    project = step.project
    step.checkpoint()
    with project.store.write() as transaction:
        caller = get_execution(transaction, step.execution_id)
        if not (found := find_executions(transaction, trigger_key=step.key)):
            plan = caller.plan.called[playbook]
            same = {
                name: getattr(caller, name) for name in ("owner", "started_by", "context", "dry_run", "cancel_asked")
            } | (step.agent.columns if step.agent else {})
            own = {"inputs": with_defaults(plan, inputs, project.clock()), "parent_id": caller.number}
            own |= {"exposure": int(step.exposure)}
            found = [add_execution(transaction, plan, project.clock(), trigger_key=step.key, **same, **own)]
        elif found[0].status is Status.FAILED:
            reopen(transaction, found[0])
    called = advance(project, found[0], on_step=lambda *_: step.checkpoint())
    if called.status is Status.FAILED:
        raise WeirkeepError(f"{playbook} failed, as {called.id}. {called.message}")
    if called.status is not Status.SUCCEEDED:
        raise HaltError(called.status if called.is_over else Status.WAITING, called.message or "")
    stored = Stored(project, called)
    step.exposure = Exposure(max([step.exposure, *(state.exposure for state in stored.states.values())]))
    step.notes += [note for state in stored.states.values() for note in state.notes]
    return Called.model_construct(execution_id=called.id, outputs=dict(stored.outputs()))
