"""Incidents, what agents say and propose about them, and the record of who did what."""

import sqlalchemy as sa

from weirkeep.store.tables.columns import Id, Json, UtcTime, metadata, required

incidents = sa.Table(
    "incidents",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("scope", sa.Text),
    required("root", sa.Text),
    required("title", sa.Text),
    required("severity", sa.Text),
    required("members", Json),
    required("affected", Json),
    required("owners", Json),
    required("opened_at", UtcTime),
    sa.Column("healthy_since", UtcTime),
    sa.Column("rootless_since", UtcTime),
    sa.Column("resolved_at", UtcTime),
    required("reopened", sa.Integer),
    sa.Column("merged_into", Id),
    sa.Column("acknowledged_by", sa.Text),
    sa.Column("assignee", sa.Text),
    sa.Column("snoozed_until", UtcTime),
    sa.Column("announced", Json),
    sa.Column("diagnosis", Json),
    sa.Column("related", Json),
    sa.Column("reasoned", Json),
    sa.Index("incidents_by_end", "scope", "resolved_at"),
    sqlite_autoincrement=True,
)

assessments = sa.Table(
    "assessments",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("scope", sa.Text),
    required("body", Json),
    required("created_at", UtcTime),
    required("actor", sa.Text),
    sa.Index("assessments_by_scope", "scope"),
    sqlite_autoincrement=True,
)

proposals = sa.Table(
    "proposals",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("scope", sa.Text),
    required("kind", sa.Text),
    required("target", sa.Text),
    required("key", sa.Text),
    required("summary", sa.Text),
    required("reason", sa.Text),
    required("confidence", sa.Double),
    required("payload", Json),
    required("evidence", Json),
    required("needs_person", sa.Boolean),
    required("status", sa.Text),
    required("created_at", UtcTime),
    required("actor", sa.Text),
    required("expires_at", UtcTime),
    sa.Column("decided_by", sa.Text),
    sa.Column("override_minutes", sa.Integer),
    sa.Column("owner", sa.Text),
    sa.Column("outcome", sa.Text),
    sa.Column("quiet_until", UtcTime),
    sa.Index("proposals_by_status", "status", "scope"),
    sqlite_autoincrement=True,
)

overrides = sa.Table(
    "overrides",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("proposal_id", Id, sa.ForeignKey("proposals.id", ondelete="CASCADE"), nullable=False, unique=True),
    required("undo", Json),
    required("created_at", UtcTime),
    sa.Column("expires_at", UtcTime),
    sa.Column("ended_at", UtcTime),
    sa.Column("ended_because", sa.Text),
    sqlite_autoincrement=True,
)

# Triggers refuse every UPDATE and DELETE.
audit_log = sa.Table(
    "audit_log",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("at", UtcTime),
    required("actor", sa.Text),
    required("action", sa.Text),
    required("subject", sa.Text),
    required("message", sa.Text),
    required("evidence", Json),
    required("details", Json),
    sa.Index("audit_log_by_subject", "subject"),
    sqlite_autoincrement=True,
)
