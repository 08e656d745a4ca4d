"""What an op does: it takes its step, or finds it taken, and says how that went."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import dagster as dg
from dagster._core.events import EngineEventData

from assets.markdown import console_link
from platform_defs.playbooks import tags
from platform_defs.playbooks.binding import execution_of, start_what_was_put_off
from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.steps import StepState, StepStatus
from weirkeep.app.agents.jobs import shown_names
from weirkeep.app.links import Links, console_path
from weirkeep.app.playbooks.backlog import note_shown
from weirkeep.app.playbooks.engine import advance
from weirkeep.app.playbooks.progress import Stored
from weirkeep.app.playbooks.steering import RETRIED, cancel
from weirkeep.app.project import Project, Reporter
from weirkeep.core.actors import DAGSTER
from weirkeep.core.errors import ConflictError
from weirkeep.core.owners import PROJECT
from weirkeep.core.wording import counted
from weirkeep.store.leases import LeaseLostError, LeaseTakenError

# Whoever holds the lease goes on to the end, so a run gains nothing by waiting for long.
_WAIT_SECONDS = 5
_TERMINATED = (dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED)
_PASSED = (StepStatus.SUCCEEDED, StepStatus.SKIPPED, StepStatus.WITHHELD)
_ENDINGS = {
    Status.WAITING: "waits at a gate. This run ends here, and another carries on after the decision.",
    Status.SUPPRESSED: "found nothing new, so its other steps are skipped.",
    Status.QUEUED: "is queued again, and another run carries on.",
    Status.REJECTED: "was rejected at its gate.",
    Status.CANCELLED: "was cancelled.",
}


def take_step(
    context: dg.OpExecutionContext, project: Project, playbook: str | None, step: str | None, *, is_last: bool
) -> Iterator[dg.Output[None]]:
    """Yields nothing where the execution stops, so that Dagster skips the rest. The last op takes all that is left."""
    execution = execution_of(context, project, playbook)
    if execution.owner != PROJECT:
        project.reporter = Reporter()
    shown = shown_names(execution)
    until = next((own for own, name in shown.items() if name == step), step)
    try:
        execution = _advance(context, project, execution, None if is_last else until)
    except (LeaseTakenError, LeaseLostError):
        context.log.info(f"Another process is at work on {execution.id}. A later run shows how it went.")
        return
    states = {shown[own]: replace(each, step=shown[own]) for own, each in Stored(project, execution).states.items()}
    metadata = _metadata(project, execution, states.get(step or ""))
    is_stopped = _stops_at(execution, states, step)
    for state in _reported_here(context, execution, states, step, is_end=is_last or is_stopped):
        (context.log.warning if state.status is StepStatus.FAILED else context.log.info)(_said(execution, state))
    if is_last or is_stopped:
        _conclude(context, project, execution, metadata)
    if (is_last and execution.status is Status.SUCCEEDED) or not (is_last or is_stopped):
        yield dg.Output(None, metadata=metadata)


def cancel_terminated(instance: dg.DagsterInstance, project: Project, run: dg.DagsterRun, given: str) -> None:
    with suppress(ConflictError):
        note_shown(project, cancel(project, DAGSTER, given))
    instance.add_run_tags(run.run_id, {tags.STATUS: Status.CANCELLED.value})


def _advance(context: dg.OpExecutionContext, project: Project, execution: Execution, until: str | None) -> Execution:
    if execution.is_over:
        return execution
    try:
        return advance(project, execution, until=until, wait_seconds=_WAIT_SECONDS)
    except dg.DagsterExecutionInterruptedError:
        # When Dagster itself is stopped, its runs are interrupted too. Those executions go on after the next start.
        if (run := context.instance.get_run_by_id(context.run.run_id)) and run.status in _TERMINATED:
            cancel_terminated(context.instance, project, run, execution.id)
        raise


def _stops_at(execution: Execution, states: Mapping[str, StepState], step: str | None) -> bool:
    names = list(shown_names(execution).values())
    if step not in names:
        return False
    if (state := states.get(step)) is None or state.ended_at is None:
        return True
    if not execution.is_over or execution.status is Status.SUCCEEDED or states.keys() & names[names.index(step) + 1 :]:
        return False
    return execution.status is Status.SUPPRESSED or state.status not in _PASSED


def _reported_here(
    context: dg.OpExecutionContext,
    execution: Execution,
    states: Mapping[str, StepState],
    step: str | None,
    *,
    is_end: bool,
) -> list[StepState]:
    """Its own step and, at the end, those that the playbook had when the execution began and that have no op now."""
    names, ops = (
        list(shown_names(execution).values()),
        {node.tags.get(tags.STEP) for node in context.job_def.nodes},
    )
    if step and step not in names:
        context.log.info(f"{execution.id} keeps the definition that it started with, which has no step {step}.")
    # Even the names of a user's steps may be their own.
    has_rest = is_end and execution.owner == PROJECT
    return [states[name] for name in names if name in states and (name == step or (has_rest and name not in ops))]


def _said(execution: Execution, state: StepState) -> str:
    count = "" if state.count is None else f", {counted(state.count, 'record')}"
    why = "Its condition did not hold." if state.status is StepStatus.SKIPPED else _open(execution, state.message)
    return f"{state.step}: {state.status}{count}. {why}".strip()


def _open(execution: Execution, message: str | None) -> str:
    """A message can quote data, and a user's data is their own."""
    return (message or "") if execution.owner == PROJECT else ""


def _metadata(project: Project, execution: Execution, state: StepState | None) -> dict[str, Any]:
    found: dict[str, Any] = {"execution": execution.id, "status": state.status.value if state else "not taken"}
    if state:
        known = {"records": state.count, "attempts": state.attempts or None, "proposal": state.proposal_id}
        found |= {name: value for name, value in known.items() if value is not None}
    if state and state.notes and execution.owner == PROJECT:
        found["notes"] = " ".join(state.notes)
    return found | console_link(Links.of(project), console_path(execution.ref))


def _conclude(context: dg.OpExecutionContext, project: Project, execution: Execution, metadata: dict[str, Any]) -> None:
    note_shown(project, execution)
    context.instance.add_run_tags(context.run.run_id, {tags.STATUS: execution.status.value})
    if execution.status is Status.SUCCEEDED:
        start_what_was_put_off(context, project, execution)
        return
    ending = f"{execution.id} {_ENDINGS.get(execution.status, f'has {execution.status}.')}"
    metadata = metadata | {"status": execution.status.value}
    if execution.status in RETRIED:
        why = _open(execution, execution.message) * (execution.status is not Status.CANCELLED)
        raise dg.Failure(f"{ending} {why}".strip(), metadata, allow_retries=False)
    # With no output there is nothing else to carry the link.
    step_key = context.get_step_execution_context().step.key
    context.instance.report_engine_event(ending, context.run, EngineEventData(metadata), step_key=step_key)
