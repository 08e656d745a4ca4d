"""Conversations and their turns, as they are stored. Each is its user's alone, whatever anyone's role."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from weirkeep.app.chat.people import chatter_id
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import NotFoundError, about_field
from weirkeep.core.numbering import number_in
from weirkeep.core.paging import Page, Window
from weirkeep.core.wording import one_line
from weirkeep.store.database import Transaction
from weirkeep.store.statements import rows_within
from weirkeep.store.tables.chat import chat_turns, chatters, conversations

# After this long, a message that names no conversation begins one.
_CURRENT_FOR = timedelta(hours=1)


class Conversation(BaseModel):
    conversation_id: str
    title: str
    updated_at: datetime

    @property
    def number(self) -> int:
        return number_in(self.conversation_id, "conv")


class Memory(BaseModel):
    """What the next message to the same agent goes on from."""

    skill: str | None = None
    inputs: dict[str, Any] = {}
    # The inputs that it has just asked for.
    missing: list[str] = []
    # What the journal was just asked, and the follow-ups to that.
    asked_of_journal: list[str] = []


@dataclass(frozen=True)
class Outcome:
    """What comes of a message."""

    said: str = ""
    agent: str | None = None
    handle: str | None = None
    memory: Memory | None = None
    execution_id: int | None = None


@dataclass(frozen=True)
class StoredTurn:
    id: int
    conversation_id: int
    message: str
    at: datetime
    outcome: Outcome


def list_conversations(project: Project, actor: Actor, window: Window) -> Page[Conversation]:
    """The one last written in first."""
    require(actor, Access.VIEWER, "chat")
    query = _own(actor).order_by(conversations.c.updated_at.desc(), conversations.c.id.desc())
    with project.store.read() as transaction:
        rows, total = rows_within(transaction, query, window)
    return Page([_conversation(row) for row in rows], total)


def current_conversation(project: Project, actor: Actor) -> Conversation | None:
    latest = list_conversations(project, actor, Window(1)).items
    return latest[0] if latest and latest[0].updated_at > project.clock() - _CURRENT_FOR else None


def open_conversation(project: Project, actor: Actor, given: str) -> Conversation:
    require(actor, Access.VIEWER, "chat")
    with about_field("conversation_id"), project.store.read() as transaction:
        number = number_in(given, "conv")
        if not (row := transaction.execute(_own(actor).where(conversations.c.id == number)).first()):
            raise NotFoundError(f"{actor.name} has no conversation conv_{number}.", "Leave it out to begin one.")
    return _conversation(row)


def delete_conversation(project: Project, actor: Actor, given: str) -> Conversation:
    """Its executions and their journal entries stay."""
    found = open_conversation(project, actor, given)
    with project.store.write() as transaction:
        transaction.execute(conversations.delete().filter_by(id=found.number))
    return found


def turns_of(project: Project, conversation: Conversation, window: Window, **only: object) -> Page[StoredTurn]:
    """The newest first."""
    query = chat_turns.select().filter_by(conversation_id=conversation.number, **only).order_by(chat_turns.c.id.desc())
    with project.store.read() as transaction:
        rows, total = rows_within(transaction, query, window)
    return Page([_turn(row) for row in rows], total)


def add_turn(
    project: Project, actor: Actor, conversation: Conversation | None, message: str, outcome: Outcome
) -> StoredTurn:
    now = project.clock()
    row = vars(outcome) | {"memory": outcome.memory and outcome.memory.model_dump(mode="json"), "message": message}
    with project.store.write() as transaction:
        number = _touched(transaction, conversation, now) or _begun(transaction, actor, message, now)
        adding = chat_turns.insert().values(row | {"conversation_id": number, "at": now})
        return _turn(transaction.execute(adding.returning(chat_turns)).one())


def memory_of(earlier: Sequence[StoredTurn], agent: str) -> Memory:
    """`earlier` has the newest first."""
    found = (turn.outcome.memory for turn in earlier if turn.outcome.agent == agent)
    return next(filter(None, found), Memory())


def _touched(transaction: Transaction, conversation: Conversation | None, now: datetime) -> int | None:
    """None also if it has been deleted in the meantime."""
    if conversation is None:
        return None
    touching = conversations.update().filter_by(id=conversation.number).values(updated_at=now)
    return conversation.number if transaction.execute(touching).rowcount else None


def _begun(transaction: Transaction, actor: Actor, message: str, now: datetime) -> int:
    row = {"chatter_id": chatter_id(transaction, actor), "title": one_line(message, 80), "updated_at": now}
    return int(transaction.execute(conversations.insert().values(row).returning(conversations.c.id)).scalar_one())


def _own(actor: Actor) -> sa.Select[Any]:
    return sa.select(conversations).join(chatters).where(chatters.c.name == actor.name)


def _conversation(row: sa.Row[Any]) -> Conversation:
    return Conversation(conversation_id=f"conv_{row.id}", title=row.title, updated_at=row.updated_at)


def _turn(row: sa.Row[Any]) -> StoredTurn:
    outcome = Outcome(row.said, row.agent, row.handle, row.memory and Memory(**row.memory), row.execution_id)
    return StoredTurn(row.id, row.conversation_id, row.message, row.at, outcome)
