"""A project with a clock that the test moves, and short ways to call its use cases."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from weirkeep.app import connections, enrolment, learning, scanning, table_settings
from weirkeep.app.project import Project
from weirkeep.catalog.patterns import Scope
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.monitoring.backfill import DayRange
from weirkeep.warehouse.address import Address

# A Wednesday.
START = datetime(2026, 6, 10, 9, 30, tzinfo=UTC)


@dataclass
class MovingClock:
    now: datetime = START

    def __call__(self):
        return self.now

    def advance(self, **delta):
        self.now += timedelta(**delta)

    def ago(self, **delta):
        """As a SQL literal in UTC, without a zone."""
        return f"'{self.now - timedelta(**delta):%Y-%m-%d %H:%M:%S}'"


@dataclass
class Watcher:
    """Its connection is named `wh`."""

    project: Project

    def connect(self, url, scope=None, **options):
        return connections.connect(self.project, COMMAND_LINE, "wh", Address.parse(url), scope or Scope(), **options)

    def enroll(self, *patterns, **fields):
        return enrolment.enroll(self.project, COMMAND_LINE, "wh", patterns or None, fields)

    def watch(self, url, **fields):
        self.connect(url)
        return self.enroll("*.*", **fields)

    def set(self, table, **fields):
        return table_settings.configure(self.project, COMMAND_LINE, "wh", [table], fields)

    def backfill(self, days=90):
        return {done.table.table: done for done in learning.backfill(self.project, COMMAND_LINE, "wh", DayRange(days))}

    def scan(self, **options):
        """Findings by (table, check), or by (table, check, column)."""
        return by_check(scanning.scan(self.project, COMMAND_LINE, "wh", **options))


def by_check(findings):
    return {(f.subject.path[2], f.check, *f.subject.path[3:]): f for f in findings}


def failures(findings):
    return {key: finding.severity for key, finding in findings.items() if finding.status == "fail"}


def errors(findings):
    return {key: finding.message for key, finding in findings.items() if finding.status == "error"}
