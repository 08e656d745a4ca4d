"""A team by its name, for those who may know of it."""

from typing import NamedTuple

import sqlalchemy as sa

from weirkeep.app.owners import may_read
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import NotFoundError, did_you_mean
from weirkeep.core.owners import TEAM
from weirkeep.core.wording import one_line
from weirkeep.store.database import Transaction
from weirkeep.store.tables.agents import teams


class Team(NamedTuple):
    id: int
    name: str

    @property
    def owner(self) -> str:
        return TEAM + self.name


def all_teams(transaction: Transaction) -> list[Team]:
    return [Team(*row) for row in transaction.execute(sa.select(teams.c.id, teams.c.name).order_by(teams.c.name))]


def teams_of(project: Project, actor: Actor) -> list[Team]:
    require(actor, Access.VIEWER, "see teams")
    with project.store.read() as transaction:
        return [team for team in all_teams(transaction) if may_read(project, actor, team.owner)]


def team_name(given: str) -> str:
    return given.strip().lower().removeprefix(TEAM)


def find_team(project: Project, actor: Actor, given: str) -> Team:
    """That of others is as if it were not there."""
    known, name = {team.name: team for team in teams_of(project, actor)}, team_name(given)
    if name not in known:
        fix = did_you_mean(name[:64], known, "`weirkeep team list` shows them.")
        raise NotFoundError(f"{actor.name} has no team '{one_line(name, 64)}'.", fix, field="team")
    return known[name]


def hold(transaction: Transaction, team: Team) -> None:
    """In a write, which then keeps it from being deleted."""
    if transaction.scalar(sa.select(teams.c.id).filter_by(id=team.id)) is None:
        raise NotFoundError(f"The team {team.name} has just been deleted.", field="team")
