"""The state's tables as they are today. A change here needs a migration; a test compares the two."""

from weirkeep.store.tables import agents, chat, connectors, embeddings, executions, graph, outputs, teams
from weirkeep.store.tables.access import connection_grants, credentials, recent_starts, sign_in_attempts, users
from weirkeep.store.tables.alerts import alert_audiences, alert_outbox
from weirkeep.store.tables.catalog import catalog_tables, connections, discovery_reports, table_proposals
from weirkeep.store.tables.columns import metadata
from weirkeep.store.tables.evidence import findings, leases, signals
from weirkeep.store.tables.lineage import lineage_scripts, lineage_sources
from weirkeep.store.tables.monitoring import marks, metric_history, monitors
from weirkeep.store.tables.response import assessments, audit_log, incidents, overrides, proposals
from weirkeep.store.tables.runs import addresses, run_requests

__all__ = [
    "addresses",
    "agents",
    "alert_audiences",
    "alert_outbox",
    "assessments",
    "audit_log",
    "catalog_tables",
    "chat",
    "connection_grants",
    "connections",
    "connectors",
    "credentials",
    "discovery_reports",
    "embeddings",
    "executions",
    "findings",
    "graph",
    "incidents",
    "leases",
    "lineage_scripts",
    "lineage_sources",
    "marks",
    "metadata",
    "metric_history",
    "monitors",
    "outputs",
    "overrides",
    "proposals",
    "recent_starts",
    "run_requests",
    "sign_in_attempts",
    "signals",
    "table_proposals",
    "teams",
    "users",
]
