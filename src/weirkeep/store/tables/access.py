"""Users, what proves who they are, and what they may read."""

import sqlalchemy as sa

from weirkeep.store.tables.columns import Id, UtcTime, metadata, owned_by, required

users = sa.Table(
    "users",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    required("role", sa.Text),
    sa.Column("password_hash", sa.Text),
    required("created_at", UtcTime),
    sqlite_autoincrement=True,
)

# Tokens, sessions and sign-in links. The secret itself is never stored.
credentials = sa.Table(
    "credentials",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("user_id", Id, sa.ForeignKey("users.id", ondelete="CASCADE")),
    required("kind", sa.Text),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    required("label", sa.Text),
    required("created_at", UtcTime),
    sa.Column("expires_at", UtcTime),
    sqlite_autoincrement=True,
)

sign_in_attempts = sa.Table(
    "sign_in_attempts",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("name_digest", sa.Text),
    required("address", sa.Text),
    required("at", UtcTime),
)

recent_starts = sa.Table(
    "recent_starts",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("name", sa.Text),
    required("at", UtcTime),
)

connection_grants = sa.Table(
    "connection_grants", metadata, owned_by("user", primary_key=True), owned_by("connection", primary_key=True)
)
