"""Talking to the agents of `tests.support.agents`."""

from dataclasses import dataclass, field
from datetime import UTC

import pytest

from tests.support.agents import Office
from tests.support.playbooks import furnish
from weirkeep.app.chat import conversations, replies, talking
from weirkeep.app.journal.reading import Search, open_journal
from weirkeep.app.playbooks.steering import carry_on
from weirkeep.core.paging import Window

GATE = "{name: review, step_type: approval, prompt: 'Keep {orders.count}?', preview_from: orders}"
BY_BUYER = (
    "{name: fetch, action: call_connector, connector: shop, endpoint: orders, buyer: '{buyer}', min_total: '{floor}'}"
)
TAKES = "inputs: {buyer: {description: Who ordered}, floor: {type: number, default: 0}}"


@dataclass
class Desk(Office):
    turns: dict = field(default_factory=dict)

    def say(self, name, message, zone=UTC):
        """In their current conversation."""
        actor = self.user(name)
        current = conversations.current_conversation(self.project, actor)
        self.turns[name] = stored = talking.say(self.project, actor, message, current, zone)
        if execution := replies.execution_of(self.project, actor, stored):
            carry_on(self.project, execution)
        return self.latest(name)

    def latest(self, name):
        return replies.turn_of(self.project, self.user(name), self.turns[name])

    def journal(self, name, mention="clerk", **search):
        return open_journal(self.project, self.user(name), mention).entries(Search(**search), Window(100)).items

    @property
    def last_query(self):
        return dict(self.api.requests[-1].query)

    def with_model(self, server):
        self.configure(f"model: {server.settings().model_dump_json(exclude_unset=True)}\n")


@pytest.fixture
def desk(tmp_path, shop_api):
    found = Desk(**vars(furnish(tmp_path, shop_api)))
    with found.project:
        yield found
