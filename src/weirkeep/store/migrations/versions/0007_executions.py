"""Executions of playbooks, their steps and watermarks, and owners of proposals."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("proposals", sa.Column("owner", sa.Text))
    op.create_table(
        "executions",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("playbook", sa.Text, nullable=False),
        sa.Column("definition", sa.JSON, nullable=False),
        sa.Column("inputs", sa.JSON, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("started_by", sa.Text, nullable=False),
        sa.Column("context", sa.Text, nullable=False),
        sa.Column("dry_run", sa.Boolean, nullable=False),
        sa.Column("watching", sa.Text),
        sa.Column("trigger_key", sa.Text, unique=True),
        sa.Column("parent_id", _ID, index=True),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("message", sa.Text),
        sa.Column("cancel_asked", sa.Boolean, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("published_version", sa.Integer, nullable=False),
        sa.Column("dagster_run_id", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("ended_at", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_executions_playbook", "executions", ["playbook", "id"])
    op.create_index("ix_executions_status", "executions", ["status"])
    op.create_table(
        "execution_steps",
        sa.Column("execution_id", _ID, sa.ForeignKey("executions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("step", sa.Text, primary_key=True),
        sa.Column("item", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("message", sa.Text),
        sa.Column("notes", sa.JSON, nullable=False),
        sa.Column("origins", sa.JSON, nullable=False),
        sa.Column("count", sa.Integer),
        sa.Column("proposal_id", sa.Text),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("ended_at", sa.DateTime),
        sa.Column("watermark", sa.JSON),
        sa.Column("output", sa.JSON),
    )
    op.create_table(
        "watermarks",
        sa.Column("playbook", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("watching", sa.Text, primary_key=True),
        sa.Column("step", sa.Text, primary_key=True),
        sa.Column("inputs", sa.JSON, nullable=False),
        sa.Column("moved_at", sa.DateTime, nullable=False),
        sa.Column("shown", sa.JSON),
        sa.Column("state", sa.JSON, nullable=False),
    )
    op.create_table(
        "polls",
        sa.Column("playbook", sa.Text, primary_key=True),
        sa.Column("polled_at", sa.DateTime, nullable=False),
    )
