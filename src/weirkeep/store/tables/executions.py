"""Executions of playbooks, their steps, and where each monitor has got to."""

import sqlalchemy as sa

from weirkeep.store.tables.columns import Id, Json, UtcTime, metadata, owned_by, required

executions = sa.Table(
    "executions",
    metadata,
    sa.Column("id", Id, primary_key=True),
    # Random, so that the keys of its writes differ from those of any other project or restored backup.
    required("token", sa.Text),
    required("playbook", sa.Text),
    required("definition", Json),
    required("inputs", Json),
    required("owner", sa.Text),
    required("started_by", sa.Text),
    required("context", sa.Text),
    required("dry_run", sa.Boolean),
    sa.Column("watching", sa.Text),
    # Two requests with one key are one execution.
    sa.Column("trigger_key", sa.Text, unique=True),
    sa.Column("parent_id", Id, index=True),
    required("status", sa.Text),
    sa.Column("message", sa.Text),
    required("cancel_asked", sa.Boolean),
    # Counts the changes, so that whoever shows it can tell whether they are behind.
    required("version", sa.Integer),
    required("published_version", sa.Integer),
    sa.Column("dagster_run_id", sa.Text),
    required("created_at", UtcTime),
    sa.Column("ended_at", UtcTime),
    sa.Column("agent", sa.Text),
    sa.Column("invoker", sa.Text),
    sa.Column("team", sa.Text),
    sa.Column("draft", sa.Text),
    sa.Column("exposure", sa.Integer, nullable=False, server_default="0"),
    sa.Column("write_tokens", Json),
    sa.Index("ix_executions_agent", "agent", "id"),
    sa.Index("ix_executions_playbook", "playbook", "id"),
    sa.Index("ix_executions_status", "status"),
    sqlite_autoincrement=True,
)

execution_steps = sa.Table(
    "execution_steps",
    metadata,
    owned_by("execution", primary_key=True),
    sa.Column("step", sa.Text, primary_key=True),
    # -1 for the step itself; from 0 for the items of one that is repeated over a list.
    sa.Column("item", sa.Integer, primary_key=True, autoincrement=False),
    required("status", sa.Text),
    required("attempts", sa.Integer),
    sa.Column("message", sa.Text),
    required("notes", Json),
    required("origins", Json),
    sa.Column("count", sa.Integer),
    sa.Column("proposal_id", sa.Text),
    required("started_at", UtcTime),
    sa.Column("ended_at", UtcTime),
    sa.Column("watermark", Json),
    # Last, since SQLite reads through a large value to reach the columns after it.
    sa.Column("output", Json),
    sa.Column("exposure", sa.Integer, nullable=False, server_default="0"),
)

watermarks = sa.Table(
    "watermarks",
    metadata,
    sa.Column("playbook", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text, primary_key=True),
    # A digest of the execution's inputs: one monitor may watch several things.
    sa.Column("watching", sa.Text, primary_key=True),
    sa.Column("step", sa.Text, primary_key=True),
    required("inputs", Json),
    required("moved_at", UtcTime),
    sa.Column("shown", Json),
    required("state", Json),
)

polls = sa.Table("polls", metadata, sa.Column("playbook", sa.Text, primary_key=True), required("polled_at", UtcTime))
