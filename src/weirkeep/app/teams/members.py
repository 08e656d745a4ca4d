"""Makes and deletes teams, and changes who is in them."""

import re
from dataclasses import replace

import sqlalchemy as sa
from pydantic import BaseModel, Field

from weirkeep.agents.profiles.stored import BUILT_IN, all_agents
from weirkeep.app.agents.saving import end_lapsed
from weirkeep.app.project import Project
from weirkeep.app.retiring import retire_owner
from weirkeep.app.teams.activity import log_activity
from weirkeep.app.teams.finding import Team, find_team, hold, team_name, teams_of
from weirkeep.app.teams.sharing import Share, shared_with, withdraw_shares
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError, about_field
from weirkeep.core.owners import PROJECT
from weirkeep.core.refs import WHOLE_PROJECT
from weirkeep.core.wording import one_line
from weirkeep.runtime.access.users import find_user, get_user, normal_name
from weirkeep.store.database import Transaction
from weirkeep.store.statements import upsert
from weirkeep.store.tables import users
from weirkeep.store.tables.agents import team_members, teams


class Member(BaseModel):
    name: str
    is_lead: bool


class TeamSummary(BaseModel):
    name: str
    members: list[Member]
    is_member: bool
    may_manage: bool = Field(description="Whether the caller may add and remove members, and delete it.")


class TeamView(TeamSummary):
    agents: list[Share]


def list_teams(project: Project, actor: Actor) -> list[TeamSummary]:
    """Their own, or for an administrator all."""
    return [_summary(project, actor, team) for team in teams_of(project, actor)]


def team_summary(project: Project, actor: Actor, name: str) -> TeamSummary:
    return _summary(project, actor, find_team(project, actor, name))


def show_team(project: Project, actor: Actor, name: str) -> TeamView:
    found = team_summary(project, actor, name)
    return TeamView(**vars(found), agents=shared_with(project, actor, found.name))


def create_team(project: Project, actor: Actor, given: str) -> TeamSummary:
    """A user who makes one leads it."""
    require(actor, Access.EDITOR, "make a team")
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,47}", name := team_name(given)):
        cause = "A team's name is up to 48 letters, digits, - and _, and starts with a letter or a digit."
        raise InvalidInputError(cause, "Such as field-research.", field="name")
    taken = ConflictError(f"The name '{name}' is taken.", "Choose another.", field="name")
    with project.store.write() as transaction:
        # A file may name a team that is not there. Whoever made it would get that agent.
        named = (each.profile.team_config.shared_with_teams for each in all_agents(transaction, project.root))
        is_spoken_for = actor.access < Access.ADMINISTRATOR and any(name in each for each in named)
        if is_spoken_for or name in (PROJECT, BUILT_IN):
            raise taken
        try:
            adding = teams.insert().values(name=name, created_at=project.clock()).returning(teams.c.id)
            team = Team(transaction.execute(adding).scalar_one(), name)
        except sa.exc.IntegrityError:
            raise taken from None
        if user := find_user(transaction, actor.name):
            transaction.execute(team_members.insert().values(team_id=team.id, user_id=user.id, is_lead=True))
        _record(project, transaction, actor, team, "team.created", "Made the team.")
    return _summary(project, actor, team)


def add_member(project: Project, actor: Actor, name: str, user_name: str, *, lead: bool = False) -> TeamSummary:
    """For one who is a member already, it sets whether they lead."""
    team = _to_manage(project, actor, name)
    with about_field("user"), project.store.write() as transaction:
        hold(transaction, team)
        user = get_user(transaction, user_name)
        if lead and user.access < Access.EDITOR:
            raise InvalidInputError(f"{user.name} is a viewer, and a lead is an editor.", "Add them as a member.")
        pair = {"team_id": team.id, "user_id": user.id}
        if (was_lead := transaction.scalar(sa.select(team_members.c.is_lead).filter_by(**pair))) != lead:
            upsert(transaction, team_members, [{**pair, "is_lead": lead}])
            role = "a lead" if lead else "a member"
            said = f"Added {user.name} as {role}." if was_lead is None else f"{user.name} is now {role}."
            _record(project, transaction, actor, team, "member.added" if was_lead is None else "member.changed", said)
    return _summary(project, actor, team)


def remove_member(project: Project, actor: Actor, name: str, user_name: str) -> TeamSummary:
    """Anyone may remove themselves. They lose the team's agents, and the team theirs, at once."""
    is_leaving = (user_name := normal_name(user_name)) == actor.name
    team = find_team(project, actor, name) if is_leaving else _to_manage(project, actor, name)
    with project.store.write() as transaction:
        hold(transaction, team)
        user = find_user(transaction, user_name)
        if not (
            user and transaction.execute(team_members.delete().filter_by(team_id=team.id, user_id=user.id)).rowcount
        ):
            raise NotFoundError(f"{one_line(user_name, 128)} is not in {team.name}.", field="user")
        said = "Left the team." if is_leaving else f"Removed {user_name}."
        _record(project, transaction, actor, team, "member.removed", said)
    withdraw_shares(project, team.name, f"user:{user_name}")
    end_lapsed(project)
    return _summary(project, replace(actor, teams=actor.teams - {team.name}), team)


def delete_team(project: Project, actor: Actor, name: str) -> TeamSummary:
    """Gives it as it was. Its threads and activity go with it; its documents and graph are left to administrators."""
    found = _summary(project, actor, team := _to_manage(project, actor, name))
    with project.store.write() as transaction:
        hold(transaction, team)
        _record(project, transaction, actor, team, "team.deleted", "Deleted the team.")
        transaction.execute(teams.delete().filter_by(id=team.id))
        retire_owner(project, transaction, team.owner)
    withdraw_shares(project, team.name)
    end_lapsed(project)
    return found


def _to_manage(project: Project, actor: Actor, name: str) -> Team:
    require(actor, Access.EDITOR, "manage a team")
    if not _summary(project, actor, team := find_team(project, actor, name)).may_manage:
        raise ForbiddenError(f"{actor.name} does not lead {team.name}.", "Ask a lead, or an administrator.")
    return team


def _summary(project: Project, actor: Actor, team: Team) -> TeamSummary:
    query = sa.select(users.c.name, team_members.c.is_lead).join(team_members).filter_by(team_id=team.id)
    with project.store.read() as transaction:
        members = [Member(**row._asdict()) for row in transaction.execute(query.order_by(users.c.name))]
    own = next((each for each in members if each.name == actor.name), None)
    may_manage = actor.access >= (Access.EDITOR if own and own.is_lead else Access.ADMINISTRATOR)
    return TeamSummary(name=team.name, members=members, is_member=own is not None, may_manage=may_manage)


def _record(project: Project, transaction: Transaction, actor: Actor, team: Team, action: str, said: str) -> None:
    log_activity(project, transaction, team.name, actor, action, said)
    # The audit log is open to all, so it gets neither the team's name nor its members'.
    audited = action if action.startswith("team.") else "team.changed"
    project.audit(transaction, actor, audited, WHOLE_PROJECT, f"Team {team.id}.")
