"""Indexes for the console's pages."""

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    pass
