"""Runs that were asked of Dagster, as JSON."""

from collections.abc import Mapping
from typing import Any

from typing_extensions import TypedDict

from weirkeep.app.documents.parts import any_time_json, time_json
from weirkeep.app.links import Links
from weirkeep.runtime.runs import Run, RunStatus


class RunJson(TypedDict):
    id: str
    job: str
    subject: str
    parameters: Mapping[str, Any]
    status: RunStatus
    message: str | None
    requested_by: str
    requested_at: str
    ended_at: str | None
    dagster_run_id: str | None
    dagster_url: str | None


def run_json(run: Run, links: Links) -> RunJson:
    waiting = "It starts once Dagster is running: `weirkeep up`." if not (run.dagster_run_id or run.ended_at) else None
    return {
        "id": run.id,
        "job": run.job,
        "subject": str(run.subject),
        "parameters": run.parameters,
        "status": run.status,
        "message": run.message or waiting,
        "requested_by": run.requested_by,
        "requested_at": time_json(run.requested_at),
        "ended_at": any_time_json(run.ended_at),
        "dagster_run_id": run.dagster_run_id,
        "dagster_url": links.run(run.dagster_run_id),
    }
