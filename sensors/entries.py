"""Keeps the semantic layer's asset in step with its files and the stored catalogs."""

from collections.abc import Iterator

import dagster as dg

from assets.cursors import read_cursor
from assets.semantic import LOADED_ENTRIES_CURSOR, entries_version
from platform_defs import jobs
from resources.project import ProjectResource
from sensors.requests import RUNNING, is_under_way, run_key


@dg.sensor(job=jobs.load_entries, minimum_interval_seconds=15, default_status=RUNNING)
def changed_entries(context: dg.SensorEvaluationContext, project: ProjectResource) -> Iterator[dg.RunRequest]:
    """Checks and indexes the entries again when a file in `semantic/` or a warehouse's schema has changed."""
    with project.open() as opened:
        current = entries_version(opened)
    loaded = read_cursor(context.instance, LOADED_ENTRIES_CURSOR)
    if loaded != current and not is_under_way(context.instance, jobs.load_entries.name):
        yield dg.RunRequest(run_key("entries", (loaded, current)))
