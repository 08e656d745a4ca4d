"""Documents, downloads and notifications."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "output_files",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("words", sa.Integer, nullable=False),
        sa.Column("stamp", sa.Text),
        sa.Column("digest", sa.Text),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.UniqueConstraint("owner", "place", "path", name="output_files_by_path"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "output_writes",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("output_file_id", _ID, sa.ForeignKey("output_files.id", ondelete="CASCADE"), nullable=False),
        sa.Column("execution", sa.Text, nullable=False),
        sa.Column("is_done", sa.Boolean, nullable=False),
        sa.Column("digest", sa.Text),
    )
    op.create_index("output_writes_by_execution", "output_writes", ["execution"])
    op.create_index("output_writes_by_file", "output_writes", ["output_file_id"])
    op.create_table(
        "output_terms",
        sa.Column("term", sa.Text, primary_key=True),
        sa.Column("output_file_id", _ID, sa.ForeignKey("output_files.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("times", sa.Integer, nullable=False),
    )
    op.create_index("output_terms_by_file", "output_terms", ["output_file_id"])
    op.create_table(
        "file_moves",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("target", sa.Text, nullable=False),
        sa.Column("stamp", sa.Text, nullable=False),
    )
    op.create_table(
        "notifications",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("link_path", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("notifications_by_owner", "notifications", ["owner", "id"])
    op.create_table(
        "notification_readers",
        sa.Column("reader", sa.Text, primary_key=True),
        sa.Column("seen_id", _ID, nullable=False),
    )
