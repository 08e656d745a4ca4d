"""The `weirkeep` code location: the pipeline, and what starts it."""

from collections.abc import Mapping

import dagster as dg

from assets.discovery import classifications, monitored_tables, warehouse_schemas
from assets.history import metric_history
from assets.knowledge import knowledge_graph
from assets.lineage import lineage
from assets.monitoring import findings, signals
from assets.semantic import semantic_layer_entries
from platform_defs import jobs
from platform_defs.agents import apply_approved, assess_estate
from platform_defs.alerts import deliver_alerts
from platform_defs.neo4j import sync_neo4j
from platform_defs.pipeline_keys import prefixed
from platform_defs.retention import apply_retention
from platform_defs.schedules import daily_assessment, daily_rediscovery
from platform_defs.shortcuts import spare_repeated_work
from resources.model import ModelResource
from resources.project import ProjectResource
from resources.webserver import WebserverResource
from sensors.asked import requested_runs
from sensors.backfills import changed_backfills
from sensors.connections import new_connections
from sensors.connectors import due_probes
from sensors.display import changed_enrolment, changed_findings, materialized_tables
from sensors.entries import changed_entries
from sensors.knowledge import changed_graph
from sensors.monitors import due_scans, new_tables
from sensors.neo4j import lagging_neo4j
from sensors.outbox import waiting_alerts
from sensors.response import approvals, overdue_responses
from sensors.retention import daily_retention
from weirkeep.core.settings import Settings


def build_definitions(project: ProjectResource, overrides: Mapping[str, object] | None = None) -> dg.Definitions:
    # Stages hand their results on through Weirkeep's store, so Dagster need not write any to disk.
    resources = {"model": ModelResource(), "webserver": WebserverResource(), "io_manager": dg.mem_io_manager}
    assets = [warehouse_schemas, lineage, classifications, monitored_tables, metric_history, signals, findings]
    assets += [*jobs.RESPONSE, *jobs.CONNECTOR_HEALTH, semantic_layer_entries, knowledge_graph]
    asset_jobs = [jobs.discover, jobs.scan, jobs.publish, jobs.respond, jobs.learn_history, jobs.load_entries]
    asset_jobs += [jobs.probe_connectors, jobs.judge_connectors, jobs.analyze_graph]
    response_sensors = [requested_runs, approvals, overdue_responses, waiting_alerts]
    settings = _settings(project)
    return dg.Definitions(
        assets=prefixed(assets) if settings.dagster.url else assets,
        jobs=[
            *asset_jobs,
            jobs.reload_table_catalog,
            deliver_alerts,
            apply_approved,
            assess_estate,
            apply_retention,
            sync_neo4j,
        ],
        sensors=[
            new_connections,
            new_tables,
            due_scans,
            due_probes,
            changed_findings,
            materialized_tables,
            changed_backfills,
            changed_enrolment,
            changed_entries,
            changed_graph,
            lagging_neo4j,
            daily_retention,
            *response_sensors,
        ],
        schedules=[
            daily_rediscovery(settings.discovery.daily_at_hour),
            daily_assessment(settings.incidents.assess_daily_at_hour),
        ],
        resources={"project": project, **resources, **(overrides or {})},
        # A process for each step would cost far more than the steps do.
        executor=dg.in_process_executor,
    )


def _settings(project: ProjectResource) -> Settings:
    try:
        with project.open() as opened:
            return opened.settings
    except dg.Failure:
        # A typo in the settings must not take the location down. Every sensor tick and run reports it.
        return Settings()


@dg.definitions
def defs() -> dg.Definitions:
    spare_repeated_work()
    return build_definitions(ProjectResource())
