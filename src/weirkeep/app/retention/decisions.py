"""What keeps each table of the state bounded. A test fails for a table that is not here."""

from collections.abc import Callable

from weirkeep.app.retention import evidence, executions, journals, outputs, response
from weirkeep.app.retention.sweep import Sweep

# In the order in which they run: what refers to a row goes before it.
RULES: dict[Callable[[Sweep], None], tuple[str, ...]] = {
    outputs.prune_chats: ("chat_turns", "conversations"),
    journals.prune_journals: ("journal_entries", "journal_remarks"),
    executions.prune_executions: ("executions", "execution_steps"),
    executions.prune_leases: ("leases",),
    executions.prune_run_requests: ("run_requests",),
    outputs.prune_file_keys: ("output_writes", "file_moves"),
    outputs.prune_workspace_keys: (),
    outputs.prune_notifications: ("notifications",),
    outputs.prune_team_activity: ("team_activity",),
    outputs.prune_graph_loads: ("graph_loads",),
    response.prune_incidents: ("incidents",),
    response.prune_assessments: ("assessments",),
    response.prune_proposals: ("proposals", "overrides"),
    response.prune_outbox: ("alert_outbox",),
    response.prune_audit_log: ("audit_log",),
    evidence.prune_findings: ("findings",),
    evidence.prune_signals: ("signals",),
    evidence.prune_history: ("metric_history",),
}

# Why the others need no rule.
KEPT: dict[str, tuple[str, ...]] = {
    "People make these, and people remove them.": (
        *("connections", "monitors", "marks", "lineage_sources", "stored_definitions", "connector_secrets"),
        *("users", "connection_grants", "agents", "teams", "team_members"),
    ),
    "These are the owners' own work.": (
        *("output_files", "output_terms", "team_threads", "team_posts"),
        *("graph_namespaces", "graph_mentions", "graph_sightings", "graph_entities", "graph_relationships"),
        *("graph_decisions", "graph_keys", "graph_key_counts", "graph_vectors"),
    ),
    "There is one row for each thing, which is replaced.": (
        *("catalog_tables", "discovery_reports", "table_proposals", "lineage_scripts", "embedded_texts"),
        *("watermarks", "polls", "connector_usage", "chatters", "notification_readers", "addresses", "chores"),
        "spared_assets",
    ),
    "Whatever adds a row removes those that have ended.": (
        *("credentials", "sign_in_attempts", "recent_starts", "alert_audiences"),
    ),
}
