"""Splits a large scan's probing between workers. It stays one scan, under one lease, and is judged once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import ceil

from pydantic import BaseModel

from weirkeep.app.declarations import declared_monitors
from weirkeep.app.project import Project
from weirkeep.app.scanning import probe_and_store
from weirkeep.catalog.connections import Connection
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.records import new_id
from weirkeep.monitoring.collection import Batch
from weirkeep.monitoring.evaluation import latest_signals
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.stored import load_monitors
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease, LeaseTakenError, hold_lease


class Part(BaseModel, frozen=True):
    """What travels to a worker. It holds no name of a table."""

    connection: str
    lease: str
    fence: int
    number: int
    of: int
    full: bool
    # Each monitor's batch before this scan. One that has another by now is done, so a part may be tried twice.
    before: dict[int, str | None]


def collect_in_parts(
    project: Project, actor: Actor, name: str, offer: Callable[[Part], None], slots: int, *, only_due: bool, full: bool
) -> Batch:
    """`offer` hands a part to the workers. Whatever none of them finishes is done here, so they may lose it."""
    require(actor, Access.EDITOR, "scan")
    connection = project.connection(name)
    with project.lease(connection) as lease:
        now, minutes = project.clock(), project.scan_minutes(connection)
        with project.store.read() as transaction:
            watched = declared_monitors(project, transaction, connection)
        wanted = [monitor for monitor in watched if not only_due or monitor.is_due(now, minutes)]
        first, *others = _split(project, connection, lease, wanted, slots, full=full)
        for part in others:
            offer(part)
        probe_part(project, actor, first, project.settings.scan.wait_seconds)
        for part in others:
            with suppress(LeaseTakenError):
                probe_part(project, actor, part, wait_seconds=0)
        for part in others:
            probe_part(project, actor, part, project.settings.scan.wait_seconds)
        with project.store.read() as transaction:
            ids = {monitor.id for monitor in wanted}
            scanned = [each for each in load_monitors(transaction, connection, with_state=False) if each.id in ids]
            return Batch(new_id("batch"), now, scanned, latest_signals(transaction, scanned), {})


def probe_part(project: Project, actor: Actor, part: Part, wait_seconds: float) -> None:
    """Raises LeaseTakenError while another is at it, and LeaseLostError if its scan is over."""
    connection, scan = project.connection(part.connection), Lease(project.store, project.clock, part.lease, part.fence)

    def is_left(monitor: Monitor) -> bool:
        return monitor.id in part.before and monitor.batch_id == part.before[monitor.id]

    with hold_lease(project.store, project.clock, f"{part.lease}, part {part.number}", wait_seconds) as own:
        with project.store.read() as transaction:
            scan.check(transaction)
            left = sum(map(is_left, load_monitors(transaction, connection, with_state=False)))
        if not left:
            return
        if part.of > 1:
            project.reporter.notice(f"Probing part {part.number} of {part.of} of {connection.name}: {left:,} tables.")
        share, is_first = max(1, project.settings.scan.connections // part.of), part.number == 1
        both = _PartLease(project.store, project.clock, part.lease, part.fence, own)
        probe_and_store(project, actor, both, connection, is_left, full=part.full, connections=share, follows=is_first)


@dataclass(frozen=True)
class _PartLease(Lease):
    """The scan's, and the part's too: a worker that stalled must not write a part that was done again meanwhile."""

    part: Lease

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with super().write() as transaction:
            self.part.check(transaction)
            yield transaction


def _split(
    project: Project, connection: Connection, lease: Lease, wanted: Sequence[Monitor], slots: int, *, full: bool
) -> list[Part]:
    """Each part reads the whole catalog, so there are no more than can work at once."""
    by_size = ceil(len(wanted) / project.settings.workers.tables_per_part)
    count = max(1, min(by_size, slots, project.settings.scan.connections))
    common = {"connection": connection.name, "lease": lease.name, "fence": lease.fence, "of": count, "full": full}
    # Dealt out in turn, since large tables tend to have neighbouring names.
    hands = [{monitor.id: monitor.batch_id for monitor in wanted[at::count]} for at in range(count)]
    return [Part.model_validate({**common, "number": at, "before": hand}) for at, hand in enumerate(hands, 1)]
