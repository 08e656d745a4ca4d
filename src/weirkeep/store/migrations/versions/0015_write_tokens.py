"""The writes that a poll began and left undone."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("executions", sa.Column("write_tokens", sa.JSON(none_as_null=True)))
