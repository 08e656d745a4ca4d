"""Keeps runs in Dagster's queue, which is in PostgreSQL, until a worker has room for them."""

from functools import cached_property
from typing import Any

import dagster as dg

from platform_defs.cluster.queueing import total_slots
from platform_defs.playbooks import tags
from weirkeep.app.cluster import Roster
from weirkeep.app.project import Project


class WorkerQueue(dg.QueuedRunCoordinator[dg.DagsterInstance]):
    @cached_property
    def _roster(self) -> Roster:
        return Roster(Project.here())

    def get_run_queue_config(self) -> Any:
        """The daemon asks before each round, so workers count as they come and go."""
        slots = total_slots(self._roster)
        # However long playbooks take, scans and alerts have a place.
        limits = [{"key": tags.PLAYBOOK, "limit": max(1, slots - 1)}]
        return super().get_run_queue_config()._replace(max_concurrent_runs=slots, tag_concurrency_limits=limits)
