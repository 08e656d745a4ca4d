"""Follow, cancel and retry executions."""

from dataclasses import dataclass
from typing import Literal, Self

from fastapi import Response

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.values import records_in
from weirkeep.app.outputs.documents import files_of
from weirkeep.app.playbooks import following, reports, steering
from weirkeep.app.playbooks.library import open_playbooks
from weirkeep.app.playbooks.reports import ExecutionProgress
from weirkeep.app.rates import count_start
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.hashing import hash_of
from weirkeep.runtime.proposals import Proposal
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.step_values import Shown, as_row, columns_of
from weirkeep.web.console.visit import PageNumber, Visit, page_router, window
from weirkeep.web.downloads import json_download, rows_download

router = page_router()
_ROWS_A_PAGE = 20
_MOST_CALLED = 20


@dataclass(frozen=True)
class Followed:
    """An execution as the macros of parts/executions.html take it."""

    execution: Execution
    progress: ExecutionProgress
    gates: list[Proposal]
    # Whether this server is at work on it, or is about to be.
    is_here: bool

    @classmethod
    def of(cls, visit: Visit, given: str) -> Self:
        project, execution = visit.project, steering.open_execution(*visit.caller, given)
        is_here = visit.runner.has(execution.id)
        # Read again, or one that the runner has just let go of would seem to be left in the queue.
        execution = steering.open_execution(*visit.caller, given)
        gates = following.gates_of(project, execution) if execution.status is Status.WAITING else []
        # Without Dagster, nothing else does what a gate's timeout calls for.
        if not is_here and any(each.expires_at <= visit.now for each in gates):
            visit.runner.start(project, execution.id)
            is_here = True
        progress = reports.progress_of(project, execution)
        progress.interrupted &= not is_here
        return cls(execution, progress, gates, is_here)

    @property
    def stamp(self) -> str:
        """Changes whenever its page would."""
        is_left = self.progress.status is Status.QUEUED and not self.is_here
        seen = self.progress.model_dump_json(), [each.id for each in self.gates], is_left, self.execution.cancel_asked
        return hash_of(seen, 16)

    @property
    def may_retry(self) -> bool:
        return self.progress.status in steering.RETRIED or self.progress.interrupted

    @property
    def may_cancel(self) -> bool:
        return self.execution.is_undone_poll or not self.execution.is_over


@router.get("/executions")
def executions_page(
    visit: Viewer, playbook: str = "", status: Status | Literal[""] = "", page: PageNumber = 1
) -> Response:
    known = {each.id for each in open_playbooks(visit.project).unchecked}
    return visit.render(
        "playbooks/executions.html",
        found=reports.list_executions(*visit.caller, window(page), playbook, status or None),
        window=window(page),
        chosen={"playbook": playbook, "status": status},
        playbooks=sorted((known | {playbook}) - {""}),
        statuses=list(Status),
    )


@router.get("/executions/{given}")
def execution_page(visit: Viewer, given: str) -> Response:
    followed = Followed.of(visit, given)
    project, execution = visit.project, followed.execution
    return visit.render(
        "playbooks/execution.html",
        followed=followed,
        handle=following.agent_handle(*visit.caller, execution),
        inputs=Shown.of_input(execution.inputs),
        reply=reports.reply_of(project, execution),
        files=files_of(*visit.caller, execution.id),
        called=following.called_by(project, execution, window(1, _MOST_CALLED)),
        is_defined=any(each.id == execution.playbook for each in open_playbooks(project).unchecked),
    )


@router.get("/executions/{given}/progress")
def progress(visit: Viewer, given: str, seen: str = "") -> Response:
    """Has the page renew its live part, if there is anything that it has not seen."""
    return Response(None, 204, {} if Followed.of(visit, given).stamp == seen else {"HX-Trigger": "changed"})


@router.get("/executions/{given}/steps/{name}")
def step_page(visit: Viewer, given: str, name: str, page: PageNumber = 1) -> Response:
    step, part = reports.show_step(*visit.caller, given, name), window(page, _ROWS_A_PAGE)
    return visit.render(
        "playbooks/step.html",
        execution=steering.open_execution(*visit.caller, given),
        step=step,
        given=Shown.of_input(step.input),
        gave=Shown.of_output(step.output, part),
        window=part,
    )


@router.get("/executions/{given}/steps/{name}/{part}")
def download(
    visit: Viewer, given: str, name: str, part: Literal["input.json", "output.json", "output.csv"]
) -> Response:
    step = reports.show_step(*visit.caller, given, name)
    if part != "output.csv":
        return json_download(step.input if part == "input.json" else step.output, part)
    if (records := records_in(step.output)) is None:
        raise InvalidInputError(f"The output of {step.name} holds no records.", "Download it as JSON.")
    rows = [as_row(each) for each in records]
    columns = columns_of(rows)
    return rows_download(columns, [[row.get(column) for column in columns] for row in rows], part)


@router.post("/executions/{given}/cancel")
def cancel(visit: Editor, given: str) -> Response:
    visit.on_error(execution_page, visit, given)
    cancelled = steering.cancel(*visit.caller, given, afresh=bool(visit.text("afresh")))
    return visit.done(f"/executions/{cancelled.id}")


@router.post("/executions/{given}/retry")
def retry(visit: Editor, given: str) -> Response:
    visit.on_error(execution_page, visit, given)
    count_start(*visit.caller)
    execution = steering.retry(*visit.caller, given)
    visit.runner.start(visit.project, execution.id)
    return visit.done(f"/executions/{execution.id}")
