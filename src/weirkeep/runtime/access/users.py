"""The stored users, with their roles and grants."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sa

from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import ConflictError, InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.refs import Ref, RefKind
from weirkeep.store.database import Transaction
from weirkeep.store.tables import connection_grants, connections, users
from weirkeep.store.tables.agents import team_members, teams

# The audit log names these, so no person may pass for one.
_RESERVED = ("cli", "dagster", "policy", "weirkeep")


@dataclass(frozen=True)
class User:
    id: int
    name: str
    access: Access
    password_hash: str | None = field(repr=False)
    created_at: datetime
    grants: frozenset[str]
    teams: frozenset[str] = frozenset()

    @property
    def actor(self) -> Actor:
        return Actor(self.name, self.access, self.grants, self.teams)

    @property
    def ref(self) -> Ref:
        return Ref(RefKind.USER, (self.name,))


def normal_name(given: str) -> str:
    return given.strip().lower()


def add_user(transaction: Transaction, given: str, access: Access, now: datetime) -> User:
    name = normal_name(given)
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.@+-]{0,127}", name):
        cause = "A user's name is up to 128 letters, digits and _ . @ + -, and starts with a letter or a digit."
        raise InvalidInputError(cause, "An e-mail address will do.", field="name")
    if name in _RESERVED:
        raise InvalidInputError(f"The name '{name}' is Weirkeep's own.", "Choose another.", field="name")
    try:
        transaction.execute(users.insert().values(name=name, role=access.role, created_at=now))
    except sa.exc.IntegrityError:
        raise ConflictError(f"A user named '{name}' exists already.", "Choose another name.", field="name") from None
    return get_user(transaction, name)


def change_user(transaction: Transaction, user: User, **values: object) -> None:
    transaction.execute(users.update().filter_by(id=user.id).values(values))


def delete_user(transaction: Transaction, user: User) -> None:
    transaction.execute(users.delete().filter_by(id=user.id))


def set_grant(transaction: Transaction, user: User, connection_id: int, *, granted: bool) -> None:
    pair = {"user_id": user.id, "connection_id": connection_id}
    transaction.execute(connection_grants.delete().filter_by(**pair))
    if granted:
        transaction.execute(connection_grants.insert().values(pair))


def load_users(transaction: Transaction, **only: object) -> list[User]:
    """Oldest first. `only` gives values that their columns must have."""
    rows = transaction.execute(users.select().filter_by(**only).order_by(users.c.id)).all()
    granted = sa.select(connection_grants.c.user_id, connections.c.name).join(connections)
    grants = defaultdict(set)
    for user_id, name in transaction.execute(granted.where(connection_grants.c.user_id.in_([row.id for row in rows]))):
        grants[user_id].add(name)
    joined = sa.select(team_members.c.user_id, teams.c.name).join(teams)
    memberships = defaultdict(set)
    for user_id, name in transaction.execute(joined.where(team_members.c.user_id.in_([row.id for row in rows]))):
        memberships[user_id].add(name)
    held = {row.id: (frozenset(grants[row.id]), frozenset(memberships[row.id])) for row in rows}
    return [
        User(row.id, row.name, Access.of(row.role), row.password_hash, row.created_at, *held[row.id]) for row in rows
    ]


def team_names(transaction: Transaction) -> frozenset[str]:
    return frozenset(transaction.scalars(sa.select(teams.c.name)))


def find_user(transaction: Transaction, name: str) -> User | None:
    return next(iter(load_users(transaction, name=normal_name(name))), None)


def get_user(transaction: Transaction, name: str) -> User:
    if user := find_user(transaction, name):
        return user
    fix = did_you_mean(name, (each.name for each in load_users(transaction)), "`weirkeep user list` shows them.")
    raise NotFoundError(f"There is no user named '{name[:128]}'.", fix, field="name")


def administrators(transaction: Transaction) -> list[User]:
    return load_users(transaction, role=Access.ADMINISTRATOR.role)
