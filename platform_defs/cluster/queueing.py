"""The one queue, from which workers take runs and parts of scans."""

import os
from contextlib import suppress
from typing import Any

from celery import Celery
from dagster_celery.make_app import make_app
from kombu.exceptions import OperationalError

from weirkeep.app.cluster import Roster
from weirkeep.app.scan_parts import Part
from weirkeep.core.errors import UnavailableError

QUEUE = "dagster"
PART_TASK = "probe_part"
CONFIG: dict[str, Any] = {
    # How a run stands is in PostgreSQL, so Redis holds nothing that would be missed.
    "task_ignore_result": True,
    "worker_enable_remote_control": False,
    "worker_disable_prefetch": True,
    # A run loads its definitions and settings afresh, and may lower its own priority.
    "worker_max_tasks_per_child": 1,
    "worker_proc_alive_timeout": 60,
    "worker_cancel_long_running_tasks_on_connection_loss": False,
    "broker_connection_max_retries": None,
    "broker_connection_retry_on_startup": True,
}


def broker() -> str:
    return os.environ["WEIRKEEP_REDIS_URL"]


def celery_app() -> Celery:
    return make_app({"broker": broker(), "config_source": CONFIG})  # type: ignore[no-untyped-call]


def total_slots(roster: Roster) -> int:
    try:
        return sum(worker.slots for worker in roster.workers())
    except UnavailableError:
        return 0


def offer_part(part: Part) -> None:
    with suppress(OperationalError), celery_app() as app:
        app.send_task(PART_TASK, [part.model_dump_json()], queue=QUEUE, routing_key=f"{QUEUE}.{PART_TASK}")


def run_lease(run_id: str) -> str:
    """Its worker holds this, since Celery calls a task started for ever if its whole machine is lost."""
    return f"run {run_id}"
