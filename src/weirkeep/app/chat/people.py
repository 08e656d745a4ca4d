"""Whoever chats, and the time zone in which their days begin."""

from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import sqlalchemy as sa
from pydantic import BaseModel, Field

from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.wording import one_line
from weirkeep.runtime.access.users import find_user
from weirkeep.store.database import Transaction, dialect_insert
from weirkeep.store.tables.chat import chatters


class Preferences(BaseModel):
    timezone: str | None = Field(description="If null, that of the browser or the request holds, and else UTC.")


def chatter_id(transaction: Transaction, actor: Actor) -> int:
    """They are added if need be."""
    user = find_user(transaction, actor.name)
    adding = dialect_insert(transaction, chatters).values(name=actor.name, user_id=user and user.id)
    transaction.execute(adding.on_conflict_do_nothing())
    return int(transaction.execute(sa.select(chatters.c.id).filter_by(name=actor.name)).scalar_one())


def zone_named(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (ZoneInfoNotFoundError, ValueError, OSError):
        fix = did_you_mean(str(name)[:64], available_timezones(), "Give a name such as Europe/Berlin.")
        raise InvalidInputError(f"'{one_line(str(name), 64)}' is not a time zone.", fix, field="timezone") from None


def preferences_of(project: Project, actor: Actor) -> Preferences:
    require(actor, Access.VIEWER, "chat")
    with project.store.read() as transaction:
        return Preferences(timezone=transaction.scalar(sa.select(chatters.c.timezone).filter_by(name=actor.name)))


def zone_of(project: Project, actor: Actor, otherwise: tzinfo = UTC) -> tzinfo:
    own = preferences_of(project, actor).timezone
    return zone_named(own) if own else otherwise


def set_timezone(project: Project, actor: Actor, name: str | None) -> Preferences:
    require(actor, Access.VIEWER, "chat")
    zone_named(name)
    with project.store.write() as transaction:
        transaction.execute(
            chatters.update().filter_by(id=chatter_id(transaction, actor)).values(timezone=name or None)
        )
    return Preferences(timezone=name or None)
