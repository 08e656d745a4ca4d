"""The first stage of a scan: probe the warehouse, and store what was seen as signals and history."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from weirkeep.catalog.connections import Connection
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.records import Json, Signal, new_id
from weirkeep.monitoring.days import HourlyCounts
from weirkeep.monitoring.history import Point, save_loads, save_points
from weirkeep.monitoring.monitor import Monitor, shape_of
from weirkeep.monitoring.probes.readings import take_readings
from weirkeep.monitoring.probes.survey import Progress, Survey, refuse_blank_catalog
from weirkeep.monitoring.reading import READING_SIGNAL, STRUCTURE_SIGNAL, Reading
from weirkeep.monitoring.stored import change_monitors
from weirkeep.runtime.signals import store_signals
from weirkeep.store.database import Transaction
from weirkeep.store.interruptions import raise_interruption
from weirkeep.warehouse.base import Warehouse
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError, UnreachableError
from weirkeep.warehouse.structure import Table


@dataclass(frozen=True)
class Batch:
    id: str
    taken_at: datetime
    # As they are after this scan.
    monitors: Sequence[Monitor]
    signals: Sequence[Signal]
    # The days whose counts differ from what the scan before saw, by monitor id.
    loads: Mapping[int, HourlyCounts]
    # The same for the stats of columns, by monitor id and metric.
    points: Mapping[tuple[int, str], Sequence[Point]] = field(default_factory=dict)


def collect(
    open_warehouse: Callable[[], Warehouse],
    connection: Connection,
    monitors: Sequence[Monitor],
    *,
    watched: Sequence[Monitor],
    actor: str,
    now: datetime,
    full: bool,
    on_progress: Progress,
    on_survey: Callable[[Survey], None] = lambda _: None,
) -> Batch:
    """Probes `monitors`, which are some of the `watched`. A warehouse that cannot be asked is also a signal."""
    batch_id = new_id("batch")
    scanned = [replace(monitor, batch_id=batch_id, due_now=False) for monitor in monitors]
    try:
        with open_warehouse() as warehouse:
            survey = Survey.take(warehouse, connection, now)
            refuse_blank_catalog(survey.catalog, watched)
            on_survey(survey)
            present = [monitor for monitor in scanned if monitor.name in survey.catalog and monitor.reads_rows]
            on_progress(len(scanned) - len(present))
            readings = take_readings(survey, present, full=full, on_progress=on_progress)
            return _with_columns(survey, _batch(survey, batch_id, scanned, readings, actor), actor, full=full)
    except WeirkeepError as error:
        raise_interruption(error)
        outage = {"error": str(error), "unreachable": True}
        return Batch(batch_id, now, scanned, [Signal(STRUCTURE_SIGNAL, m.ref, now, outage, actor) for m in scanned], {})


def _batch(
    survey: Survey,
    batch_id: str,
    scanned: Sequence[Monitor],
    readings: Mapping[int, Reading | WeirkeepError],
    actor: str,
) -> Batch:
    now = survey.now
    signals, remembered, loads = [], [], {}
    for monitor in scanned:
        signals.append(Signal(STRUCTURE_SIGNAL, monitor.ref, now, _structure(survey.catalog.get(monitor.name)), actor))
        memory, reading = monitor.memory, readings.get(monitor.id)
        if isinstance(reading, Reading):
            signals.append(Signal(READING_SIGNAL, monitor.ref, now, vars(reading), actor))
            before = memory.reading.days if memory.reading else {}
            loads[monitor.id] = {day: hours for day, hours in reading.days.items() if hours != before.get(day)}
            memory = memory.after(reading, survey.statistics(monitor).change_token, now)
        elif reading:
            signals.append(Signal(READING_SIGNAL, monitor.ref, now, _failure(reading), actor))
            memory = memory if isinstance(reading, UnreachableError) else memory.after_failure()
        remembered.append(replace(monitor, memory=memory))
    return Batch(batch_id, now, remembered, signals, loads)


def _with_columns(survey: Survey, batch: Batch, actor: str, *, full: bool) -> Batch:
    if not any(monitor.checks_columns for monitor in batch.monitors):
        return batch
    from weirkeep.monitoring.columns.collection import collect_columns

    readable = [monitor for monitor in batch.monitors if monitor.checks_columns and monitor.id in batch.loads]
    found = collect_columns(survey, readable, full=full)
    signals = [
        Signal(kind, monitor.ref, survey.now, payload, actor)
        for monitor in readable
        for kind, payload in found[monitor.id].payloads.items()
    ]
    remembered = {m.id: replace(m, memory=replace(m.memory, columns=found[m.id].memory)) for m in readable}
    return replace(
        batch,
        monitors=[remembered.get(monitor.id, monitor) for monitor in batch.monitors],
        signals=[*batch.signals, *signals],
        points={(key, metric): points for key, own in found.items() for metric, points in own.points.items()},
    )


def store_batch(transaction: Transaction, connection: Connection, batch: Batch) -> None:
    """What a monitor has read moves with the signals. It counts as scanned only once those have been judged."""
    store_signals(transaction, connection.ref, batch.id, batch.signals)
    save_loads(transaction, batch.loads, moving={m.id for m in batch.monitors if m.memory.timestamps_move})
    save_points(transaction, batch.points)
    progress = {"batch_id": batch.id, "due_now": False}
    change_monitors(transaction, {m.id: {**progress, "memory": m.memory.to_json()} for m in batch.monitors})


def _structure(table: Table | None) -> Json:
    if table is None:
        return {"exists": False}
    return {"error": table.problem, "refused": True} if table.problem else {"exists": True, "columns": shape_of(table)}


def _failure(error: WeirkeepError) -> Json:
    refused = isinstance(error, QueryError) and not isinstance(error, QueryTimeoutError)
    return {"error": str(error), "unreachable": isinstance(error, UnreachableError), "refused": refused}
