"""The threads and the activity of teams. Their documents are in the library, as `team:NAME`'s."""

import sqlalchemy as sa

from weirkeep.store.tables.columns import Id, UtcTime, metadata, owned_by, required

team_threads = sa.Table(
    "team_threads",
    metadata,
    sa.Column("id", Id, primary_key=True),
    owned_by("team"),
    required("title", sa.Text),
    # One title is one thread, in whatever case it is typed.
    required("folded_title", sa.Text),
    sa.UniqueConstraint("team_id", "folded_title", name="team_threads_by_title"),
    sqlite_autoincrement=True,
)

team_posts = sa.Table(
    "team_posts",
    metadata,
    sa.Column("id", Id, primary_key=True),
    owned_by("team"),
    owned_by("team_thread"),
    # Of the step that wrote it.
    sa.Column("key", sa.Text, unique=True),
    # The person who wrote it, or for whom an agent did.
    required("author", sa.Text),
    sa.Column("agent", sa.Text),
    sa.Column("mention", sa.Text),
    required("at", UtcTime),
    required("text", sa.Text),
    # Its search terms, each between spaces.
    required("words", sa.Text),
    sa.Index("team_posts_by_team", "team_id", "id"),
    sa.Index("team_posts_by_thread", "team_thread_id", "id"),
    sqlite_autoincrement=True,
)

team_activity = sa.Table(
    "team_activity",
    metadata,
    sa.Column("id", Id, primary_key=True),
    owned_by("team"),
    sa.Column("key", sa.Text, unique=True),
    required("actor", sa.Text),
    required("action", sa.Text),
    required("message", sa.Text),
    required("at", UtcTime),
    sa.Index("team_activity_by_team", "team_id", "id"),
    sqlite_autoincrement=True,
)
