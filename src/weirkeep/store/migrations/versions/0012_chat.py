"""Conversations and journals."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "chatters",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("user_id", _ID, sa.ForeignKey("users.id", ondelete="CASCADE")),
        sa.Column("timezone", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "conversations",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("chatter_id", _ID, sa.ForeignKey("chatters.id", ondelete="CASCADE"), nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("conversations_by_chatter", "conversations", ["chatter_id", "updated_at"])
    op.create_table(
        "chat_turns",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("conversation_id", _ID, sa.ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("agent", sa.Text),
        sa.Column("handle", sa.Text),
        sa.Column("said", sa.Text, nullable=False),
        sa.Column("execution_id", _ID),
        sa.Column("memory", sa.JSON),
        sa.Column("at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("chat_turns_by_conversation", "chat_turns", ["conversation_id", "id"])
    op.create_table(
        "journal_entries",
        sa.Column("execution_id", _ID, sa.ForeignKey("executions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("invoker", sa.Text),
        sa.Column("context", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("lines", sa.JSON, nullable=False),
        sa.Column("summary", sa.Text),
        sa.Column("teams", sa.JSON, nullable=False),
        sa.Column("figures", sa.JSON, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
    )
    op.create_index("journal_entries_by_agent", "journal_entries", ["agent", "at"])
    op.create_table(
        "journal_remarks",
        sa.Column("execution_id", _ID, sa.ForeignKey("executions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("step", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("team", sa.Text),
        sa.Column("at", sa.DateTime, nullable=False),
    )
