"""The composer's addresses."""

from fastapi import Response

from weirkeep.app.agents.directory import find_to_edit
from weirkeep.app.playbooks.reports import reply_of
from weirkeep.web.console.admission import Editor
from weirkeep.web.console.composer_sitting import Sitting
from weirkeep.web.console.executions import Followed
from weirkeep.web.console.visit import page_router

router = page_router()


@router.get("/agents/new")
def new_page(visit: Editor, panel: str = "") -> Response:
    return Sitting(visit, None, "", 0, panel).page()


@router.get("/agents/{given}/edit")
def edit_page(visit: Editor, given: str, panel: str = "", step: str = "") -> Response:
    found = find_to_edit(*visit.caller, given)
    return Sitting(visit, found, found.agent.text, found.agent.revision, panel, step).page()


@router.post("/agents/new")
def compose_new(visit: Editor) -> Response:
    return Sitting.sent(visit, None).answer()


@router.post("/agents/{given}/edit")
def compose(visit: Editor, given: str) -> Response:
    return Sitting.sent(visit, find_to_edit(*visit.caller, given)).answer()


@router.get("/agent-tests/{given}")
def trial_progress(visit: Editor, given: str) -> Response:
    followed = Followed.of(visit, given)
    return visit.render("agents/tested.html", followed=followed, reply=reply_of(visit.project, followed.execution))
