"""dagster-celery's launcher, made to notice a lost worker and to stop a run cleanly."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import dagster as dg
from dagster._core.launcher import CheckRunHealthResult, LaunchRunContext, WorkerStatus
from dagster_celery.launcher import CeleryRunLauncher
from dagster_celery.tags import DAGSTER_CELERY_TASK_ID_TAG

from platform_defs.cluster.queueing import CONFIG, QUEUE, broker, run_lease
from platform_defs.launcher import LocalLauncher
from weirkeep.app.project import Project
from weirkeep.store.leases import is_held

# Two talk to Dagster's webserver, which workers cannot reach. Retention must not go by a worker's stale settings.
LOCAL_JOBS = ("reload_table_catalog", "reload_playbooks", "apply_retention")
# dagster-celery declares its task again for every run.
warnings.filterwarnings("ignore", module="celery|dagster_celery", message="(?s).*unique name")


class WorkerLauncher(CeleryRunLauncher):
    @classmethod
    def config_type(cls) -> Any:
        """Empty, since Dagster's UI shows it and the URL may hold a password."""
        return {}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        return cls(QUEUE, broker(), config_source=CONFIG, inst_data=inst_data)

    def register_instance(self, instance: dg.DagsterInstance) -> None:
        super().register_instance(instance)
        self._local = LocalLauncher()
        self._local.register_instance(instance)

    @cached_property
    def _project(self) -> Project:
        return Project.here()

    def launch_run(self, context: LaunchRunContext) -> None:
        if context.dagster_run.job_name in LOCAL_JOBS:
            self._local.launch_run(context)
        else:
            super().launch_run(context)

    def terminate(self, run_id: str) -> bool:
        """A worker watches its run's status."""
        run = self._instance.get_run_by_id(run_id)
        if run is None or run.is_finished:
            return False
        if run.job_name in LOCAL_JOBS:
            return bool(self._local.terminate(run_id))  # type: ignore[no-untyped-call]
        self._instance.report_run_canceling(run)
        return True

    def check_run_worker_health(self, run: dg.DagsterRun) -> CheckRunHealthResult:
        if run.job_name in LOCAL_JOBS:
            return self._local.check_run_worker_health(run)
        with self._project.store.read() as transaction:
            if is_held(transaction, run_lease(run.run_id), self._project.clock()):
                return CheckRunHealthResult(WorkerStatus.RUNNING)
        return CheckRunHealthResult(WorkerStatus.FAILED, "Its worker has died, or has lost PostgreSQL for a minute.")

    def outlives_the_daemon(self, run: dg.DagsterRun) -> bool:
        return DAGSTER_CELERY_TASK_ID_TAG in run.tags

    def get_run_worker_debug_info(self, run: dg.DagsterRun, include_container_logs: bool | None = True) -> None:
        return None
