"""Conversations with agents."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Annotated, Self
from urllib.parse import unquote

from fastapi import Path, Response

from weirkeep.app import inbox
from weirkeep.app.chat import conversations, people, replies, talking
from weirkeep.app.chat.addressing import Offer, agents_on_offer
from weirkeep.app.chat.conversations import Conversation, StoredTurn
from weirkeep.app.chat.replies import Turn
from weirkeep.app.chat.resuming import resume
from weirkeep.app.playbooks import steering
from weirkeep.app.rates import count_start
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.runtime.proposals import Proposal
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.executions import Followed
from weirkeep.web.console.visit import PageNumber, Visit, page_router, window

router = page_router()
TurnNumber = Annotated[int, Path(ge=1, le=2**53)]
_TURNS_A_PAGE, _MOST_CONVERSATIONS = 20, 50
_GROUPS = {"mine": "My Agents", "project": "The project's", "built_in": "Built in"}


@dataclass(frozen=True)
class Exchange:
    """A turn as parts/chat.html takes it."""

    turn: Turn
    followed: Followed | None
    gates: list[Proposal]

    @classmethod
    def of(cls, visit: Visit, stored: StoredTurn) -> Self:
        # First, so that whatever happens while the rest is read makes the stamp stale.
        followed = _followed(visit, stored)
        gates = replies.own_gates(*visit.caller, followed.execution) if followed else []
        return cls(replies.turn_of(*visit.caller, stored), followed, gates)


def browser_zone(visit: Visit) -> tzinfo:
    """chat.js tells it in a cookie."""
    with suppress(InvalidInputError):
        return people.zone_or_utc(unquote(visit.request.cookies.get("weirkeep_timezone", "")))
    return UTC


@router.get("/chat")
def chat_page(visit: Viewer, say: str = "") -> Response:
    return _page(visit, None, say=say)


@router.post("/chat")
def begin(visit: Viewer) -> Response:
    visit.on_error(_page, visit, None)
    return _sent(visit, None)


@router.get("/chat/{given}")
def conversation_page(visit: Viewer, given: str, page: PageNumber = 1) -> Response:
    return _page(visit, conversations.open_conversation(*visit.caller, given), page)


@router.post("/chat/{given}")
def go_on(visit: Viewer, given: str) -> Response:
    conversation = conversations.open_conversation(*visit.caller, given)
    visit.on_error(_page, visit, conversation)
    return _sent(visit, conversation)


@router.post("/chat/{given}/delete")
def delete(visit: Viewer, given: str) -> Response:
    conversations.delete_conversation(*visit.caller, given)
    return visit.done("/chat", "The conversation is deleted.")


@router.get("/chat/{given}/turns/{number}")
def renewed_turn(visit: Viewer, given: str, number: TurnNumber, seen: str = "") -> Response:
    """Nothing, unless it has moved on from what was seen."""
    stored = _stored(visit, given, number)
    if (followed := _followed(visit, stored)) and followed.stamp == seen:
        return Response(None, 204)
    return visit.render("chat/turn.html", exchange=Exchange.of(visit, stored))


@router.post("/chat/{given}/turns/{number}/decide")
def decide(visit: Editor, given: str, number: TurnNumber, gate: str = "") -> Response:
    stored = _stored(visit, given, number)
    visit.on_error(conversation_page, visit, given)
    if gate not in [each.id for each in Exchange.of(visit, stored).gates]:
        raise NotFoundError("That gate no longer waits for a decision.")
    if visit.choice("decision", ("approve", "reject")) == "reject":
        inbox.reject(*visit.caller, gate, visit.text("reason"), follow_up=False)
    else:
        inbox.approve(*visit.caller, gate, shown_hash=visit.text("hash") or "none was shown", follow_up=False)
    return _back_to(visit, stored)


@router.post("/chat/{given}/turns/{number}/steer")
def steer(visit: Editor, given: str, number: TurnNumber) -> Response:
    stored = _stored(visit, given, number)
    visit.on_error(conversation_page, visit, given)
    act = steering.retry if visit.choice("do", ("retry", "cancel")) == "retry" else steering.cancel
    if act is steering.retry:
        count_start(*visit.caller)
    act(*visit.caller, str(stored.outcome.execution_id or 0))
    return _back_to(visit, stored)


def _sent(visit: Visit, conversation: Conversation | None) -> Response:
    count_start(*visit.caller)
    return _back_to(visit, talking.say(*visit.caller, visit.text("message"), conversation, browser_zone(visit)))


def _back_to(visit: Visit, stored: StoredTurn) -> Response:
    resume(*visit.caller, stored, visit.runner)
    return visit.done(f"/chat/conv_{stored.conversation_id}")


def _stored(visit: Visit, given: str, number: int) -> StoredTurn:
    return replies.find_turn(visit.project, conversations.open_conversation(*visit.caller, given), number)


def _followed(visit: Visit, stored: StoredTurn) -> Followed | None:
    resume(*visit.caller, stored, visit.runner)
    execution = replies.execution_of(*visit.caller, stored)
    return Followed.of(visit, execution.id) if execution else None


def _page(visit: Visit, conversation: Conversation | None, page: int = 1, say: str = "") -> Response:
    part, offers = window(page, _TURNS_A_PAGE), agents_on_offer(*visit.caller)
    turns = conversations.turns_of(visit.project, conversation, part) if conversation else None
    return visit.render(
        "chat/chat.html",
        conversation=conversation,
        exchanges=[Exchange.of(visit, each) for each in reversed(turns.items)] if turns else [],
        page=page,
        has_earlier=turns is not None and turns.total > part.offset + part.limit,
        offers=offers,
        groups=_grouped(offers),
        recent=conversations.list_conversations(*visit.caller, window(1, _MOST_CONVERSATIONS)).items,
        say=say,
        longest=limits.MESSAGE_CHARACTERS,
    )


def _grouped(offers: list[Offer]) -> dict[str, list[Offer]]:
    teams = sorted({group for each in offers for group in each.groups} - _GROUPS.keys())
    titles = {key: _GROUPS.get(key) or key.replace("team:", "Team: ") for key in ("mine", *teams, *_GROUPS)}
    groups = {title: [each for each in offers if key in each.groups] for key, title in titles.items()}
    return {title: found for title, found in groups.items() if found or title == _GROUPS["mine"]}
