"""An approval step: a proposal in the inbox. While it waits, nothing runs."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from weirkeep.agents.executions.records import Status
from weirkeep.agents.executions.steps import StepState, StepStatus
from weirkeep.agents.expressions import parse
from weirkeep.agents.playbooks.expanding import expanded, expanded_text
from weirkeep.agents.playbooks.plan import Gate, PlannedStep
from weirkeep.agents.references import as_text
from weirkeep.agents.values import records_in
from weirkeep.app.agents.acting import ADMINISTRATORS
from weirkeep.app.links import console_path
from weirkeep.app.outputs.notifying import notify
from weirkeep.app.playbooks.progress import HaltError, Progress
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.refs import ALL_PLAYBOOKS
from weirkeep.core.wording import clipped, listed, one_line
from weirkeep.runtime.policy import approve_unattended, review
from weirkeep.runtime.proposals import Draft, Proposal, Stage, add_proposal, get_proposal, move
from weirkeep.store.database import Transaction
from weirkeep.store.interruptions import raise_interruption

KIND = "playbook_gate"
_MOST_CELL_CHARACTERS = 500
_MOST_TEXT_CHARACTERS = 20_000
_REFUSALS = {Stage.REJECTED: StepStatus.REJECTED, Stage.EXPIRED: StepStatus.EXPIRED}


def take_gate(progress: Progress, step: PlannedStep, gate: Gate) -> None:
    """Opens it, or stores what has been decided. Raises `HaltError` while it waits."""
    state = progress.state_of(step)
    if state.proposal_id is None and (state := _open(progress, step, gate, state)).proposal_id is None:
        return
    with progress.write() as transaction:
        proposal = get_proposal(transaction, state.proposal_id)
        if proposal.status is Stage.PROPOSED:
            review(transaction, proposal, progress.project.settings.policy, progress.project.clock())
            proposal = get_proposal(transaction, proposal.id)
        if proposal.status is not Stage.PROPOSED:
            record_decision(progress, transaction, state, proposal)
            return
    raise HaltError(Status.WAITING, f"It waits for a decision on {proposal.id}: {proposal.summary}")


def record_decision(progress: Progress, transaction: Transaction, state: StepState, proposal: Proposal) -> None:
    status = _REFUSALS.get(proposal.status, StepStatus.SUCCEEDED)
    output = {"approved": status is StepStatus.SUCCEEDED, "decided_by": proposal.decided_by}
    progress.record(transaction, replace(state, status=status, message=proposal.outcome), output)


def let_through(transaction: Transaction, proposal: Proposal, now: datetime) -> None:
    """An approved gate makes no override, so there is nothing to apply or to verify."""
    why = f"{proposal.outcome} The execution goes on."
    move(transaction, proposal, Stage.VERIFIED, proposal.decided_by or "", now, why)


def _open(progress: Progress, step: PlannedStep, gate: Gate, state: StepState) -> StepState:
    project, execution, scope = progress.project, progress.execution, progress.variables_for(step)
    try:
        if step.condition is not None and not parse(step.condition).holds(scope):
            return progress.save(replace(state, status=StepStatus.SKIPPED))
        prompt = one_line(expanded_text(gate.prompt, scope), 2000)
        preview = _preview(expanded(gate.preview, scope), gate.preview_limit)
    except WeirkeepError as error:
        raise_interruption(error)
        return progress.save(replace(state, status=StepStatus.FAILED, message=str(error)))
    if execution.dry_run:
        passed = replace(state, status=StepStatus.SUCCEEDED, notes=[f"Would ask: {prompt}"])
        return progress.save(passed, {"approved": True, "decided_by": None})
    following = [each.name for each in execution.plan.steps[len(progress.before(step)) + 1 :]]
    reason = f"{execution.plan.name} waits at {step.name}." + (f" Then come {listed(following, 10)}." * bool(following))
    payload = {"execution_id": execution.id, "playbook": execution.playbook, "step": step.name, **preview}
    decider = agent.decider if (agent := progress.acting()) else execution.owner
    draft = Draft(KIND, execution.ref, payload, prompt, reason, 1, (), needs_person=True, owner=decider)
    now, policy = project.clock(), project.settings.policy
    expires_at = now + timedelta(minutes=gate.timeout_minutes or policy.proposals_expire_days * 1440)
    with progress.write() as transaction:
        proposal = add_proposal(transaction, ALL_PLAYBOOKS, draft, f"playbook:{execution.label}", now, expires_at)
        if execution.plan.auto_approve and approve_unattended(transaction, proposal, execution.playbook, policy, now):
            let_through(transaction, get_proposal(transaction, proposal.id), now)
        else:
            key, title = f"{execution.key_of(step.name)} {proposal.id}", f"{execution.plan.name} needs a decision"
            told = execution.owner if decider == ADMINISTRATORS else decider
            about: dict[str, Any] = {"owner": told, "link_path": console_path(proposal.ref)}
            notify(project, transaction, key, title, f"{prompt} ({proposal.id})", **about, event="gate.waiting")
        return progress.record(transaction, replace(state, status=StepStatus.WAITING, proposal_id=proposal.id))


def _preview(value: Any, limit: int) -> dict[str, Any]:
    """Records as `preview` and `total`, anything else as `preview_text`. A cell is text, and of a bounded length."""
    if (records := records_in(value)) is None:
        text = value.get("report", value) if isinstance(value, dict) else value
        return {} if value is None else {"preview_text": clipped(as_text(text), _MOST_TEXT_CHARACTERS)}
    shown = [each if isinstance(each, dict) else {"value": each} for each in records[:limit]]
    rows = [{name: clipped(as_text(cell), _MOST_CELL_CHARACTERS) for name, cell in each.items()} for each in shown]
    return {"preview": rows, "total": len(records)}
