"""Evidence and what it means. These records know nothing of tables: anything with a `Ref` can be their subject."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from weirkeep.core.refs import Ref

Json = Mapping[str, Any]


class Severity(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


class Status(StrEnum):
    """Declared in the order in which results are shown."""

    FAIL = "fail"
    ERROR = "error"
    LEARNING = "learning"
    PASS = "pass"


def new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(10).hex()}"


@dataclass(frozen=True)
class Signal:
    """An observed fact, with no judgement attached."""

    type: str
    source: Ref
    occurred_at: datetime
    payload: Json
    actor: str
    severity: Severity | None = None
    trust: float = 1.0
    id: str = field(default_factory=lambda: new_id("sig"))


@dataclass(frozen=True)
class Finding:
    """One check's verdict on one subject, and the signals that it rests on."""

    subject: Ref
    check: str
    type: str
    status: Status
    message: str
    observed_at: datetime
    severity: Severity | None = None
    details: Json = field(default_factory=dict)
    evidence: tuple[str, ...] = ()
    source_ids: tuple[str, ...] = ()
    confidence: float = 1.0

    @property
    def urgency(self) -> tuple[int, int]:
        """Sorts the worst first."""
        return list(Status).index(self.status), -(self.severity.rank if self.severity else 0)
