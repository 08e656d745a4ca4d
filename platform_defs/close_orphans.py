"""Marks the runs of an earlier `weirkeep up` as failed: `python -m platform_defs.close_orphans`.

At once, since they hold places in the queue, and the daemon waits minutes for one that was starting or stopping.
"""

import dagster as dg

_ON_A_WORKER = "dagster-celery/task_id"
_UNDER_WAY = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]

if __name__ == "__main__":
    with dg.DagsterInstance.get() as instance:
        for run in instance.get_runs(dg.RunsFilter(statuses=_UNDER_WAY)):
            # A run on a worker outlives the daemon, which asks after its health.
            if _ON_A_WORKER not in run.tags or isinstance(instance.run_launcher, dg.DefaultRunLauncher):
                instance.report_run_failed(run, "Weirkeep was stopped while this run was under way.")
