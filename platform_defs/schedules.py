"""What runs by the calendar."""

from collections.abc import Iterator

import dagster as dg

from assets.partitions import BY_CONNECTION
from platform_defs import jobs
from platform_defs.agents import assess_estate
from resources.project import ProjectResource
from weirkeep.runtime.roles import ASSESSMENT


def daily_rediscovery(hour: int) -> dg.ScheduleDefinition:
    @dg.schedule(
        name="daily_rediscovery",
        job=jobs.discover,
        cron_schedule=f"0 {hour} * * *",
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def request_each_connection(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
        """Looks for new and dropped tables in every connection, with no model."""
        for name in BY_CONNECTION.get_partition_keys(dynamic_partitions_store=context.instance):
            config = jobs.discovery_config(use_model=False)
            yield dg.RunRequest(name, config, {jobs.CONNECTION_TAG: name}, partition_key=name)

    return request_each_connection


def daily_assessment(hour: int) -> dg.ScheduleDefinition:
    @dg.schedule(
        name="daily_assessment",
        job=assess_estate,
        cron_schedule=f"0 {hour} * * *",
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def request_if_allowed(project: ProjectResource) -> Iterator[dg.RunRequest]:
        """Assesses the whole estate."""
        with project.open() as opened:
            if ASSESSMENT.may_run(opened.settings.policy):
                yield dg.RunRequest()

    return request_if_allowed
