"""The leads, threads and activity of teams."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _owned_by(parent: str) -> sa.Column[Any]:
    return sa.Column(f"{parent}_id", _ID, sa.ForeignKey(f"{parent}s.id", ondelete="CASCADE"), nullable=False)


def _texts(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def upgrade() -> None:
    op.add_column("team_members", sa.Column("is_lead", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_table(
        "team_threads",
        sa.Column("id", _ID, primary_key=True),
        _owned_by("team"),
        *_texts("title", "folded_title"),
        sa.UniqueConstraint("team_id", "folded_title", name="team_threads_by_title"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "team_posts",
        sa.Column("id", _ID, primary_key=True),
        _owned_by("team"),
        _owned_by("team_thread"),
        sa.Column("key", sa.Text, unique=True),
        *_texts("author"),
        sa.Column("agent", sa.Text),
        sa.Column("mention", sa.Text),
        sa.Column("at", sa.DateTime, nullable=False),
        *_texts("text", "words"),
        sqlite_autoincrement=True,
    )
    op.create_index("team_posts_by_team", "team_posts", ["team_id", "id"])
    op.create_index("team_posts_by_thread", "team_posts", ["team_thread_id", "id"])
    op.create_table(
        "team_activity",
        sa.Column("id", _ID, primary_key=True),
        _owned_by("team"),
        sa.Column("key", sa.Text, unique=True),
        *_texts("actor", "action", "message"),
        sa.Column("at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("team_activity_by_team", "team_activity", ["team_id", "id"])
