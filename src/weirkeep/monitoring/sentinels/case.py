"""All that the sentinels know about one table, and the verdicts that they can give on it."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from weirkeep.core.records import Finding, Json, Severity, Signal, Status
from weirkeep.core.refs import Ref
from weirkeep.core.wall_time import wall_seconds
from weirkeep.core.zones import zone_named
from weirkeep.monitoring.learning import Learned
from weirkeep.monitoring.marks import StoredMark
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.reading import READING_SIGNAL, STRUCTURE_SIGNAL, Reading


@dataclass(frozen=True)
class Case:
    monitor: Monitor
    # By type.
    signals: Mapping[str, Signal]
    marks: Sequence[StoredMark] = ()

    @property
    def structure(self) -> Signal:
        return self.signals[STRUCTURE_SIGNAL]

    @cached_property
    def reading(self) -> Reading:
        """Only where `why_unread` finds no obstacle."""
        return Reading(**self.signals[READING_SIGNAL].payload)

    @cached_property
    def wall_now(self) -> float:
        return wall_seconds(self.structure.occurred_at, zone_named(self.reading.zone))

    @cached_property
    def learned(self) -> Learned | None:
        return Learned.from_json(self.monitor.learned) if self.monitor.learned and self.reading.column else None

    def command(self, verb: str, options: str = "") -> str:
        """A command on this table, ready to paste."""
        words = ["weirkeep", verb, self.monitor.connection, shlex.quote(str(self.monitor.name)), options]
        return f"`{' '.join(filter(None, words))}`"

    def why_unread(self) -> Json | None:
        """The payload that explains why there is no reading."""
        structure = self.structure.payload
        if "error" in structure:
            return structure
        if not structure["exists"]:
            return {"error": "The table does not exist."}
        reading = self.signals.get(READING_SIGNAL)
        if reading is None:
            return {"error": "The table has not been read since this check was switched on."}
        return reading.payload if "error" in reading.payload else None


@dataclass(frozen=True)
class Verdicts:
    """Gives one check's findings. `evidence` says what is wrong in words that stay the same while it does."""

    case: Case
    check: str
    signal_type: str
    column: str | None = None

    def passed(self, message: str, **details: Any) -> Finding:
        return self._finding("table.healthy", Status.PASS, message, details)

    def learning(self, message: str, **details: Any) -> Finding:
        return self._finding("table.learning", Status.LEARNING, message, details)

    def failed(self, kind: str, severity: Severity, message: str, evidence: Sequence[str], **details: Any) -> Finding:
        return self._finding(f"table.{kind}", Status.FAIL, message, details, severity, evidence)

    def unchecked(self, message: str, **details: Any) -> Finding:
        return self._finding("table.unchecked", Status.ERROR, message, details, evidence=[message])

    def unread(self, payload: Json) -> Finding:
        # Unlike a lock or a timeout, the refusal of a query that used to work does not pass by itself.
        broken = payload.get("refused") and self.case.monitor.memory.reading is not None
        kind = (
            "connection.unreachable" if payload.get("unreachable") else "table.broken" if broken else "table.unchecked"
        )
        return self._finding(kind, Status.ERROR, payload["error"], {}, evidence=[payload["error"]])

    def _finding(
        self,
        kind: str,
        status: Status,
        message: str,
        details: Json,
        severity: Severity | None = None,
        evidence: Sequence[str] = (),
    ) -> Finding:
        signal = self.case.signals.get(self.signal_type, self.case.structure)
        monitor, seen = self.case.monitor, signal.occurred_at
        subject = monitor.ref if self.column is None else Ref.column(monitor.connection, monitor.name, self.column)
        return Finding(
            subject, self.check, kind, status, message, seen, severity, details, tuple(evidence), (signal.id,)
        )
