"""The second stage of a scan: turn each monitor's latest signals into findings. It never touches the warehouse."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from weirkeep.catalog.connections import Connection
from weirkeep.core.records import Finding, Signal
from weirkeep.core.refs import Ref, RefKind
from weirkeep.monitoring.learning import relearn
from weirkeep.monitoring.marks import StoredMark, load_marks
from weirkeep.monitoring.monitor import COLUMNS, FRESHNESS, SCHEMA, VOLUME, Monitor
from weirkeep.monitoring.sentinels.case import Case
from weirkeep.monitoring.sentinels.freshness import judge_freshness
from weirkeep.monitoring.sentinels.schema import judge_schema
from weirkeep.monitoring.sentinels.volume import judge_volume
from weirkeep.monitoring.stored import change_monitors, note_scanned
from weirkeep.runtime.findings import record_findings
from weirkeep.runtime.signals import load_batch
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease

_SENTINELS: Mapping[str, Callable[[Case], Finding]] = {
    SCHEMA: judge_schema,
    FRESHNESS: judge_freshness,
    VOLUME: judge_volume,
}


def evaluate(
    monitors: Sequence[Monitor], signals: Iterable[Signal], marks: Mapping[int, Sequence[StoredMark]]
) -> list[Finding]:
    """Pure, and as of the time of the signals. The worst findings come first."""
    findings = []
    for case in _cases(monitors, signals, marks):
        findings += [_SENTINELS[check](case) for check in case.monitor.checks if check != COLUMNS]
        if case.monitor.checks_columns:
            from weirkeep.monitoring.columns.findings import judge_columns

            findings += judge_columns(case)
    return sorted(findings, key=lambda finding: finding.urgency)


def latest_signals(transaction: Transaction, monitors: Sequence[Monitor]) -> list[Signal]:
    batch_of = {monitor.ref: monitor.batch_id for monitor in monitors}
    return [
        signal
        for batch_id in set(filter(None, batch_of.values()))
        for signal in load_batch(transaction, batch_id)
        if batch_of.get(signal.source) == batch_id
    ]


def evaluate_and_record(
    lease: Lease,
    connection: Connection,
    monitors: Sequence[Monitor],
    signals: Sequence[Signal],
    on_measures: Sequence[Finding],
    *,
    actor: str,
    now: datetime,
) -> list[Finding]:
    """`on_measures` are all of the connection's findings on measures, which are recorded with the monitors' own."""
    with lease.store.read() as transaction:
        marks = load_marks(transaction, connection)
        relearned = {monitor.id: monitor for monitor in relearn(transaction, monitors, marks)}
        monitors = [relearned.get(monitor.id, monitor) for monitor in monitors]
        renewed = _relearn_columns(transaction, monitors, signals, marks)
    findings = [*evaluate([renewed.get(monitor.id, monitor) for monitor in monitors], signals, marks), *on_measures]
    tables, seen_at = {monitor.name for monitor in monitors}, {signal.source: signal.occurred_at for signal in signals}
    newly_scanned = {m.id: at for m in monitors if (at := seen_at.get(m.ref)) and at != m.scanned_at}

    def covers(subject: Ref) -> bool:
        return subject.kind is RefKind.MEASURE or subject.table_name in tables

    with lease.write() as transaction:
        change_monitors(transaction, {monitor.id: {"learned": monitor.learned} for monitor in relearned.values()})
        change_monitors(transaction, {m.id: {"column_norms": m.column_norms} for m in renewed.values()})
        note_scanned(transaction, newly_scanned)
        record_findings(transaction, connection.ref, findings, covers=covers, actor=actor, now=now)
    return findings


def _cases(
    monitors: Sequence[Monitor], signals: Iterable[Signal], marks: Mapping[int, Sequence[StoredMark]]
) -> Iterator[Case]:
    by_source: dict[Ref, dict[str, Signal]] = defaultdict(dict)
    for signal in signals:
        by_source[signal.source][signal.type] = signal
    return (Case(m, own, marks.get(m.id, ())) for m in monitors if (own := by_source.get(m.ref)))


def _relearn_columns(
    transaction: Transaction,
    monitors: Sequence[Monitor],
    signals: Sequence[Signal],
    marks: Mapping[int, Sequence[StoredMark]],
) -> dict[int, Monitor]:
    if not (monitors := [monitor for monitor in monitors if monitor.checks_columns]):
        return {}
    from weirkeep.monitoring.columns.learning import relearn_columns

    return {monitor.id: monitor for monitor in relearn_columns(transaction, _cases(monitors, signals, marks))}
