"""Gives sensors and schedules one tick each, with no daemon: `python -m platform_defs.playbooks.run_once NAME...`."""

import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import dagster as dg
from cronsim import CronSim

from platform_defs.playbooks import tags
from platform_defs.playbooks.definitions import build_definitions
from resources.project import ProjectResource


@dataclass(frozen=True)
class Tick:
    # With the job and the tags that the daemon would give them.
    requests: list[dg.RunRequest]
    skipped: str | None


def tick(repository: dg.RepositoryDefinition, instance: dg.DagsterInstance, name: str, at: datetime) -> Tick:
    """`at` is a schedule's time."""
    resources = {"project": repository.get_top_level_resources()["project"]}
    if repository.has_sensor_def(name):
        with dg.build_sensor_context(instance, repository_def=repository, resources=resources) as context:
            sensed = (sensor := repository.get_sensor_def(name)).evaluate_tick(context)
        requests, skipped, job, own = sensed.run_requests, sensed.skip_message, sensor.jobs[0], {tags.SENSOR: name}
    else:
        with dg.build_schedule_context(instance, at, resources, repository) as moment:
            due = (schedule := repository.get_schedule_def(name)).evaluate_tick(moment)
        requests, skipped, job, own = due.run_requests, due.skip_message, schedule.job, {tags.SCHEDULE: name}
    keyed = [(each, {tags.RUN_KEY: each.run_key} if each.run_key else {}) for each in requests or ()]
    named = [dg.RunRequest(tags={**each.tags, **own, **key}, job_name=each.job_name or job.name) for each, key in keyed]
    return Tick(named, skipped)


def run(
    repository: dg.RepositoryDefinition, instance: dg.DagsterInstance, request: dg.RunRequest
) -> dg.ExecuteInProcessResult:
    job = repository.get_job(str(request.job_name))
    return job.execute_in_process(request.run_config, instance, raise_on_error=False, tags=request.tags)


def _latest_time(repository: dg.RepositoryDefinition, name: str) -> datetime:
    now = datetime.now(UTC)
    if not repository.has_schedule_def(name):
        return now
    schedule = repository.get_schedule_def(name)
    here = now.astimezone(ZoneInfo(schedule.execution_timezone or "UTC"))
    return next(CronSim(str(schedule.cron_schedule), here, reverse=True))


if __name__ == "__main__":
    with dg.DagsterInstance.get() as home:
        everything = build_definitions(ProjectResource()).get_repository_def()
        for given in sys.argv[1:]:
            for wanted in tick(everything, home, given, _latest_time(everything, given)).requests:
                run(everything, home, wanted)
