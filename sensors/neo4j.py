"""Catches Neo4j up after an outage, and after a change of lineage."""

import dagster as dg

from platform_defs.neo4j import sync_neo4j
from resources.project import ProjectResource
from sensors.requests import RUNNING, is_under_way, run_key
from weirkeep.core.errors import UnavailableError


@dg.sensor(job=sync_neo4j, minimum_interval_seconds=60, default_status=RUNNING)
def lagging_neo4j(context: dg.SensorEvaluationContext, project: ProjectResource) -> dg.RunRequest | dg.SkipReason:
    """Asks Neo4j how far it has got."""
    with project.open() as opened:
        if not opened.settings.graph.neo4j.url:
            return dg.SkipReason("graph.neo4j.url is not set.")
        from weirkeep.app.knowledge.mirroring import mirror_lag

        try:
            lag = mirror_lag(opened)
        except UnavailableError as error:
            return dg.SkipReason(str(error))
    if lag and not is_under_way(context.instance, sync_neo4j.name):
        return dg.RunRequest(run_key("neo4j", lag))
    return dg.SkipReason("Neo4j is up to date, or being written.")
