import json
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from tests.support.receiver import Receiver
from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.project import Project, Reporter
from weirkeep.core.actors import COMMAND_LINE, DAGSTER
from weirkeep.core.records import Severity
from weirkeep.core.refs import TableName
from weirkeep.runtime.alerts.outbox import Alert, enqueue
from weirkeep.runtime.audit import read_log


class Notices(Reporter):
    def __init__(self):
        self.said = []

    def notice(self, message):
        self.said.append(message)


@dataclass
class Desk:
    """Announces incidents as a scan would."""

    project: Project

    def announce(self, event, number=1, severity="high", **fields):
        alert = {
            "connection": "wh",
            "tables": [TableName("raw", "orders")],
            "owners": [],
            "title": "raw.orders is stale",
            "body": "It is 3 days old.",
            "incident": {"id": f"inc_{number}"},
            "thread": f"inc_{number}/0",
        }
        alerts = [Alert(f"incident.{event}", severity=Severity(severity), **alert | fields)]
        with self.project.store.write() as transaction:
            enqueue(transaction, self.project.settings.alerts, alerts, self.project.clock())

    def deliver(self, **options):
        """As a person's command does."""
        return deliver_alerts(self.project, COMMAND_LINE, **options)

    def poll(self):
        """As Dagster does."""
        return deliver_alerts(self.project, DAGSTER)

    @property
    def notices(self):
        return self.project.reporter.said

    @property
    def timeline(self):
        with self.project.store.read() as transaction:
            return [(entry.subject.path[0], entry.message) for entry in read_log(transaction, action="alert.")]


@pytest.fixture
def desk_with(tmp_path, clock):
    """Opens the test's project with these destinations, as often as the settings change."""
    with ExitStack() as stack:

        def open_desk(*destinations, environ=None, **settings):
            (tmp_path / "weirkeep.yaml").write_text(json.dumps({"alerts": destinations, **settings}))
            return Desk(stack.enter_context(Project(tmp_path, environ or {}, clock, Notices())))

        yield open_desk


@pytest.fixture
def other():
    with Receiver() as started:
        yield started


@pytest.fixture
def desk(desk_with, receiver):
    return desk_with({"webhook": receiver.url, "name": "ops"})
