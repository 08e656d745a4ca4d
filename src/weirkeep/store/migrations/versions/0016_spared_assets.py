"""The assets of a team's own Dagster that checks are kept off."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table("spared_assets", sa.Column("key", sa.Text, primary_key=True))
