"""Starts monitors' polls and the playbooks that answer incidents, and keeps the jobs in step with the files."""

import time
from collections.abc import Iterator, Mapping

import dagster as dg

from platform_defs.playbooks import tags
from platform_defs.playbooks.jobs import reload_playbooks
from resources.project import ProjectResource
from sensors.requests import MOST_TRIES, RUNNING, is_live, is_under_way, run_key
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.agents.playbooks.starts import Monitor
from weirkeep.app.playbooks.outlines import write_outlines
from weirkeep.app.playbooks.triggers import judge_poll, tick_minutes, unanswered_incidents
from weirkeep.core.wording import duration

_MOST_A_TICK = 20


def changed_playbooks(loaded: str) -> dg.SensorDefinition:
    # Tells a change that was undone and made again from the first one.
    loaded_at = time.time()

    @dg.sensor(name="changed_playbooks", job=reload_playbooks, minimum_interval_seconds=8, default_status=RUNNING)
    def reload(context: dg.SensorEvaluationContext, project: ProjectResource) -> Iterator[dg.RunRequest]:
        """Reloads this code location when a playbook has come or gone, or its steps or schedule have changed."""
        with project.open() as opened:
            current = write_outlines(opened)
        if current != loaded and not is_under_way(context.instance, reload_playbooks.name):
            yield dg.RunRequest(run_key("playbooks", (loaded_at, current)))

    return reload


def monitor_sensor(plan: Plan, monitor: Monitor, job: dg.JobDefinition) -> dg.SensorDefinition:
    hours = f", from {monitor.active_hours.start} to {monitor.active_hours.end}" if monitor.active_hours else ""

    @dg.sensor(
        name=job.name,
        job=job,
        minimum_interval_seconds=tick_minutes(monitor) * 60,
        default_status=RUNNING,
        description=f"Looks for something new every {duration(monitor.interval)}{hours}, and then runs {plan.id}.",
    )
    def poll(context: dg.SensorEvaluationContext, project: ProjectResource) -> dg.RunRequest | dg.SkipReason:
        own = dg.RunsFilter(job_name=job.name, tags={tags.SENSOR: job.name})
        if any(map(is_live, context.instance.get_run_records(own, limit=1))):
            return dg.SkipReason("The run of the last poll is still under way.")
        with project.open() as opened:
            is_wanted, reason = judge_poll(opened, plan.id)
        return dg.RunRequest() if is_wanted else dg.SkipReason(reason)

    return poll


def matching_incidents(jobs: Mapping[str, dg.JobDefinition]) -> dg.SensorDefinition:
    @dg.sensor(name="matching_incidents", jobs=[*jobs.values()], minimum_interval_seconds=10, default_status=RUNNING)
    def answer(context: dg.SensorEvaluationContext, project: ProjectResource) -> dg.SensorResult:
        """Starts each playbook with `on_incident` once for every incident that it matches, and for every reopening."""
        requests, reasons = list[dg.RunRequest](), list[str]()
        with project.open() as opened:
            for playbook, occurrence, (is_wanted, reason) in unanswered_incidents(opened):
                if not is_wanted:
                    reasons.append(reason)
                elif playbook in jobs and (request := _answer(context.instance, jobs[playbook].name, occurrence)):
                    requests.append(request)
                if len(requests) == _MOST_A_TICK:
                    break
        return dg.SensorResult(requests, None if requests else " ".join(dict.fromkeys(reasons)) or None)

    return answer


def _answer(instance: dg.DagsterInstance, job: str, occurrence: str) -> dg.RunRequest | None:
    """Again only after runs that failed before they could start the execution."""
    earlier = instance.get_runs(dg.RunsFilter(job_name=job, tags={tags.INCIDENT: occurrence}), limit=MOST_TRIES)
    if len(earlier) == MOST_TRIES or any(run.status is not dg.DagsterRunStatus.FAILURE for run in earlier):
        return None
    return dg.RunRequest(f"{job} {occurrence} #{len(earlier) + 1}", tags={tags.INCIDENT: occurrence}, job_name=job)
