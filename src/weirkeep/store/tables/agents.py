"""Stored agents, whose texts are stored definitions, and the teams with which they are shared."""

import sqlalchemy as sa

from weirkeep.store.tables.columns import Id, UtcTime, metadata, owned_by, required

agents = sa.Table(
    "agents",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    required("owner", sa.Text),
    required("handle", sa.Text),
    required("revision", sa.Integer),
    required("created_at", UtcTime),
    sa.UniqueConstraint("owner", "handle", name="uq_agents_handle"),
)

teams = sa.Table(
    "teams",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    required("created_at", UtcTime),
    sqlite_autoincrement=True,
)

team_members = sa.Table(
    "team_members",
    metadata,
    owned_by("team", primary_key=True),
    owned_by("user", primary_key=True),
    sa.Column("is_lead", sa.Boolean, nullable=False, server_default=sa.false()),
)
