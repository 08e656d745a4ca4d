"""A connector `shop` on a loopback API, with someone on call for it."""

from dataclasses import dataclass

import pytest

from tests.support.api_server import ALLOW_LOOPBACK, ApiServer
from tests.support.connectors import Source
from tests.support.loopback import loopback_only  # noqa: F401
from tests.support.receiver import Receiver
from weirkeep.app import inbox, incidents
from weirkeep.app.connectors.health import connector_health, probe_connectors
from weirkeep.app.connectors.probing import send_probes
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE


@dataclass
class Watched(Source):
    pager: Receiver

    def configure(self, settings=""):
        self.write("weirkeep.yaml", f"{ALLOW_LOOPBACK}alerts: [{{webhook: '{self.pager.url}'}}]\n{settings}")
        self.project = self.project.with_fresh_settings()

    def define(self, connection=None, kind="rest_api", name="shop", **endpoint):
        super().define({"retries": 0, **(connection or {})}, kind, name, **endpoint)

    def probe(self, times=1):
        """Each an hour after the last, and then the agents respond. Gives the health of the first connector."""
        for _ in range(times - 1):
            self.project.clock.advance(hours=1)
            send_probes(self.project, COMMAND_LINE)
        self.project.clock.advance(hours=1)
        found = probe_connectors(self.project, COMMAND_LINE)
        return found[0] if found else None

    @property
    def health(self):
        return connector_health(self.project, COMMAND_LINE, "shop")[0]

    @property
    def findings(self):
        return sorted(kind.removeprefix("connector.") for each in self.health.endpoints for kind in each.findings)

    @property
    def alerts(self):
        return [event.removeprefix("incident.") for event in self.pager.events]

    def incidents(self, **which):
        return incidents.list_incidents(self.project, COMMAND_LINE, **which)

    def inbox(self, **which):
        return inbox.list_proposals(self.project, COMMAND_LINE, **which)

    def approve(self, actor=COMMAND_LINE, **options):
        [waiting] = self.inbox()
        return inbox.approve(self.project, actor, waiting.id, **options)

    def overrides(self, **which):
        return inbox.list_overrides(self.project, COMMAND_LINE, **which)


@pytest.fixture(scope="session")
def servers():
    with ApiServer() as first, ApiServer() as second, Receiver() as pager:
        yield first, second, pager


@pytest.fixture
def api(servers):
    servers[0].reset()
    return servers[0]


@pytest.fixture
def elsewhere(servers):
    """On another port, which for credentials is another host."""
    servers[1].reset()
    return servers[1]


@pytest.fixture
def shop(tmp_path, api, servers, clock):
    servers[2].accepted.clear()
    with Project(tmp_path, {"SHOP_KEY": "key-of-the-shop"}, clock) as project:
        watched = Watched(project, api, servers[2])
        watched.configure()
        watched.define()
        api.on("/items", [{"id": 1, "name": "Basil"}])
        yield watched
