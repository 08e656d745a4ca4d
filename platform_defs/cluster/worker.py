"""What `weirkeep worker` becomes: `python -m platform_defs.cluster.worker NAME SLOTS`."""

import gc
import logging
import os
import sys
import warnings
from importlib import import_module
from typing import Any

import dagster as dg
from celery import bootsteps, signals
from celery.apps import worker as celery_worker
from celery.exceptions import WorkerTerminate
from celery.worker import state
from dagster_celery.tasks import create_execute_job_task

from platform_defs.cluster.queueing import PART_TASK, QUEUE, celery_app
from platform_defs.cluster.tasks import WatchedRun, log, take_part
from weirkeep.app.cluster import BEAT_SECONDS, Roster, Worker
from weirkeep.app.project import Project
from weirkeep.core.errors import ConflictError, UnavailableError
from weirkeep.core.logs import LogFormatter, format_logs, json_line

# Imported once, here, so that each run starts as a fork that has them.
_PRELOADED = (
    "platform_defs.definitions",
    "platform_defs.playbooks.definitions",
    "dagster_postgres",
    "weirkeep.warehouse.engines",
)
_REFUSED = 2


def work(name: str, slots: int) -> int:
    project = Project.here()
    _format_logs(as_json=project.settings.logs.format == "json")
    app, roster = celery_app(), Roster(project)
    create_execute_job_task(app, base=WatchedRun, shared=False)  # type: ignore[arg-type]
    app.task(name=PART_TASK)(take_part)

    def beat() -> None:
        parts = sum(request.name == PART_TASK for request in state.active_requests)
        try:
            roster.announce(Worker(name, slots - parts))
        except UnavailableError as error:
            log.warning("%s", error)
        except ConflictError as error:
            log.error("%s", error)
            roster.withdraw(name)
            raise WorkerTerminate(_REFUSED) from None

    class Announcing(bootsteps.StartStopStep):  # type: ignore[misc]
        """On the consumer's timer, so a worker counts only while it is taking tasks."""

        requires = ("celery.worker.consumer.tasks:Tasks",)
        beats: Any = None

        def start(self, consumer: Any) -> None:
            beat()
            self.beats = consumer.timer.call_repeatedly(BEAT_SECONDS, beat)

        def stop(self, _: Any) -> None:
            if self.beats:
                self.beats.cancel()
            roster.withdraw(name)

    app.steps["consumer"].add(Announcing)
    signals.worker_shutting_down.connect(lambda **_: roster.withdraw(name), weak=False)
    for module in _PRELOADED:
        import_module(module)
    gc.freeze()
    worker = app.Worker(
        hostname=name,
        concurrency=slots,
        queues=[QUEUE],
        loglevel="INFO",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    return int(worker.exitcode or 0)


def _format_logs(*, as_json: bool) -> None:
    def use_ours(logger: logging.Logger, **_: object) -> None:
        for handler in logger.handlers:
            handler.setFormatter(LogFormatter(as_json=as_json))

    format_logs(as_json=as_json)
    # Dagster warns of its own use of a feature, in every run.
    warnings.simplefilter("ignore", dg.BetaWarning)
    for signal in (signals.after_setup_logger, signals.after_setup_task_logger):
        signal.connect(use_ours, weak=False)
    if as_json:
        celery_worker.safe_say = _say_as_json


def _say_as_json(message: str, *_: object) -> None:
    """Celery tells of a shutdown from a signal's handler, past the logs, where a buffered stream is not safe."""
    os.write(2, f"{json_line('info', 'celery', message.strip())}\n".encode())


if __name__ == "__main__":
    sys.exit(work(sys.argv[1], int(sys.argv[2])))
