"""Conversations with agents, and the agents' journals."""

import sqlalchemy as sa

from weirkeep.store.tables.columns import Id, Json, UtcTime, metadata, owned_by, required

# Whoever has chatted: a user, whose conversations go when they do, or the command line.
chatters = sa.Table(
    "chatters",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("user_id", Id, sa.ForeignKey("users.id", ondelete="CASCADE")),
    sa.Column("timezone", sa.Text),
    sqlite_autoincrement=True,
)

conversations = sa.Table(
    "conversations",
    metadata,
    sa.Column("id", Id, primary_key=True),
    owned_by("chatter"),
    required("title", sa.Text),
    required("updated_at", UtcTime),
    sa.Index("conversations_by_chatter", "chatter_id", "updated_at"),
    sqlite_autoincrement=True,
)

chat_turns = sa.Table(
    "chat_turns",
    metadata,
    sa.Column("id", Id, primary_key=True),
    owned_by("conversation"),
    required("message", sa.Text),
    sa.Column("agent", sa.Text),
    sa.Column("handle", sa.Text),
    # With an execution, the reply is read from that as it is by then, and this only comes before it.
    required("said", sa.Text),
    sa.Column("execution_id", Id),
    # What a follow-up goes on from.
    sa.Column("memory", Json),
    required("at", UtcTime),
    sa.Index("chat_turns_by_conversation", "conversation_id", "id"),
    sqlite_autoincrement=True,
)

journal_entries = sa.Table(
    "journal_entries",
    metadata,
    owned_by("execution", primary_key=True),
    required("agent", sa.Text),
    required("owner", sa.Text),
    # Null if a schedule, a monitor or an incident started it.
    sa.Column("invoker", sa.Text),
    required("context", sa.Text),
    required("status", sa.Text),
    required("title", sa.Text),
    required("lines", Json),
    sa.Column("summary", sa.Text),
    required("teams", Json),
    required("figures", Json),
    required("at", UtcTime),
    # The words of its results, each between spaces. Last, since it is long.
    required("words", sa.Text),
    sa.Index("journal_entries_by_agent", "agent", "at"),
)

# What steps have to say in their execution's entry. It is stored at once, so that a step that fails loses none.
journal_remarks = sa.Table(
    "journal_remarks",
    metadata,
    owned_by("execution", primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    required("step", sa.Text),
    required("text", sa.Text),
    sa.Column("team", sa.Text),
    required("at", UtcTime),
)
