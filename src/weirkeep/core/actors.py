"""Who is asking, and the one function that decides whether they may."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, get_args

from weirkeep.core.errors import ForbiddenError, InvalidInputError

RoleName = Literal["viewer", "editor", "administrator"]
ROLES: tuple[RoleName, ...] = get_args(RoleName)


class Access(IntEnum):
    VIEWER = 1
    EDITOR = 2
    ADMINISTRATOR = 3

    @classmethod
    def of(cls, role: str) -> "Access":
        if role not in ROLES:
            raise InvalidInputError("There is no such role.", f"Choose one of {', '.join(ROLES)}.", field="role")
        return cls[role.upper()]

    @property
    def role(self) -> RoleName:
        return ROLES[self - 1]


@dataclass(frozen=True)
class Actor:
    name: str
    access: Access
    # The connections whose rows they may read. An administrator may read all.
    grants: frozenset[str] = frozenset()
    teams: frozenset[str] = frozenset()
    # Narrows an agent's step to these owners, of those whose things it could otherwise read.
    only_owners: frozenset[str] | None = None


# Whoever can run a command or reach Dagster's UI can also read the project's secret key.
COMMAND_LINE = Actor("cli", Access.ADMINISTRATOR)
DAGSTER = Actor("dagster", Access.ADMINISTRATOR)


def require(actor: Actor, needed: Access, action: str) -> None:
    if actor.access < needed:
        raise ForbiddenError(f"{actor.name} may not {action}.", f"Ask an administrator for the {needed.role} role.")


def may_read_rows(actor: Actor, connection: str) -> bool:
    return actor.access >= Access.ADMINISTRATOR or connection in actor.grants


def require_rows(actor: Actor, connection: str) -> None:
    if not may_read_rows(actor, connection):
        raise ForbiddenError(
            f"{actor.name} may not read the rows of {connection}.",
            f"An administrator can allow it with `weirkeep user grant {actor.name} {connection}`.",
        )
