"""What the console, commands and Dagster tell each other."""

import sqlalchemy as sa

from weirkeep.store.tables.columns import Id, Json, UtcTime, metadata, required

addresses = sa.Table("addresses", metadata, sa.Column("service", sa.Text, primary_key=True), sa.Column("url", sa.Text))
# The keys of a team's own assets that checks are kept off, with their parts joined by "/".
spared_assets = sa.Table("spared_assets", metadata, sa.Column("key", sa.Text, primary_key=True))

DAEMON_LEASE = "Dagster's daemon"
RESTORE, RETENTION = "restore", "retention"
# When each kind of occasional work was last begun.
chores = sa.Table("chores", metadata, sa.Column("name", sa.Text, primary_key=True), required("begun_at", UtcTime))

run_requests = sa.Table(
    "run_requests",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("job", sa.Text),
    required("subject", sa.Text),
    required("parameters", Json),
    required("status", sa.Text),
    required("requested_by", sa.Text),
    required("requested_at", UtcTime),
    sa.Column("dagster_run_id", sa.Text),
    sa.Column("message", sa.Text),
    sa.Column("ended_at", UtcTime),
    sqlite_autoincrement=True,
)
