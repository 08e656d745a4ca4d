"""The Assembly Agent's panel. Like the composer's draft, the conversation travels in the page."""

from contextlib import suppress
from http import HTTPStatus

from fastapi import Response
from pydantic import BaseModel, ValidationError

from weirkeep.app.assembly.accepting import accept_connectors
from weirkeep.app.assembly.assembling import MOST_TURNS, Wish, suggest
from weirkeep.app.assembly.suggestions import Change, Suggestion, Turn
from weirkeep.app.rates import count_start
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.wording import listed
from weirkeep.web.console.admission import Editor
from weirkeep.web.console.chat import browser_zone
from weirkeep.web.console.composer_draft import draft_of
from weirkeep.web.console.differences import lines_between
from weirkeep.web.console.visit import Visit, page_router
from weirkeep.web.errors import Refusal

router = page_router()


class Talk(BaseModel):
    earlier: list[Turn] = []
    last: Suggestion | None = None
    # The change that the last one built on, so that another template can take the last one's place.
    under: Change | None = None

    def ask(self, visit: Visit, template: str) -> None:
        last = self.last
        if last and template:
            request, under, earlier = last.request, self.under, self.earlier
        else:
            request, under = visit.text("request"), last.change if last else None
            earlier = [*self.earlier, *([Turn(request=last.request, message=last.message)] if last else [])]
        of, earlier = visit.text("of") or None, earlier[-MOST_TURNS:]
        wish = Wish(request, of, draft_of(visit), under, earlier, template or None, zone=browser_zone(visit))
        count_start(*visit.caller)
        self.last, self.under, self.earlier = suggest(*visit.caller, wish), under, earlier


@router.post("/agent-assembly")
def assemble(visit: Editor) -> Response:
    talk, wanted, accepted, note = Talk(), visit.text("assembly"), None, ""
    with suppress(ValidationError):
        talk = Talk.model_validate_json(visit.text("talk"))
    try:
        if wanted not in ("accept", "discard"):
            talk.ask(visit, wanted)
        elif talk.last and (change := talk.last.change):
            if wanted == "accept":
                accept_connectors(*visit.caller, change, visit.text("of") or None)
                accepted, names = change, [each.id for each in change.connectors]
                note = f"Accepted. {f'Saved {listed(names)}. ' if names else ''}Now test the agent, and save it."
            else:
                talk.last.needs, note = [], "Discarded."
            talk.last.change, talk.last.recommended, talk.under = None, [], None
    except WeirkeepError as error:
        visit.refusal = Refusal.of(error)
    typed = visit.text("request") if wanted or visit.refusal else ""
    values = {"talk": talk, "typed": typed, "accepted": accepted, "note": note, "lines_between": lines_between}
    response = visit.render("agents/assembly_panel.html", **values)
    if "hx-request" in visit.request.headers:
        # htmx shows no answer that has an error's status.
        response.status_code = HTTPStatus.OK
    return response
