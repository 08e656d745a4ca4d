"""The first page, and the navigation's counts."""

import time
from collections import Counter
from contextlib import suppress

from fastapi import Response
from starlette.background import BackgroundTask

from weirkeep.app import inbox, incidents, overview, standing
from weirkeep.app.apart import apart
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.records import Status
from weirkeep.knowledge.graph.doubts import MERGE_ENTITIES
from weirkeep.web.console.admission import Viewer
from weirkeep.web.console.visit import Visit, page_router

router = page_router()
_SECONDS_BETWEEN_REFRESHES = 60


@router.get("/")
def overview_page(visit: Viewer) -> Response:
    standings, name = standing.table_standings(*visit.caller), visit.actor.name
    found = incidents.list_incidents(*visit.caller, refresh=False)
    scans = sorted((each.scanned_at, each.connection) for each in standings if each.scanned_at)
    others, checks = standing.other_problems(*visit.caller), Counter[str]()
    for (_, status), count in standing.count_checks(standings, others).items():
        checks[status] += count
    waiting = inbox.list_proposals(*visit.caller) if visit.can_edit else []
    response = visit.render(
        "overview.html",
        connections=visit.project.connections(),
        standings=standings,
        tables=Counter(each.status for each in standings),
        checks=checks,
        strays=[each.message for each in others if each.status is Status.ERROR],
        unchecked=standing.unchecked(standings),
        watched=Counter(each.connection for each in standings),
        unwatched=overview.unwatched(*visit.caller),
        last_scans={connection: at for at, connection in scans},
        incidents=found,
        mine=[each for each in found if name in map(str.lower, (each.assignee or "", *each.owners))],
        proposals=waiting,
        doubts=Counter(each.owner for each in waiting if each.kind == MERGE_ENTITIES),
    )
    return then_refresh_incidents(visit, response)


@router.get("/navigation")
def navigation(visit: Viewer, section: str = "") -> Response:
    return visit.render("parts/navigation.html", section=section)


def then_refresh_incidents(visit: Visit, response: Response) -> Response:
    """Without Dagster nothing else notices that scans have stopped. The page hears of any change by its socket."""
    state = visit.request.app.state
    if time.monotonic() >= getattr(state, "next_refresh", 0):
        state.next_refresh = time.monotonic() + _SECONDS_BETWEEN_REFRESHES
        response.background = BackgroundTask(_refresh, visit)
    return response


def _refresh(visit: Visit) -> None:
    with suppress(WeirkeepError):
        apart(incidents.list_incidents, *visit.caller)
