"""Starts the work that monitors are waiting for."""

from collections.abc import Iterator
from datetime import timedelta

import dagster as dg

from platform_defs import jobs
from resources.project import ProjectResource
from sensors.requests import RUNNING, is_under_way, partitioned_connections, past_lost_runs, run_key, was_requested
from weirkeep.app.inventory import due_for_scan, without_history
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.monitoring.monitor import Monitor


@dg.sensor(job=jobs.learn_history, minimum_interval_seconds=5, default_status=RUNNING)
def new_tables(context: dg.SensorEvaluationContext, project: ProjectResource) -> Iterator[dg.RunRequest]:
    """Backfills the history of newly enrolled tables."""
    config = {"ops": {"metric_history": {"config": {"only_new": True}}}}
    with project.open() as opened:
        for connection in partitioned_connections(context.instance, opened):
            # Asked first, since all that wait for their history would be loaded at each tick of a long backfill.
            if is_under_way(context.instance, jobs.learn_history.name, connection.name):
                continue
            if key := _history_key(without_history(opened, connection), connection):
                key = past_lost_runs(context.instance, key)
                yield dg.RunRequest(key, config, jobs.history_tags(connection.name, opened.clock().date()))


@dg.sensor(job=jobs.scan, minimum_interval_seconds=5, default_status=RUNNING)
def due_scans(context: dg.SensorEvaluationContext, project: ProjectResource) -> Iterator[dg.RunRequest]:
    """Scans the tables whose last scan, by anyone, is older than their interval."""
    config = {"ops": {"signals": {"config": {"only_due": True}}}}
    with project.open() as opened:
        for connection in partitioned_connections(context.instance, opened):
            name, due = connection.name, due_for_scan(opened, connection)
            if not due or is_under_way(context.instance, jobs.scan.name, name):
                continue
            if not _history_comes_first(context.instance, opened, connection):
                key = run_key(name, [(monitor.id, monitor.scanned_at) for monitor in due])
                yield dg.RunRequest(key, config, {jobs.CONNECTION_TAG: name}, partition_key=name)


def _history_key(monitors: list[Monitor], connection: Connection) -> str | None:
    waiting = [(monitor.id, monitor.timestamp_column, monitor.timezone) for monitor in monitors]
    return run_key(connection.name, (waiting, connection.timezone), timedelta(hours=6)) if waiting else None


def _history_comes_first(instance: dg.DagsterInstance, project: Project, connection: Connection) -> bool:
    """Without history, a first scan would judge by the role's SLA. It waits a little, but never on a stopped sensor."""
    patience, waiting = project.clock() - timedelta(minutes=2), without_history(project, connection)
    if not any(monitor.enrolled_at > patience for monitor in waiting):
        return False
    key = _history_key(waiting, connection) or ""
    return not was_requested(instance, key) or is_under_way(instance, jobs.learn_history.name, connection.name)
