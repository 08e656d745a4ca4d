"""Talking to agents, and reading their journals."""

from typing import Annotated, Literal

from fastapi import Header, Path, Query, Request
from pydantic import Field

from weirkeep.agents.executions.records import Status
from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.chat import conversations, people, replies, talking
from weirkeep.app.chat.addressing import Offer, agents_on_offer
from weirkeep.app.chat.conversations import Conversation, StoredTurn
from weirkeep.app.chat.people import Preferences
from weirkeep.app.chat.replies import Turn
from weirkeep.app.chat.resuming import resume
from weirkeep.app.journal.reading import JournalEntry, Search, open_journal
from weirkeep.app.journal.spans import span_named
from weirkeep.app.playbooks.steering import carry_on
from weirkeep.app.rates import count_start
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.web.api.callers import Caller, Id, Viewer
from weirkeep.web.api.routing import Body, Paging, api_router

router = api_router("Chat and journals")
_ZONE = "Such as Europe/Berlin. It holds unless the caller has set their own."
ZoneHeader = Annotated[str | None, Header(alias="Time-Zone", description=_ZONE)]
Context = Literal["interactive", "background", "scheduled", "monitor", "incident"]


class Message(Body):
    message: str = Field(description="Such as `@analyst revenue by month`.")
    conversation_id: str | None = Field(None, description="By default, the caller's latest of the past hour.")
    new_conversation: bool = Field(False, description="Without a `conversation_id`, begin one in any case.")
    timezone: str | None = Field(None, description=_ZONE)
    wait: bool = Field(True, description="If false, answer at once, and run it in the server.")


class PreferencesChange(Body):
    timezone: str | None = Field(description="Null to follow the browser or the request.")


@router.post("/chat")
def chat(caller: Viewer, said: Message, request: Request, zone: ZoneHeader = None) -> Turn:
    """Answers when the agent is done, has a question, or waits at a gate. `status` says how its execution went."""
    if said.conversation_id is not None:
        conversation: Conversation | None = conversations.open_conversation(*caller, said.conversation_id)
    else:
        conversation = None if said.new_conversation else conversations.current_conversation(*caller)
    count_start(*caller)
    stored = talking.say(*caller, said.message, conversation, people.zone_or_utc(said.timezone or zone))
    if (execution := replies.execution_of(*caller, stored)) and said.wait:
        carry_on(caller.project, execution)
        deliver_alerts(caller.project, COMMAND_LINE)
        return replies.turn_of(*caller, stored)
    return _current(caller, request, stored)


@router.get("/chat/agents")
def agents_to_mention(caller: Viewer, paging: Paging, q: str = "") -> list[Offer]:
    """Those that the caller may use, for completing an @."""
    return paging.of(agents_on_offer(*caller, q), lambda each: each)


@router.get("/chat/conversations")
def list_conversations(caller: Viewer, paging: Paging) -> list[Conversation]:
    """The caller's own, the latest first."""
    return paging.of(conversations.list_conversations(*caller, paging.window), lambda each: each)


@router.get("/chat/conversations/{id}")
def show_conversation(caller: Viewer, paging: Paging, given: Id, request: Request) -> list[Turn]:
    """Its turns as they stand now, the newest first."""
    found = conversations.turns_of(caller.project, conversations.open_conversation(*caller, given), paging.window)
    return paging.of(found, lambda each: _current(caller, request, each))


@router.get("/chat/conversations/{id}/turns/{turn}")
def show_turn(caller: Viewer, given: Id, turn: Annotated[int, Path(ge=1, le=2**53)], request: Request) -> Turn:
    """To follow its progress, or for the answer that comes after a gate."""
    conversation = conversations.open_conversation(*caller, given)
    return _current(caller, request, replies.find_turn(caller.project, conversation, turn))


@router.delete("/chat/conversations/{id}")
def delete_conversation(caller: Viewer, given: Id) -> Conversation:
    """Its executions and their journal entries stay."""
    return conversations.delete_conversation(*caller, given)


@router.get("/chat/preferences")
def show_preferences(caller: Viewer) -> Preferences:
    """The caller's time zone."""
    return people.preferences_of(*caller)


@router.put("/chat/preferences")
def set_preferences(caller: Viewer, said: PreferencesChange) -> Preferences:
    """Sets the time zone in which the caller's days begin."""
    return people.set_timezone(*caller, said.timezone)


@router.get("/agents/{handle}/journal")
def read_journal(
    caller: Viewer,
    paging: Paging,
    handle: str,
    q: Annotated[str, Query(max_length=400, description="Words or a name in its results.")] = "",
    period: Annotated[str, Query(description="Such as today or last week.")] = "",
    status: Status | None = None,
    context: Context | None = None,
    timezone: Annotated[str | None, Query(description=_ZONE)] = None,
    zone: ZoneHeader = None,
) -> list[JournalEntry]:
    """The entries that the caller may see, the newest first."""
    journal = open_journal(*caller, handle)
    now = caller.project.clock().astimezone(people.zone_of(*caller, people.zone_or_utc(timezone or zone)))
    search = Search(span_named(period, now), q, status and status.value, context)
    return paging.of(journal.entries(search, paging.window), lambda each: each)


def _current(caller: Caller, request: Request, stored: StoredTurn) -> Turn:
    resume(*caller, stored, request.state.site.runner)
    return replies.turn_of(*caller, stored)
