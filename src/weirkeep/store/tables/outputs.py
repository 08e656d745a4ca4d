"""The files that playbooks have written, the words in them, and notifications."""

import sqlalchemy as sa

from weirkeep.store.tables.columns import Id, UtcTime, metadata, owned_by, required

output_files = sa.Table(
    "output_files",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("owner", sa.Text),
    # Which of the owner's places `path` starts from.
    required("place", sa.Text),
    required("path", sa.Text),
    required("title", sa.Text),
    required("size", sa.BigInteger),
    required("words", sa.Integer),
    # Null while the name is only reserved.
    sa.Column("stamp", sa.Text),
    # Of the data that it shows, by which a repeat is known.
    sa.Column("digest", sa.Text),
    required("updated_at", UtcTime),
    sa.UniqueConstraint("owner", "place", "path", name="output_files_by_path"),
    sqlite_autoincrement=True,
)

output_writes = sa.Table(
    "output_writes",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    owned_by("output_file"),
    required("execution", sa.Text),
    required("is_done", sa.Boolean),
    # Of the bytes, by which a second attempt knows the file of the first.
    sa.Column("digest", sa.Text),
    sa.Index("output_writes_by_execution", "execution"),
    sa.Index("output_writes_by_file", "output_file_id"),
)

output_terms = sa.Table(
    "output_terms",
    metadata,
    sa.Column("term", sa.Text, primary_key=True),
    owned_by("output_file", primary_key=True),
    required("times", sa.Integer),
    sa.Index("output_terms_by_file", "output_file_id"),
)

# Where a step means to move each file, stored before it moves any.
file_moves = sa.Table(
    "file_moves",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("source", sa.Text, primary_key=True),
    required("target", sa.Text),
    required("stamp", sa.Text),
    sa.Column("execution", sa.Text),
)

notifications = sa.Table(
    "notifications",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("key", sa.Text, nullable=False, unique=True),
    required("owner", sa.Text),
    required("event", sa.Text),
    required("title", sa.Text),
    required("message", sa.Text),
    sa.Column("link_path", sa.Text),
    required("created_at", UtcTime),
    sa.Index("notifications_by_owner", "owner", "id"),
    sqlite_autoincrement=True,
)

# The last notification that each person has seen.
notification_readers = sa.Table(
    "notification_readers", metadata, sa.Column("reader", sa.Text, primary_key=True), required("seen_id", Id)
)
