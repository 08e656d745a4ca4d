"""Users, teams and agents in the project of `tests.support.playbooks`."""

from dataclasses import dataclass

import pytest

from tests.support.playbooks import FETCH, Bench, furnish
from weirkeep.agents.profiles.text import text_of
from weirkeep.app.agents.saving import create_agent, save_agent
from weirkeep.app.agents.starting import prepare_agent
from weirkeep.app.playbooks.reports import report_of
from weirkeep.app.playbooks.starting import run_now
from weirkeep.core.actors import Access
from weirkeep.runtime.access.users import add_user, find_user
from weirkeep.store.statements import dialect_insert
from weirkeep.store.tables.agents import team_members, teams


def profile(*steps, handle="clerk", head="", **keys):
    """An agent's text. It is granted the shop, and fetches its orders unless given steps."""
    lines = "".join(f"    - {line}\n" for line in steps or [FETCH])
    return text_of({"handle": handle, "data_sources": ["shop"], **keys}) + f"playbook:\n  {head}\n  steps:\n{lines}"


@dataclass
class Office(Bench):
    def user(self, name, role="editor"):
        """Their actor as it is now. They are added if need be."""
        with self.project.store.write() as transaction:
            found = find_user(transaction, name) or add_user(transaction, name, Access.of(role), self.project.clock())
        return found.actor

    def team(self, name, *members):
        """With exactly these members. Call `user` again afterwards, for an actor that knows of it."""
        with self.project.store.write() as transaction:
            adding = dialect_insert(transaction, teams).values(name=name, created_at=self.project.clock())
            transaction.execute(adding.on_conflict_do_nothing())
            team_id = transaction.execute(teams.select().filter_by(name=name)).one().id
            transaction.execute(team_members.delete().filter_by(team_id=team_id))
            for member in members:
                transaction.execute(
                    team_members.insert().values(team_id=team_id, user_id=find_user(transaction, member).id)
                )

    def agent(self, owner, text=None):
        return create_agent(self.project, self.user(owner), text or profile()).agent

    def edit(self, owner, text, mention="clerk"):
        return save_agent(self.project, self.user(owner), mention, text, based_on=None).agent

    def call(self, invoker, mention="clerk", inputs=None, **options):
        start = prepare_agent(self.project, self.user(invoker), mention, inputs, **options)
        return report_of(self.project, run_now(self.project, start))


@pytest.fixture
def office(tmp_path, shop_api):
    """A test's module imports `shop_api` too."""
    found = Office(**vars(furnish(tmp_path, shop_api)))
    with found.project:
        yield found
