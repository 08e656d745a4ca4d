"""The list of watched tables."""

from fastapi import Response

from weirkeep.app.standing import table_standings
from weirkeep.web.console.admission import Viewer
from weirkeep.web.console.visit import PageNumber, page_router, window

router = page_router()


@router.get("/tables")
def tables_page(
    visit: Viewer, q: str = "", connection: str = "", status: str = "", role: str = "", page: PageNumber = 1
) -> Response:
    every, words = table_standings(*visit.caller), q.casefold().split()
    found = [
        each
        for each in every
        if connection in ("", each.connection) and role in ("", each.role)
        if not status or status == each.status or (status == "error" and any(v.status == status for v in each.verdicts))
        if not words or all(word in str(each.name).casefold() for word in words)
    ]
    return visit.render(
        "tables.html",
        found=window(page).of(found),
        window=window(page),
        any_watched=bool(every),
        connections=sorted({each.connection for each in every}),
        roles=sorted({each.role for each in every}),
        chosen={"q": q, "connection": connection, "status": status, "role": role},
    )
