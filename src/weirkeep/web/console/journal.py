"""An agent's journal, by the reader's own days."""

from itertools import groupby
from typing import Annotated

from fastapi import Query, Response

from weirkeep.app.agents.directory import visible_agents
from weirkeep.app.chat.people import preferences_of, zone_of
from weirkeep.app.journal.reading import Search, open_journal
from weirkeep.app.journal.spans import span_named
from weirkeep.web.console.admission import Viewer
from weirkeep.web.console.chat import browser_zone
from weirkeep.web.console.visit import PageNumber, page_router, window

router = page_router()
_PER_PAGE = 25
_PERIODS = ("today", "yesterday", "this week", "last week", "past 30 days")
_STATUSES = ("succeeded", "failed", "rejected", "expired", "cancelled")


@router.get("/journal")
def journal_page(
    visit: Viewer,
    agent: str = "",
    q: Annotated[str, Query(max_length=400)] = "",
    period: str = "",
    status: str = "",
    page: PageNumber = 1,
) -> Response:
    agents, part = visible_agents(*visit.caller), window(page, _PER_PAGE)
    journal = open_journal(*visit.caller, agent or agents[0].mention)
    now = visit.now.astimezone(zone_of(*visit.caller, browser_zone(visit)))
    found = journal.entries(Search(span_named(period, now), q, status), part)
    local = [(each.at.astimezone(now.tzinfo), each) for each in found.items]
    return visit.render(
        "chat/journal.html",
        journal=journal,
        agents=agents,
        found=found,
        days=[(day, list(entries)) for day, entries in groupby(local, lambda pair: pair[0].date())],
        window=part,
        now=now,
        follows_browser=preferences_of(*visit.caller).timezone is None,
        chosen={"q": q, "period": period, "status": status},
        periods=list(dict.fromkeys(filter(None, (*_PERIODS, period)))),
        statuses=_STATUSES,
    )
