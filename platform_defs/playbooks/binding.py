"""Finds the execution that a run is for, or starts it."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

import dagster as dg

from platform_defs.playbooks import tags
from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.stored import find_executions, get_execution
from weirkeep.app.agents.jobs import job_of
from weirkeep.app.playbooks import triggers
from weirkeep.app.playbooks.backlog import note_run
from weirkeep.app.playbooks.starting import Start, queue
from weirkeep.app.playbooks.steering import RETRIED, retry
from weirkeep.app.project import Project
from weirkeep.core.actors import DAGSTER
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.numbering import number_in
from weirkeep.core.owners import PROJECT
from weirkeep.store.database import Transaction


def execution_of(context: dg.OpExecutionContext, project: Project, playbook: str | None) -> Execution:
    """The first op of a run to come here binds it, and the others find that."""
    run = context.instance.get_run_by_id(context.run.run_id) or context.run
    with project.store.read() as transaction:
        if run.tags.get(tags.EXECUTION) and (own := _bound(transaction, run)):
            return own
    execution = _again(context, project, run) or _first(context.instance, project, run, playbook)
    note_run(project, execution, run.run_id)
    known = {tags.EXECUTION: execution.id, tags.PLAYBOOK: execution.label, tags.STATUS: Status.RUNNING.value}
    context.instance.add_run_tags(run.run_id, known)
    return execution


def start_what_was_put_off(context: dg.OpExecutionContext, project: Project, execution: Execution) -> None:
    """A run that first had to finish an earlier poll leaves its own in the queue. A monitor just waits its turn."""
    run = context.run
    is_own_request = not (run.parent_run_id or (tags.SENSOR in run.tags and tags.INCIDENT not in run.tags))
    if is_own_request and execution.moves_watermarks and execution.status is Status.SUCCEEDED:
        # The playbook may have gone since, which is no failure of this run.
        with suppress(WeirkeepError):
            queue(project, _start(project, run, run.tags, job_of(execution)))


def _bound(transaction: Transaction, run: dg.DagsterRun) -> Execution | None:
    number = number_in(run.tags[tags.EXECUTION], "exec")
    return next(iter(find_executions(transaction, id=number, dagster_run_id=run.run_id)), None)


def _again(context: dg.OpExecutionContext, project: Project, run: dg.DagsterRun) -> Execution | None:
    """Of a re-execution: what went wrong is retried, and the whole of what went well is done anew."""
    parent = context.instance.get_run_by_id(run.parent_run_id) if run.parent_run_id else None
    if not parent or not parent.tags.get(tags.EXECUTION):
        return None
    with project.store.read() as transaction:
        earlier = get_execution(transaction, parent.tags[tags.EXECUTION])
    if earlier.status in RETRIED:
        return retry(project, DAGSTER, earlier.id)
    is_whole = run.step_keys_to_execute is None or len(run.step_keys_to_execute) == len(context.job_def.nodes)
    if not (earlier.is_over and parent.is_success and is_whole):
        return earlier
    if earlier.owner != PROJECT or earlier.agent:
        raise dg.Failure(f"{earlier.id} is a user's or an agent's. Start it anew from there.", allow_retries=False)
    same: dict[str, Any] = {"dry_run": earlier.dry_run, "context": "background", "trigger_key": _key(run)}
    return queue(project, triggers.job_start(project, job_of(earlier), earlier.inputs, **same))


def _first(instance: dg.DagsterInstance, project: Project, run: dg.DagsterRun, playbook: str | None) -> Execution:
    given = ((run.root_run_id and instance.get_run_by_id(run.root_run_id)) or run).tags
    if tags.SENSOR in given and tags.PURPOSE in given:
        with project.store.read() as transaction:
            return get_execution(transaction, given[tags.EXECUTION])
    if run.tags.get(tags.EXECUTION):
        # The Launchpad copied it from another run.
        instance.add_run_tags(run.run_id, {tags.EXECUTION: ""})
    if playbook is None:
        raise dg.Failure("Only its sensor starts this job. Launch a playbook's own job.", allow_retries=False)
    return queue(project, _start(project, run, given, playbook))


def _start(project: Project, run: dg.DagsterRun, given: Mapping[str, str], playbook: str) -> Start:
    """Our own tags count only beside Dagster's, which the Launchpad does not copy."""
    if tags.SCHEDULE in given and tags.TICK in given:
        return triggers.scheduled_start(project, playbook, datetime.fromisoformat(given[tags.TICK]))
    if tags.SENSOR in given and tags.INCIDENT in given:
        return triggers.incident_start(project, playbook, given[tags.INCIDENT])
    if tags.SENSOR in given:
        return triggers.poll_start(project, playbook, _key(run))
    inputs = run.run_config.get("inputs")
    given_inputs = {name: value for name, value in inputs.items() if value != ""} if isinstance(inputs, dict) else {}
    return triggers.job_start(project, playbook, given_inputs, context="background", trigger_key=_key(run))


def _key(run: dg.DagsterRun) -> str:
    return f"run {run.run_id}"
