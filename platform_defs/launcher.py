"""Dagster's default launcher, made to notice a run whose process has gone."""

import dagster as dg
import psutil
from dagster._core.launcher import CheckRunHealthResult, WorkerStatus

from platform_defs.shortcuts import spare_repeated_work


class LocalLauncher(dg.DefaultRunLauncher):
    """Otherwise only the code server notices, and not if it dies too. The run would keep its place in the queue."""

    def register_instance(self, instance: dg.DagsterInstance) -> None:
        # This is the only code of Weirkeep's that the daemon loads.
        spare_repeated_work()
        super().register_instance(instance)

    @property
    def supports_check_run_worker_health(self) -> bool:
        return True

    def check_run_worker_health(self, run: dg.DagsterRun) -> CheckRunHealthResult:
        for entry in self._instance.all_logs(run.run_id, dg.DagsterEventType.ENGINE_EVENT):
            if (pid := entry.get_dagster_event().engine_event_data.metadata.get("pid")) is not None:
                if _is_alive(int(str(pid.value)), entry.timestamp):
                    break
                return CheckRunHealthResult(WorkerStatus.FAILED, "Its process has gone.")
        return CheckRunHealthResult(WorkerStatus.RUNNING)

    def outlives_the_daemon(self, run: dg.DagsterRun) -> bool:
        return False


def _is_alive(pid: int, seen_at: float) -> bool:
    """One that began later has only been given the same id. The minute allows for a clock that was set meanwhile."""
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() < seen_at + 60
    except psutil.NoSuchProcess:
        return False
