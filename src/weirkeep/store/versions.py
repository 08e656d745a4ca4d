"""The state's format version. Alembic is loaded only when there is something to migrate."""

from pathlib import Path

import sqlalchemy as sa

from weirkeep.core.errors import ConflictError

# Not Alembic's default name, which Dagster's storage takes when it shares the database.
VERSION_TABLE = "weirkeep_version"
REVISIONS = tuple(f"{number:04}" for number in range(1, 16 + 1))
MIGRATIONS = Path(__file__).with_name("migrations")


def is_current(transaction: sa.Connection, location: str) -> bool:
    if not sa.inspect(transaction).has_table(VERSION_TABLE):
        return False
    found = transaction.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if found is not None and found not in REVISIONS:
        raise ConflictError(
            f"The state at {location} was written by a newer Weirkeep (format {found}; this one reads up to "
            f"{REVISIONS[-1]}), and was left untouched.",
            "Upgrade Weirkeep.",
        )
    return found == REVISIONS[-1]


def upgrade(transaction: sa.Connection, location: str) -> None:
    """In a write, and so all or nothing, and one process at a time."""
    from alembic import command
    from alembic.config import Config

    if is_current(transaction, location):
        return
    config = Config(attributes={"connection": transaction})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
