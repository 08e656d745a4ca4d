"""The audit log."""

from fastapi import Response

from weirkeep.app.inbox import audit_trail
from weirkeep.web.console.admission import Viewer
from weirkeep.web.console.visit import PageNumber, page_router, window

router = page_router()


@router.get("/audit")
def audit_page(visit: Viewer, q: str = "", action: str = "", actor: str = "", page: PageNumber = 1) -> Response:
    found = audit_trail(*visit.caller, window(page), action=action, by=actor.strip(), text=q.strip())
    return visit.render(
        "audit.html", found=found, window=window(page), chosen={"q": q, "action": action, "actor": actor}
    )
