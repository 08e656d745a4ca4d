"""What Dagster has been shown so far. It keeps these itself, so a new Dagster home is shown everything again."""

import dagster as dg


def read_cursor(instance: dg.DagsterInstance, key: str, otherwise: str = "") -> str:
    return instance.daemon_cursor_storage.get_cursor_values({key}).get(key, otherwise)


def write_cursor(instance: dg.DagsterInstance, key: str, value: str) -> None:
    """One at a time, since on SQLite Dagster drops a new key that comes beside one that it has."""
    instance.daemon_cursor_storage.set_cursor_values({key: value})
