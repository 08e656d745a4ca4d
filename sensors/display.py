"""Keeps what Dagster shows in step with the store, whoever changed it."""

from collections.abc import Iterator

import dagster as dg

from assets.cursors import read_cursor
from assets.materializations import mapped_tables
from assets.publication import has_unpublished, unpublished_tables
from assets.tables import fingerprint
from platform_defs import jobs
from resources.project import ProjectResource
from sensors.requests import RUNNING, is_under_way, partitioned_connections, run_key
from weirkeep.app.asset_keys import key_mapping, make_due


@dg.sensor(job=jobs.publish, minimum_interval_seconds=10, default_status=RUNNING)
def changed_findings(context: dg.SensorEvaluationContext, project: ProjectResource) -> Iterator[dg.RunRequest]:
    """Updates the asset checks after a scan from the command line, a backfill or a mark."""
    with project.open() as opened:
        for connection in partitioned_connections(context.instance, opened):
            name, position = connection.name, has_unpublished(context.instance, opened, connection)
            yield from _publication(context.instance, name, position)


@dg.sensor(job=jobs.publish, minimum_interval_seconds=30, default_status=RUNNING)
def materialized_tables(context: dg.SensorEvaluationContext, project: ProjectResource) -> Iterator[dg.RunRequest]:
    """In a team's own Dagster, brings back the checks that a materialization of one of its assets has blanked."""
    with project.open() as opened:
        mapping = key_mapping(opened)
        for connection in partitioned_connections(context.instance, opened):
            tables = mapped_tables(context.instance, opened, connection, mapping)
            make_due(opened, [each.monitor.id for each in tables.values() if each.needs_scan(opened.clock())])
            yield from _publication(
                context.instance, connection.name, unpublished_tables(context.instance, connection, tables)
            )


def _publication(instance: dg.DagsterInstance, name: str, work: str | None) -> Iterator[dg.RunRequest]:
    if work and not any(is_under_way(instance, job.name, name) for job in (jobs.scan, jobs.publish)):
        yield dg.RunRequest(run_key(name, work), None, {jobs.CONNECTION_TAG: name}, partition_key=name)


@dg.sensor(job=jobs.reload_table_catalog, minimum_interval_seconds=15, default_status=RUNNING)
def changed_enrolment(context: dg.SensorEvaluationContext, project: ProjectResource) -> Iterator[dg.RunRequest]:
    """Reloads the tables' code location when tables, connectors or their checks have come or gone."""
    with project.open() as opened:
        current = jobs.catalog_digest(opened)
    loaded = read_cursor(context.instance, jobs.LOADED_TABLES_CURSOR, fingerprint([]))
    if loaded != current and not is_under_way(context.instance, jobs.reload_table_catalog.name):
        yield dg.RunRequest(run_key("tables", (loaded, current)))
