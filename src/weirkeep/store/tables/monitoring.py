"""Watched tables and what they have learned."""

import sqlalchemy as sa

from weirkeep.store.tables.columns import Id, Json, UtcTime, metadata, owned_by, required

monitors = sa.Table(
    "monitors",
    metadata,
    sa.Column("id", Id, primary_key=True),
    owned_by("connection"),
    required("schema_name", sa.Text),
    required("table_name", sa.Text),
    required("role", sa.Text),
    required("checks", Json),
    sa.Column("sla_minutes", sa.Integer),
    sa.Column("suggested_sla_minutes", sa.Integer),
    sa.Column("timestamp_column", sa.Text),
    required("timestamp_pinned", sa.Boolean),
    sa.Column("timezone", sa.Text),
    sa.Column("scan_minutes", sa.Integer),
    sa.Column("volume_basis", sa.Text),
    required("baseline", Json),
    required("enrolled_at", UtcTime),
    required("enrolled_by", sa.Text),
    sa.Column("batch_id", sa.Text),
    sa.Column("scanned_at", UtcTime),
    required("due_now", sa.Boolean),
    sa.Column("retired_at", UtcTime),
    sa.Column("backfilled_at", UtcTime),
    sa.Column("memory", Json),
    sa.Column("learned", Json),
    sa.Column("column_norms", Json),
    sa.UniqueConstraint("connection_id", "schema_name", "table_name"),
    # Every page counts the watched tables, whose rows are large.
    sa.Index("monitors_watched", "connection_id", "schema_name", "table_name", "retired_at"),
    sqlite_autoincrement=True,
)

metric_history = sa.Table(
    "metric_history",
    metadata,
    owned_by("monitor", primary_key=True),
    sa.Column("metric", sa.Text, primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("value", sa.Double),
    sa.Column("detail", Json),
    sqlite_with_rowid=False,
)

marks = sa.Table(
    "marks",
    metadata,
    owned_by("monitor", primary_key=True),
    sa.Column("metric", sa.Text, primary_key=True),
    sa.Column("period", sa.Double, primary_key=True),
    required("kind", sa.Text),
    sa.Column("value", sa.Double),
    required("marked_at", UtcTime),
    required("marked_by", sa.Text),
)
