"""Indexes for the console's pages."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_index("monitors_watched", "monitors", ["connection_id", "schema_name", "table_name", "retired_at"])
