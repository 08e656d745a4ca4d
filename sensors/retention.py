"""Starts retention. It is not a schedule, whose hour a machine that sleeps at night would always miss."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import dagster as dg

from platform_defs.retention import apply_retention
from sensors.requests import RUNNING, run_key


@dg.sensor(job=apply_retention, minimum_interval_seconds=900, default_status=RUNNING)
def daily_retention(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
    """Removes old records once a day, from the day after Dagster's first run."""
    yesterday, instance = datetime.now(UTC) - timedelta(days=1), context.instance
    is_done = instance.get_run_ids(dg.RunsFilter(job_name=apply_retention.name, created_after=yesterday), limit=1)
    if not is_done and instance.get_run_ids(dg.RunsFilter(created_before=yesterday), limit=1):
        yield dg.RunRequest(run_key("retention", None, retry_after=timedelta(hours=1)))
