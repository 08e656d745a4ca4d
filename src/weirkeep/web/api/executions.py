"""Running playbooks, and following their executions."""

from typing import Any

from fastapi import Response
from pydantic import Field

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.outputs.documents import files_of
from weirkeep.app.outputs.shelves import OutputFile
from weirkeep.app.playbooks import reports, starting, steering
from weirkeep.app.playbooks.library import open_playbooks
from weirkeep.app.playbooks.reports import ExecutionProgress, ExecutionReport, ExecutionSummary, StepDetail
from weirkeep.app.rates import count_start
from weirkeep.core.errors import about_field
from weirkeep.web.api.callers import Caller, Editor, Id, Viewer
from weirkeep.web.api.routing import Body, Paging, api_router

router = api_router("Executions")
_QUEUED: dict[int | str, dict[str, Any]] = {202: {"model": ExecutionReport, "description": "It waits for Dagster."}}


class PlaybookRun(Body):
    inputs: dict[str, Any] = Field({}, description="Each as JSON, or as the text that the command line takes.")
    dry_run: bool = Field(False, description="Read for real, and say what would be written.")
    background: bool | None = Field(None, description="Queue it for Dagster. By default, as its `run_context` says.")


class ExecutionCancel(Body):
    afresh: bool = Field(False, description="Give up a poll that has stopped. Its items may be written twice.")


class ExecutionRetry(Body):
    background: bool = Field(False, description="Queue it for Dagster.")


@router.post("/playbooks/{id}/run", responses=_QUEUED)
def run_playbook(caller: Editor, name: Id, response: Response, said: PlaybookRun | None = None) -> ExecutionReport:
    """To its end or its next gate; of a monitor, one poll. Its `status` says how that went."""
    said = said or PlaybookRun()
    with about_field("id"):
        plan = open_playbooks(caller.project).get(name)
    is_queued = plan.context == "background" if said.background is None else said.background
    context = "background" if is_queued else "interactive"
    start = starting.prepare(*caller, plan, said.inputs, context=context, dry_run=said.dry_run)
    count_start(*caller)
    return _concluded(caller, response, (starting.queue if is_queued else starting.run_now)(caller.project, start))


@router.get("/executions")
def list_executions(
    caller: Viewer, paging: Paging, playbook: str | None = None, status: Status | None = None
) -> list[ExecutionSummary]:
    """The newest first."""
    return paging.of(reports.list_executions(*caller, paging.window, playbook, status), lambda each: each)


@router.get("/executions/{id}")
def show_execution(caller: Viewer, given: Id) -> ExecutionReport:
    """With every step's output."""
    return reports.report_of(caller.project, _current(caller, given))


@router.get("/executions/{id}/progress")
def execution_progress(caller: Viewer, given: Id) -> ExecutionProgress:
    """Without the outputs, for polling."""
    return reports.progress_of(caller.project, _current(caller, given))


@router.get("/executions/{id}/steps/{step}")
def show_step(caller: Viewer, given: Id, step: str) -> StepDetail:
    """With its whole input and output."""
    with about_field("id"):
        return reports.show_step(*caller, given, step)


@router.get("/executions/{id}/files")
def execution_files(caller: Viewer, paging: Paging, given: Id) -> list[OutputFile]:
    """The documents and downloads that it wrote."""
    with about_field("id"):
        return paging.of(files_of(*caller, steering.open_execution(*caller, given).id), lambda each: each)


@router.post("/executions/{id}/cancel")
def cancel_execution(caller: Editor, given: Id, said: ExecutionCancel | None = None) -> ExecutionReport:
    """Withdraws its gate. What it has written stays, and a step that is under way stops in a moment."""
    with about_field("id"):
        return reports.report_of(caller.project, steering.cancel(*caller, given, afresh=bool(said and said.afresh)))


@router.post("/executions/{id}/retry", responses=_QUEUED)
def retry_execution(
    caller: Editor, given: Id, response: Response, said: ExecutionRetry | None = None
) -> ExecutionReport:
    """Carries on from the step that failed or was interrupted, or runs one that is queued."""
    count_start(*caller)
    with about_field("id"):
        execution = steering.retry(*caller, given)
    is_queued = said and said.background
    return _concluded(caller, response, execution if is_queued else steering.carry_on(caller.project, execution))


def _current(caller: Caller, given: str) -> Execution:
    with about_field("id"):
        return steering.catch_up(*caller, given)


def _concluded(caller: Caller, response: Response, execution: Execution) -> ExecutionReport:
    if execution.status is Status.QUEUED:
        response.status_code = 202
    elif not execution.dry_run:
        deliver_alerts(*caller)
    return reports.report_of(caller.project, execution)
