"""Builds the location from the playbooks as they are when it is loaded."""

import warnings

import dagster as dg
from dagster._core.definitions.definitions_load_context import StateBackedDefinitionsLoader

from platform_defs.playbooks.jobs import finish_execution, playbook_job, reload_playbooks
from platform_defs.playbooks.schedules import playbook_schedule
from platform_defs.shortcuts import spare_repeated_work
from resources.project import ProjectResource
from resources.webserver import WebserverResource
from sensors.executions import waiting_executions
from sensors.playbooks import changed_playbooks, matching_incidents, monitor_sensor
from weirkeep.app.playbooks.outlines import read_outlines, write_outlines
from weirkeep.core.dagster_keys import LOCATION_NAMES, dagster_names, job_names


class _Loader(StateBackedDefinitionsLoader[str]):
    """A run gets the jobs that it was requested with, however the files have changed, and need not check them all."""

    def __init__(self, project: ProjectResource) -> None:
        self._project = project

    @property
    def defs_key(self) -> str:
        return "weirkeep/playbooks"

    def fetch_state(self) -> str:
        try:
            with self._project.open() as opened:
                return write_outlines(opened)
        except dg.Failure:
            # A typo in the settings must not take the location down. Its sensors report it, and reload once it is gone.
            return "[]"

    def defs_from_state(self, state: str) -> dg.Definitions:
        plans = read_outlines(state)
        names = job_names(plan.id for plan in plans)
        taken, jobs = {*LOCATION_NAMES, *names.values()}, {}
        for plan in plans:
            ops = dagster_names((f"{names[plan.id]}__{step.name}" for step in plan.steps), taken)
            taken.update(ops.values())
            by_step = {step.name: ops[f"{names[plan.id]}__{step.name}"] for step in plan.steps}
            jobs[plan.id] = playbook_job(plan, names[plan.id], by_step)
        monitors = [monitor_sensor(plan, plan.monitor, jobs[plan.id]) for plan in plans if plan.monitor]
        triggered = {plan.id: jobs[plan.id] for plan in plans if plan.on_incident}
        incidents = [matching_incidents(triggered)] if triggered else []
        return dg.Definitions(
            jobs=[*jobs.values(), finish_execution, reload_playbooks],
            schedules=[playbook_schedule(plan, plan.schedule, jobs[plan.id]) for plan in plans if plan.schedule],
            sensors=[changed_playbooks(state), waiting_executions(jobs), *incidents, *monitors],
            resources={"project": self._project, "webserver": WebserverResource()},
            executor=dg.in_process_executor,
        )


def build_definitions(project: ProjectResource) -> dg.Definitions:
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return _Loader(project).build_defs()


@dg.definitions
def defs() -> dg.Definitions:
    spare_repeated_work()
    return build_definitions(ProjectResource())
