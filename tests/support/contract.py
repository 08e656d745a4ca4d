"""What the tests of the adapters' contract share."""

from datetime import timedelta
from importlib import import_module

from tests.support.servers import missing
from tests.support.sites import naive
from tests.support.watching import START
from weirkeep.app import scanning
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.settings import ScanSettings
from weirkeep.monitoring.history import LOADS, load_points
from weirkeep.monitoring.stored import load_monitors
from weirkeep.warehouse.address import Address
from weirkeep.warehouse.engines import open_warehouse

EVENTS = {"id": "integer", "loaded_at": "naive"}


def needs(*features):
    """Runs the test only on the sites that have all of these."""

    def mark(test):
        test.needs = set(features)
        return test

    return mark


def driver(module):
    """The module of an extra."""
    try:
        return import_module(module)
    except ImportError:
        return missing(f"The extra that provides {module} is not installed")


def opened(url, **limits):
    return open_warehouse(Address.parse(url), ScanSettings(**limits))


def events(rows, minutes_old=30):
    """Rows for `EVENTS`, an hour apart."""
    return [(key, naive(START - timedelta(minutes=minutes_old + 60 * key), START.tzinfo)) for key in range(rows)]


def seen(watcher, *, with_schema=False):
    """Scans. By table: its rows and its age in minutes, or the message of the error that kept them unknown."""
    findings = scanning.scan(watcher.project, COMMAND_LINE, "wh")
    ages = {f.subject: f.details.get("age_minutes") for f in findings if f.check == "freshness"}
    return {
        (f.subject.table_name if with_schema else f.subject.table_name.table): (
            (f.details["row_count"], ages.get(f.subject)) if "row_count" in f.details else f.message
        )
        for f in findings
        if f.check == "volume"
    }


def stored_hours(watcher):
    """By table, the stored rows of each (day, hour) that has any."""
    project = watcher.project
    connection, today = project.connection("wh"), project.clock().date()
    with project.store.read() as transaction:
        names = {monitor.id: monitor.name.table for monitor in load_monitors(transaction, connection)}
        stored = load_points(transaction, list(names), today - timedelta(days=400), today + timedelta(days=2), LOADS)
    return {
        names[monitor]: {(day, hour): rows for day, _, hours in points for hour, rows in enumerate(hours) if rows}
        for (monitor, _), points in stored.items()
    }
