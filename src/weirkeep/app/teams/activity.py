"""A team's own log. The audit log is open to all, so it gets none of this."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel

from weirkeep.app.project import Project
from weirkeep.app.teams.finding import find_team
from weirkeep.core.actors import Actor
from weirkeep.core.paging import Page, Window
from weirkeep.store.database import Transaction
from weirkeep.store.statements import dialect_insert, rows_within
from weirkeep.store.tables.agents import teams
from weirkeep.store.tables.teams import team_activity


class Happening(BaseModel):
    at: datetime
    actor: str
    action: str
    message: str


def log_activity(
    project: Project, transaction: Transaction, team: str, actor: Actor, action: str, said: str, key: str | None = None
) -> None:
    """Once for each key."""
    if (team_id := transaction.scalar(sa.select(teams.c.id).filter_by(name=team))) is not None:
        row = {"team_id": team_id, "key": key, "actor": actor.name, "action": action, "message": said}
        adding = dialect_insert(transaction, team_activity).values(**row, at=project.clock())
        transaction.execute(adding.on_conflict_do_nothing())


def list_activity(project: Project, actor: Actor, team: str, window: Window) -> Page[Happening]:
    """The newest first."""
    query = team_activity.select().filter_by(team_id=find_team(project, actor, team).id)
    with project.store.read() as transaction:
        rows, total = rows_within(transaction, query.order_by(team_activity.c.id.desc()), window)
    return Page([Happening.model_validate(row._asdict()) for row in rows], total)
