"""Runs retention: when asked, or once a day after whatever else a person's cron does."""

from contextlib import nullcontext, suppress
from datetime import timedelta
from threading import Event

import sqlalchemy as sa

from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.refs import WHOLE_PROJECT
from weirkeep.core.wording import counted
from weirkeep.store.leases import hold_lease, is_held
from weirkeep.store.statements import upsert
from weirkeep.store.tables.runs import DAEMON_LEASE, RETENTION, chores

# A little under a day, so that a daily cron job that starts a moment early does not wait for another.
_EVERY = timedelta(hours=23, minutes=30)
# Dagster goes first, since this process may be in a folder that shares the database but lacks the settings.
_EVERY_BESIDE_DAGSTER = timedelta(days=3)
_LOOK_SECONDS = 600


def prune(project: Project, actor: Actor, *, dry_run: bool = False) -> dict[str, int]:
    """Gives how many rows went from each table. A dry run removes them in one transaction, and undoes that."""
    require(actor, Access.ADMINISTRATOR, "remove old records")
    return _rehearse(project, actor) if dry_run else _prune(project, actor, project.settings.scan.wait_seconds)


def prune_if_due(project: Project, actor: Actor) -> None:
    """The settings decide what goes, so any actor's work may set it off. That work does not fail if this does."""
    try:
        with project.store.read() as transaction:
            last = transaction.scalar(sa.select(chores.c.begun_at).filter_by(name=RETENTION))
            is_up = is_held(transaction, DAEMON_LEASE, project.clock())
        if last is None:
            with project.store.write() as transaction:
                upsert(transaction, chores, [{"name": RETENTION, "begun_at": project.clock()}])
        elif abs(project.clock() - last) >= (_EVERY_BESIDE_DAGSTER if is_up else _EVERY):
            _prune(project, actor, wait_seconds=0)
    except WeirkeepError as error:
        project.reporter.notice(f"Old records were not removed. {error}")


def keep_pruning(project: Project, actor: Actor, stop: Event) -> None:
    """By the settings as they are each time. While they cannot be read, nothing goes."""
    while not stop.wait(_LOOK_SECONDS):
        with suppress(WeirkeepError):
            prune_if_due(project.with_fresh_settings(), actor)


def _prune(project: Project, actor: Actor, wait_seconds: float) -> dict[str, int]:
    # Imported here, since all but one of a day's scans have no use for the rules.
    from weirkeep.app.retention.decisions import RULES
    from weirkeep.app.retention.sweep import Sweep

    with hold_lease(project.store, project.clock, RETENTION, wait_seconds) as lease:
        sweep = Sweep(project, actor, project.clock(), project.store.read, lease.write)
        with lease.write() as transaction:
            upsert(transaction, chores, [{"name": RETENTION, "begun_at": sweep.now}])
        for rule in RULES:
            rule(sweep)
        if total := sweep.removed.total():
            with lease.write() as transaction:
                message = f"Retention removed {counted(total, 'row')} of {', '.join(sweep.removed)}."
                project.audit(transaction, actor, "state.pruned", WHOLE_PROJECT, message)
    return dict(sweep.removed)


def _rehearse(project: Project, actor: Actor) -> dict[str, int]:
    from weirkeep.app.retention.decisions import RULES
    from weirkeep.app.retention.sweep import Sweep

    with project.store.write() as transaction, transaction.begin_nested() as rehearsal:
        same = nullcontext(transaction)
        sweep = Sweep(project, actor, project.clock(), lambda: same, lambda: same, is_dry=True)
        for rule in RULES:
            rule(sweep)
        rehearsal.rollback()
    return dict(sweep.removed)
