"""Whether Dagster runs, be it that of `weirkeep up` or a team's own, and whether scans are made."""

from collections.abc import Iterator
from datetime import timedelta

from weirkeep.app.asset_keys import key_mapping
from weirkeep.app.doctor.results import Note
from weirkeep.app.doctor.webserver import health, mapped_assets
from weirkeep.app.project import Project
from weirkeep.app.webserver import THEIRS_FIX, Webserver
from weirkeep.core.wording import counted, listed
from weirkeep.monitoring.monitor import has_stopped
from weirkeep.monitoring.stored import watermarks
from weirkeep.store.leases import is_held, is_held_here
from weirkeep.store.tables import addresses
from weirkeep.store.tables.runs import DAEMON_LEASE


def daemon(project: Project, seconds: float) -> Iterator[Note]:
    if url := project.settings.dagster.url:
        theirs = Webserver(url, seconds, THEIRS_FIX)
        yield from health(theirs, "Start `dagster-daemon`, or see its log.")
        yield from mapped_assets(theirs, key_mapping(project))
        return
    with project.store.read() as transaction:
        is_up, is_here = is_held(transaction, DAEMON_LEASE, project.clock()), is_held_here(transaction, DAEMON_LEASE)
        url = transaction.scalar(addresses.select().with_only_columns(addresses.c.url).filter_by(service="dagster"))
    if not is_up:
        cause = "`weirkeep up` is not running, so scans, schedules and monitors run only when asked."
        yield Note(
            "warning", cause, "Start it, unless cron runs your scans. For a Dagster of your own, set dagster.url."
        )
    elif not url:
        yield Note("warning", "`weirkeep up` is starting Dagster.", "Try again in a minute.")
    elif not is_here:
        # Its UI is on that machine's loopback, and the same address here would be someone else's.
        yield Note("ok", "`weirkeep up` is running on another machine. Run the doctor there to ask Dagster itself.")
    else:
        fix = f"See {project.state_folder / 'dagster' / 'dagster.log'}, and restart `weirkeep up`."
        yield from health(Webserver(url, seconds, fix), fix)


def scans(project: Project) -> Iterator[Note]:
    now, watched, overdue, waiting = project.clock(), 0, list[str](), 0
    for connection in project.connections():
        with project.store.read() as transaction:
            marks = watermarks(transaction, connection)
        watched += len(marks)
        for mark in marks:
            interval = timedelta(minutes=mark.scan_minutes or project.scan_minutes(connection))
            if has_stopped(mark.scanned_at or mark.enrolled_at, interval, now):
                overdue.append(f"{connection.name}: {mark.name}")
            waiting += mark.scanned_at is None
    fix = "Run `weirkeep up`, or `weirkeep scan` as often as scan.every_minutes says."
    if overdue:
        yield Note("failed", f"Scans have stopped for {counted(len(overdue), 'table')}: {listed(overdue, 3)}.", fix)
    elif waiting:
        yield Note("warning", f"The first scan is still to come for {counted(waiting, 'table')}.", fix)
    elif watched:
        yield Note("ok", f"The scans of {counted(watched, 'table')} are on time.")
    else:
        yield Note("skipped", "No table is enrolled.")
