"""Marks the runs of an earlier `weirkeep up` as failed: `python -m platform_defs.close_orphans`.

At once, since they hold places in the queue, and the daemon waits minutes for one that was starting or stopping.
"""

from typing import Any

import dagster as dg

_UNDER_WAY = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]

if __name__ == "__main__":
    with dg.DagsterInstance.get() as instance:
        launcher: Any = instance.run_launcher
        for run in instance.get_runs(dg.RunsFilter(statuses=_UNDER_WAY)):
            if not launcher.outlives_the_daemon(run):
                instance.report_run_failed(run, "Weirkeep was stopped while this run was under way.")
