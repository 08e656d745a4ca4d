"""The job that removes old records, Dagster's own among them. `python -m platform_defs.retention REPORT [--dry-run]`
removes only Dagster's, and writes how many runs went into the file REPORT.
"""

import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log import SqlEventLogStorage, SqliteEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable, SqlEventLogStorageTable

from resources.project import ProjectResource
from weirkeep.app.project import Project
from weirkeep.app.retention.pruning import prune
from weirkeep.core.actors import DAGSTER

_OUR_TAGS = "weirkeep/"
_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_ON_ASSETS = [dg.DagsterEventType.ASSET_MATERIALIZATION.value, dg.DagsterEventType.ASSET_OBSERVATION.value]
_RUNS_AT_A_TIME = 500


@dg.op
def prune_state(context: dg.OpExecutionContext, project: ProjectResource) -> None:
    with project.open() as opened:
        context.add_output_metadata(prune(opened, DAGSTER))


@dg.op
def prune_runs(context: dg.OpExecutionContext, project: ProjectResource) -> None:
    with project.open() as opened:
        context.add_output_metadata({"runs": remove_old_runs(context.instance, opened)})


@dg.job(
    description="Remove the records, and Dagster's runs, that are past their retention.",
    tags={"dagster/priority": "-1", f"{_OUR_TAGS}chore": "retention"},
)
def apply_retention() -> None:
    prune_state()
    prune_runs()


def remove_old_runs(instance: dg.DagsterInstance, project: Project, *, dry_run: bool = False) -> int:
    """In a team's own Dagster, only runs that carry one of Weirkeep's tags."""
    if not isinstance(events := instance.event_log_storage, SqlEventLogStorage):
        return 0
    before = project.clock() - timedelta(days=project.settings.retention.dagster_days)
    is_our_home = Path(instance.root_directory).resolve().is_relative_to(project.state_folder.resolve())
    shown = _runs_on_show(events)
    old = [
        run.run_id
        for run in _ended_runs(instance, before)
        if run.run_id not in shown and (is_our_home or any(tag.startswith(_OUR_TAGS) for tag in run.tags))
    ]
    for run_id in () if dry_run else old:
        _remove_run(instance, events, run_id)
    return len(old)


def _ended_runs(instance: dg.DagsterInstance, before: datetime) -> Iterator[dg.DagsterRun]:
    wanted, cursor = dg.RunsFilter(statuses=_ENDED, updated_before=before.astimezone(UTC)), None
    while runs := instance.get_runs(wanted, cursor, _RUNS_AT_A_TIME):
        yield from runs
        cursor = runs[-1].run_id


def _runs_on_show(events: SqlEventLogStorage) -> set[str]:
    """Those with the last word on a check, an asset or a partition. A verdict is published only when it changes."""
    check, event = AssetCheckExecutionsTable.c, SqlEventLogStorageTable.c
    last_checks = sa.select(sa.func.max(check.id)).group_by(check.asset_key, check.check_name).correlate(None)
    last_verdicts = last_checks.where(check.execution_status != "PLANNED")
    last_events = sa.select(sa.func.max(event.id)).where(event.dagster_event_type.in_(_ON_ASSETS)).correlate(None)
    last_events = last_events.group_by(event.asset_key, event.dagster_event_type, event.partition)
    query = sa.union(
        sa.select(check.run_id).where(check.id.in_(last_checks) | check.id.in_(last_verdicts)),
        sa.select(event.run_id).where(event.id.in_(last_events)),
    )
    with events.index_connection() as connection:
        return set(connection.execute(query).scalars())


def _remove_run(instance: dg.DagsterInstance, events: SqlEventLogStorage, run_id: str) -> None:
    """Dagster's own `delete_run` leaves logs, checks and files. The run goes last, so that a crash orphans none."""
    instance.compute_log_manager.delete_logs(prefix=[run_id])
    with events.index_transaction() as connection:
        connection.execute(AssetCheckExecutionsTable.delete().filter_by(run_id=run_id))
    events.delete_events(run_id)
    if isinstance(events, SqliteEventLogStorage):
        for ending in ("", "-wal", "-shm"):
            Path(events.path_for_shard(run_id) + ending).unlink(missing_ok=True)
    instance.run_storage.delete_run(run_id)


if __name__ == "__main__":
    with dg.DagsterInstance.get() as home, ProjectResource().open() as here:
        Path(sys.argv[1]).write_text(str(remove_old_runs(home, here, dry_run="--dry-run" in sys.argv)))
