"""Whoever chats, and the time zone in which their days begin."""

from datetime import UTC, tzinfo

import sqlalchemy as sa
from pydantic import BaseModel, Field

from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import about_field
from weirkeep.core.zones import zone_named
from weirkeep.runtime.access.users import find_user
from weirkeep.store.database import Transaction
from weirkeep.store.statements import dialect_insert
from weirkeep.store.tables.chat import chatters


class Preferences(BaseModel):
    timezone: str | None = Field(description="If null, that of the browser or the request holds, and else UTC.")


def chatter_id(transaction: Transaction, actor: Actor) -> int:
    """They are added if need be."""
    user = find_user(transaction, actor.name)
    adding = dialect_insert(transaction, chatters).values(name=actor.name, user_id=user and user.id)
    transaction.execute(adding.on_conflict_do_nothing())
    return int(transaction.execute(sa.select(chatters.c.id).filter_by(name=actor.name)).scalar_one())


def zone_or_utc(name: str | None) -> tzinfo:
    """No offset, since it may become the zone of a schedule."""
    with about_field("timezone"):
        return zone_named(name, or_offset=False) if name else UTC


def preferences_of(project: Project, actor: Actor) -> Preferences:
    require(actor, Access.VIEWER, "chat")
    with project.store.read() as transaction:
        return Preferences(timezone=transaction.scalar(sa.select(chatters.c.timezone).filter_by(name=actor.name)))


def zone_of(project: Project, actor: Actor, otherwise: tzinfo = UTC) -> tzinfo:
    own = preferences_of(project, actor).timezone
    return zone_or_utc(own) if own else otherwise


def set_timezone(project: Project, actor: Actor, name: str | None) -> Preferences:
    require(actor, Access.VIEWER, "chat")
    zone_or_utc(name)
    with project.store.write() as transaction:
        transaction.execute(
            chatters.update().filter_by(id=chatter_id(transaction, actor)).values(timezone=name or None)
        )
    return Preferences(timezone=name or None)
