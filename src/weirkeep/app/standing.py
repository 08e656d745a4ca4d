"""How every watched table stands, in one word each. It reads as little as it can, since most pages need it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from weirkeep.app.declarations import declaration_errors, declared_monitors, declared_names
from weirkeep.app.project import Project
from weirkeep.app.status import NOT_CHECKED_YET, as_of, stopped_message
from weirkeep.catalog.connections import Connection
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.records import Finding, Severity, Status
from weirkeep.core.refs import Ref, TableName
from weirkeep.monitoring.monitor import CHECKS, COLUMNS, has_stopped
from weirkeep.monitoring.response.problems import BROKEN_MEASURE
from weirkeep.monitoring.stored import watermarks
from weirkeep.runtime.findings import Verdict, current_findings, current_of_type, current_verdicts
from weirkeep.store.database import Transaction

_ORDER = {status: position for position, status in enumerate(Status)}


class Standing(NamedTuple):
    connection: str
    name: TableName
    role: str
    scanned_at: datetime | None
    # The worst first.
    verdicts: Sequence[Verdict]

    @property
    def ref(self) -> Ref:
        return Ref.table(self.connection, self.name)

    @property
    def status(self) -> Status:
        return self.verdicts[0].status

    @property
    def severity(self) -> Severity | None:
        return self.verdicts[0].severity


@dataclass(frozen=True)
class Unchecked:
    """The tables on which something could not be checked for one reason."""

    reason: str
    tables: list[Standing]


def table_standings(
    project: Project, actor: Actor, name: str | None = None, only: Collection[TableName] | None = None
) -> list[Standing]:
    """The worst first. It agrees with `latest_findings`: what never ran, or stopped running, is an error."""
    require(actor, Access.VIEWER, "see findings")
    connections = project.connections(name)
    with project.store.read() as transaction:
        found = [each for connection in connections for each in _standings(project, transaction, connection, only)]
    return sorted(found, key=lambda each: (_urgency(each.verdicts[0]), each.connection, each.name))


def other_problems(project: Project, actor: Actor) -> list[Finding]:
    """What `latest_findings` has beside the tables' own checks: broken measures, and checks that name nothing."""
    require(actor, Access.VIEWER, "see findings")
    connections = project.connections()
    with project.store.read() as transaction:
        broken = [each.finding for c in connections for each in current_of_type(transaction, c.ref, BROKEN_MEASURE)]
    return [*broken, *declaration_errors(project)]


def count_checks(standings: Sequence[Standing], others: Sequence[Finding]) -> Counter[tuple[str, Status]]:
    """By connection and status."""
    counts = Counter((standing.connection, verdict.status) for standing in standings for verdict in standing.verdicts)
    return counts + Counter((finding.subject.path[0], finding.status) for finding in others)


def unchecked(standings: Sequence[Standing]) -> list[Unchecked]:
    by_reason = defaultdict(list)
    for standing in standings:
        for reason in {verdict.message for verdict in standing.verdicts if verdict.status is Status.ERROR}:
            by_reason[reason].append(standing)
    return sorted((Unchecked(*pair) for pair in by_reason.items()), key=lambda each: (-len(each.tables), each.reason))


def _standings(
    project: Project, transaction: Transaction, connection: Connection, only: Collection[TableName] | None
) -> Iterator[Standing]:
    now, minutes = project.clock(), project.scan_minutes(connection)
    refs = None if only is None else [Ref.table(connection.name, table) for table in only]
    stored = current_verdicts(transaction, connection.ref, refs)
    declared = _declared(project, transaction, connection, only)

    # Most tables stand just like many others.
    @cache
    def worst_first(
        checks: Sequence[str], scanned_at: datetime | None, own_minutes: int | None, *verdicts: Verdict
    ) -> Sequence[Verdict]:
        interval = timedelta(minutes=own_minutes or minutes)
        stopped_for = now - scanned_at if scanned_at and has_stopped(scanned_at, interval, now) else None
        return tuple(sorted(_as_of(checks, verdicts, stopped_for), key=_urgency))

    for name, checks, own_minutes, scanned_at, _, role in watermarks(transaction, connection, only):
        verdicts = declared.get(name) or worst_first(checks, scanned_at, own_minutes, *stored.get(name, ()))
        yield Standing(connection.name, name, role, scanned_at, verdicts)


def _as_of(checks: Sequence[str], stored: Sequence[Verdict], stopped_for: timedelta | None) -> list[Verdict]:
    named = [verdict.check if verdict.check in CHECKS else COLUMNS for verdict in stored]
    kept = [verdict for verdict, check in zip(stored, named, strict=True) if check in checks]
    if stopped_for:
        message, well = stopped_message(stopped_for), (Status.PASS, Status.LEARNING)
        kept = [each._replace(status=Status.ERROR, message=message) if each.status in well else each for each in kept]
    return kept + [Verdict(check, Status.ERROR, NOT_CHECKED_YET) for check in checks if check not in named]


def _declared(
    project: Project, transaction: Transaction, connection: Connection, only: Collection[TableName] | None
) -> dict[TableName, list[Verdict]]:
    """Only their whole findings tell whether the rules that were checked are those that `weirkeep.yaml` has now."""
    names = {name for name in declared_names(project, transaction, connection) if only is None or name in only}
    if not names:
        return {}
    monitors = declared_monitors(project, transaction, connection, only=names)
    tables = [monitor.ref for monitor in monitors]
    found = [stored.finding for stored in current_findings(transaction, connection.ref, tables)]
    verdicts = defaultdict(list)
    for each in as_of(project.clock(), monitors, found, project.scan_minutes(connection)):
        verdict = Verdict(each.check, each.status, each.message, each.severity, each.subject.column_name)
        verdicts[each.subject.table_name].append(verdict)
    return {name: sorted(own, key=_urgency) for name, own in verdicts.items()}


def _urgency(verdict: Verdict) -> tuple[int, int]:
    return _ORDER[verdict.status], -verdict.severity.rank if verdict.severity else 0
