"""Takes up the executions that nobody is at work on, and shows those that a command ran."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import islice

import dagster as dg

from platform_defs.playbooks import tags
from platform_defs.playbooks.jobs import finish_execution
from platform_defs.playbooks.stepping import cancel_terminated
from resources.project import ProjectResource
from sensors.requests import MOST_TRIES, RUNNING, UNFINISHED, is_live
from weirkeep.agents.executions.records import Execution, Status
from weirkeep.app.agents.jobs import job_of
from weirkeep.app.playbooks.backlog import give_up, left_executions, note_shown, unshown_executions
from weirkeep.app.playbooks.outlines import valid_plans
from weirkeep.app.playbooks.starting import queue
from weirkeep.app.playbooks.triggers import scheduled_start
from weirkeep.app.project import Project
from weirkeep.core.errors import WeirkeepError
from weirkeep.store.interruptions import raise_interruption

# The rest wait in the store, so that Dagster's queue stays short for scans and polls.
_MOST_LIVE = {tags.RESUME: 8, tags.SHOW: 1}
# Runs in a row that died, even if each got a little further.
_MOST_CUT_SHORT = 12
_TIME_TO_RELOAD = timedelta(minutes=1)
Jobs = Mapping[str, dg.JobDefinition]


def waiting_executions(jobs: Jobs) -> dg.SensorDefinition:
    every = [*jobs.values(), finish_execution]

    @dg.sensor(name="waiting_executions", jobs=every, minimum_interval_seconds=3, default_status=RUNNING)
    def take_up(context: dg.SensorEvaluationContext, project: ProjectResource) -> Iterator[dg.RunRequest]:
        """Carries on with what is queued, interrupted or past a gate's timeout, and shows what a command ran."""
        with project.open() as opened:
            _queue_lost_ticks(context.instance, opened)
            left = left_executions(opened)
            unshown = [each for each in unshown_executions(opened, 20) if each not in left]
            for purpose, executions in ((tags.RESUME, left), (tags.SHOW, unshown)):
                if executions:
                    requests = (_request(context.instance, opened, jobs, each, purpose) for each in executions)
                    yield from islice(filter(None, requests), _room(context.instance, purpose))

    return take_up


def _queue_lost_ticks(instance: dg.DagsterInstance, project: Project) -> None:
    """A schedule asks once, and its run may die before it has stored an execution."""
    for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE], tags={tags.STATUS: tags.DUE})):
        status = Status.FAILED
        try:
            if tags.SCHEDULE in run.tags:
                tick = datetime.fromisoformat(run.tags[tags.TICK])
                status = queue(project, scheduled_start(project, run.tags[tags.PLAYBOOK], tick)).status
        except WeirkeepError as error:
            # Otherwise the playbook has gone, or is broken now.
            raise_interruption(error)
        instance.add_run_tags(run.run_id, {tags.STATUS: status.value})


def _room(instance: dg.DagsterInstance, purpose: str) -> int:
    runs = instance.get_run_records(dg.RunsFilter(statuses=UNFINISHED, tags={tags.PURPOSE: purpose}))
    return max(0, _MOST_LIVE[purpose] - sum(map(is_live, runs)))


def _request(
    instance: dg.DagsterInstance, project: Project, jobs: Jobs, execution: Execution, purpose: str
) -> dg.RunRequest | None:
    records = instance.get_run_records(dg.RunsFilter(tags={tags.EXECUTION: execution.id}), limit=_MOST_CUT_SHORT)
    if any(map(is_live, records)) or _is_about_to_load(project, jobs, execution):
        return None
    runs = [record.dagster_run for record in records]
    if purpose == tags.RESUME and _was_terminated(runs):
        cancel_terminated(instance, project, runs[0], execution.id)
        return None
    # The version moves with every step, so only the runs that got nowhere count against it.
    work = f"{purpose} {execution.id} of {execution.created_at:%Y-%m-%dT%H:%M:%S} at {execution.version}"
    tries = [run for run in runs if run.tags.get(tags.RUN_KEY, "").startswith(f"{work} #")]
    if purpose == tags.SHOW and tries:
        note_shown(project, execution)
        return None
    if purpose == tags.RESUME and (len(tries) >= MOST_TRIES or sum(map(_was_cut_short, runs)) == _MOST_CUT_SHORT):
        give_up(project, execution, "Dagster started one run after another for it, in vain. Their logs say why.")
        instance.add_run_tags(runs[0].run_id, {tags.STATUS: Status.FAILED.value})
        return None
    own = {tags.EXECUTION: execution.id, tags.PLAYBOOK: execution.label, tags.PURPOSE: purpose}
    own |= {"dagster/priority": "-1"} if purpose == tags.SHOW else {}
    job = jobs.get(job_of(execution), finish_execution)
    return dg.RunRequest(f"{work} #{len(tries) + 1}", tags=own, job_name=job.name)


def _was_terminated(runs: Sequence[dg.DagsterRun]) -> bool:
    """In the queue or between two ops, where no op could see it."""
    if not runs or runs[0].status is not dg.DagsterRunStatus.CANCELED:
        return False
    return _was_cut_short(runs[0]) and runs[0].tags.get(tags.PURPOSE) != tags.SHOW


def _was_cut_short(run: dg.DagsterRun) -> bool:
    return run.tags.get(tags.STATUS) in (None, Status.RUNNING)


def _is_about_to_load(project: Project, jobs: Jobs, execution: Execution) -> bool:
    """A playbook that was written a moment ago gets its own job, if the reload is not long in coming."""
    if execution.agent or execution.playbook in jobs or project.clock() > execution.created_at + _TIME_TO_RELOAD:
        return False
    return any(plan.id == execution.playbook for plan in valid_plans(project))
