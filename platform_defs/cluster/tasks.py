"""What a worker's process does: one run, or one part of a scan."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

import dagster as dg
from celery import Task
from dagster._grpc.types import ExecuteRunArgs
from dagster._serdes import unpack_value
from dagster._utils.interrupts import capture_interrupts

from platform_defs.cluster.queueing import run_lease
from weirkeep.app.project import Project, Reporter
from weirkeep.app.scan_parts import Part, probe_part
from weirkeep.core.actors import DAGSTER
from weirkeep.core.errors import WeirkeepError
from weirkeep.store.leases import LeaseLostError, LeaseTakenError, hold_lease

log = logging.getLogger("weirkeep.worker")
_LOOK_SECONDS = 3
_UNWANTED = (dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED, dg.DagsterRunStatus.FAILURE)


class WatchedRun(Task):  # type: ignore[misc]
    """Goes around dagster-celery's task."""

    def __call__(self, execute_job_args_packed: dict[str, Any]) -> Any:
        run_id = unpack_value(execute_job_args_packed, ExecuteRunArgs).run_id
        with (
            Project.here() as project,
            dg.DagsterInstance.get() as instance,
            capture_interrupts(),
            hold_lease(project.store, project.clock, run_lease(run_id), wait_seconds=0),
        ):
            instance.add_run_tags(run_id, {"weirkeep/worker": self.request.hostname})
            with _interrupted_if_unwanted(instance, run_id):
                return self.run(execute_job_args_packed)


class _Log(Reporter):
    def notice(self, message: str) -> None:
        log.info(message)


def take_part(text: str) -> None:
    try:
        with Project.here(_Log()) as project, suppress(LeaseTakenError, LeaseLostError):
            probe_part(project, DAGSTER, Part.model_validate_json(text), wait_seconds=0)
    except WeirkeepError as error:
        log.warning("A part of a scan is left to its run: %s", error)


@contextmanager
def _interrupted_if_unwanted(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """Through PostgreSQL, since a message through Redis can be lost."""
    done = Event()

    def watch() -> None:
        while not done.wait(_LOOK_SECONDS):
            # Dagster raises all sorts while its storage is away.
            with suppress(Exception):
                if (run := instance.get_run_by_id(run_id)) and run.status in _UNWANTED and not done.is_set():
                    os.kill(os.getpid(), signal.SIGINT)
                    return

    Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
