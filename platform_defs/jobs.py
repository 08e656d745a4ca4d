"""The jobs, and the requests that start them."""

from datetime import date, timedelta
from typing import Any

import dagster as dg

from assets.connector_health import connector_findings, connector_incidents, connector_signals
from assets.connectors import connector_specs, specs_digest
from assets.cursors import write_cursor
from assets.discovery import classifications, monitored_tables, warehouse_schemas
from assets.history import metric_history
from assets.knowledge import knowledge_graph
from assets.lineage import lineage
from assets.monitoring import findings, signals
from assets.partitions import BY_DAY
from assets.response import assessments, incidents, proposals
from assets.semantic import semantic_layer_entries
from assets.table_groups import groups_digest
from assets.tables import fingerprint
from platform_defs.pipeline_keys import selected
from resources.project import ProjectResource
from resources.webserver import WebserverResource
from weirkeep.app.inventory import table_groups, watched_tables
from weirkeep.app.project import Project
from weirkeep.core.actors import DAGSTER
from weirkeep.core.dagster_keys import TABLE_LOCATION

CONNECTION_TAG = "weirkeep/connection"
LOADED_TABLES_CURSOR = "weirkeep/loaded_tables"
DAYS_AT_ENROLMENT = 90

discover = dg.define_asset_job(
    "discover",
    selected(warehouse_schemas, lineage, classifications, monitored_tables),
    description="Read a warehouse's catalog and lineage, classify its tables, and note which are new or dropped.",
)
RESPONSE = [incidents, assessments, proposals]
scan = dg.define_asset_job(
    "scan",
    selected(signals, findings, *RESPONSE),
    description="Probe the watched tables, judge them, and update incidents.",
)
respond = dg.define_asset_job(
    "respond", selected(*RESPONSE), description="Update incidents and proposals from stored findings."
)
publish = dg.define_asset_job(
    "publish", selected(findings, *RESPONSE), description="Show what a command changed, without asking the warehouse."
)
load_entries = dg.define_asset_job(
    "load_entries", selected(semantic_layer_entries), description="Check and index the semantic layer's entries."
)
learn_history = dg.define_asset_job(
    "learn_history", selected(metric_history), description="Rebuild load history from the tables' own timestamps."
)
CONNECTOR_HEALTH = [connector_signals, connector_findings, connector_incidents]
probe_connectors = dg.define_asset_job(
    "probe_connectors",
    selected(*CONNECTOR_HEALTH),
    description="Probe the connectors, judge them, and update incidents.",
)
judge_connectors = dg.define_asset_job(
    "judge_connectors",
    selected(*CONNECTOR_HEALTH[1:]),
    description="Act on what calls have shown, without asking any source.",
)
analyze_graph = dg.define_asset_job(
    "analyze_graph",
    selected(knowledge_graph),
    description="Look for pass-throughs and clusters, and bring Neo4j up to date.",
)


def catalog_digest(project: Project) -> str:
    """Changes whenever the definitions of the tables' location would."""
    tables, groups = watched_tables(project, DAGSTER), table_groups(project, DAGSTER)
    return fingerprint(tables) + groups_digest(groups) + specs_digest(connector_specs(project))


@dg.op
def reload_tables(context: dg.OpExecutionContext, project: ProjectResource, webserver: WebserverResource) -> None:
    with project.open() as opened:
        # Taken first, so that a table enrolled during the reload brings about another.
        loaded = catalog_digest(opened)
    webserver.reload(TABLE_LOCATION, opened.settings.dagster.url)
    write_cursor(context.instance, LOADED_TABLES_CURSOR, loaded)


@dg.job(description="Show new tables and connectors and their checks, without a restart.")
def reload_table_catalog() -> None:
    reload_tables()


def discovery_config(*, use_model: bool) -> dict[str, Any]:
    return {"ops": {"classifications": {"ops": {"investigate_with_model": {"config": {"use_model": use_model}}}}}}


def history_tags(connection: str, today: date, days: int = DAYS_AT_ENROLMENT) -> dict[str, str]:
    """One run for the whole range, as in a backfill from the UI."""
    return {
        CONNECTION_TAG: connection,
        "dagster/asset_partition_range_start": f"{connection}|{max(today - timedelta(days=days), BY_DAY.start.date())}",
        "dagster/asset_partition_range_end": f"{connection}|{today}",
    }
