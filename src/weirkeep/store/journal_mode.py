"""Sets how a SQLite file keeps its journal, for the state and for workspaces."""

import sqlite3
import time
from collections.abc import Callable
from typing import Literal

import sqlalchemy as sa


def set_journal_mode(execute: Callable[[str], object], mode: Literal["WAL", "DELETE"], patience_seconds: float) -> None:
    """The switch ignores the busy timeout, so two first writers that meet here have to retry."""
    deadline = time.monotonic() + patience_seconds
    while True:
        try:
            execute(f"PRAGMA journal_mode = {mode}")
            return
        except (sqlite3.OperationalError, sa.exc.OperationalError) as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.05)
