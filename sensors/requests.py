"""What the sensors share: asking once for a piece of work, and again if that came to nothing."""

import time
from datetime import UTC, datetime, timedelta

import dagster as dg

from assets.partitions import BY_CONNECTION
from platform_defs.jobs import CONNECTION_TAG
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.core.hashing import hash_of

RUNNING = dg.DefaultSensorStatus.RUNNING
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]
# A worker that was killed leaves its run "started". Asking twice is harmless, since the work takes a lease.
_PRESUMED_DEAD_AFTER = timedelta(minutes=30)
# Of runs for one piece of work that come to nothing.
MOST_TRIES = 5


def run_key(subject: str, work: object, retry_after: timedelta = timedelta(minutes=2)) -> str:
    """A failed run spends its key, so the key also changes with time."""
    return f"{subject}:{hash_of(work, 12)}:{time.time() // retry_after.total_seconds():.0f}"


def is_under_way(
    instance: dg.DagsterInstance, job: str, connection: str | None = None, within: timedelta = _PRESUMED_DEAD_AFTER
) -> bool:
    recent = datetime.now(UTC) - within
    tags = {CONNECTION_TAG: connection} if connection else None
    return (
        instance.get_runs_count(dg.RunsFilter(job_name=job, statuses=UNFINISHED, tags=tags, updated_after=recent)) > 0
    )


def is_live(record: dg.RunRecord) -> bool:
    """However long it has been in the queue."""
    run, recent = record.dagster_run, datetime.now(UTC) - _PRESUMED_DEAD_AFTER
    return run.status is dg.DagsterRunStatus.QUEUED or (not run.is_finished and record.update_timestamp > recent)


def was_requested(instance: dg.DagsterInstance, key: str) -> bool:
    return instance.get_runs_count(dg.RunsFilter(tags={"dagster/run_key": key})) > 0


def past_lost_runs(instance: dg.DagsterInstance, key: str) -> str:
    """For a key that lasts long: another one if its run was killed, since that says nothing against the work."""
    for _ in range(MOST_TRIES - 1):
        failed = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE], tags={"dagster/run_key": key}))
        if not failed or instance.all_logs(failed[0].run_id, dg.DagsterEventType.STEP_FAILURE):
            break
        key += "+"
    return key


def partitions(instance: dg.DagsterInstance) -> set[str]:
    return set(BY_CONNECTION.get_partition_keys(dynamic_partitions_store=instance))


def partitioned_connections(instance: dg.DagsterInstance, project: Project) -> list[Connection]:
    known = partitions(instance)
    return [connection for connection in project.connections() if connection.name in known]
