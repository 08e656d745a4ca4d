"""Tokens, sessions and sign-in links. Each secret is 256 random bits, so a fast hash hides it well enough."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from weirkeep.core.hashing import hash_of_text
from weirkeep.store.database import Transaction
from weirkeep.store.tables import credentials


class Kind(StrEnum):
    TOKEN = "token"
    SESSION = "session"
    LINK = "link"


@dataclass(frozen=True)
class Credential:
    number: int
    # None for the link of a first start, whose user is made when it is opened.
    user_id: int | None
    label: str
    created_at: datetime
    expires_at: datetime | None


def issue(
    transaction: Transaction, kind: Kind, user_id: int | None, label: str, now: datetime, lifetime: timedelta | None
) -> tuple[str, Credential]:
    transaction.execute(credentials.delete().where(credentials.c.expires_at <= now))
    secret = f"wk_{secrets.token_urlsafe(32)}"
    row = {"kind": kind.value, "user_id": user_id, "label": label, "digest": digest(secret), "created_at": now}
    new = credentials.insert().values(**row, expires_at=now + lifetime if lifetime else None)
    return secret, _credential(transaction.execute(new.returning(credentials)).one())


def load_credentials(transaction: Transaction, kind: Kind, now: datetime, **only: object) -> list[Credential]:
    valid = credentials.c.expires_at.is_(None) | (credentials.c.expires_at > now)
    query = credentials.select().filter_by(kind=kind.value, **only).where(valid).order_by(credentials.c.id)
    return [_credential(row) for row in transaction.execute(query)]


def find_credential(transaction: Transaction, kind: Kind, secret: str, now: datetime) -> Credential | None:
    return next(iter(load_credentials(transaction, kind, now, digest=digest(secret))), None)


def withdraw(transaction: Transaction, kind: Kind, **only: object) -> int:
    """Returns how many there were, so that of two who spend one link only one succeeds."""
    return transaction.execute(credentials.delete().filter_by(kind=kind.value, **only)).rowcount


def digest(text: str) -> str:
    return hash_of_text(text)


def _credential(row: sa.Row[Any]) -> Credential:
    return Credential(row.id, row.user_id, row.label, row.created_at, row.expires_at)
