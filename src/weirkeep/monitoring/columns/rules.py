"""Fixed rules and SQL checks, one record for each thing that is counted."""

from collections.abc import Iterator
from dataclasses import dataclass

from weirkeep.core.declarations import Declaration
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.names import spelling_of
from weirkeep.core.records import Severity
from weirkeep.core.refs import Ref
from weirkeep.monitoring.columns.names import ACCEPTED_VALUES, NOT_NULL, RANGE, UNIQUE
from weirkeep.monitoring.monitor import Monitor


@dataclass(frozen=True)
class Rule:
    check: str
    severity: Severity
    columns: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    low: str | None = None
    high: str | None = None
    sql: str | None = None

    @property
    def id(self) -> str:
        """Changes with what the rule asks, so that an old answer is never taken for the new question's."""
        return fingerprint((self.check, self.columns, self.values, self.low, self.high, self.sql))

    def subject(self, monitor: Monitor) -> Ref:
        if len(self.columns) != 1:
            return monitor.ref
        return Ref.column(monitor.connection, monitor.name, self.columns[0])


def fingerprint(value: object) -> str:
    return hash_of_text(repr(value), 16)


def rules_of(monitor: Monitor) -> list[Rule]:
    known = [column[0] for column in monitor.baseline]
    rules = (rule for entry in monitor.declared for rule in _rules(entry, known))
    # Of two entries that ask the same, the more severe holds.
    return list({rule.id: rule for rule in sorted(rules, key=lambda rule: rule.severity.rank)}.values())


def _rules(entry: Declaration, known: list[str]) -> Iterator[Rule]:
    def spelt(*names: str) -> tuple[str, ...]:
        return tuple(spelling_of(name, known) or name for name in names)

    severity = entry.severity or Severity.HIGH
    for name in entry.not_null:
        yield Rule(NOT_NULL, severity, spelt(name))
    for names in entry.unique:
        yield Rule(UNIQUE, severity, spelt(*names))
    for name, values in entry.accepted_values.items():
        yield Rule(ACCEPTED_VALUES, severity, spelt(name), values)
    for name, limits in entry.range.items():
        yield Rule(RANGE, severity, spelt(name), low=limits.min, high=limits.max)
    if entry.name:
        yield Rule(entry.name, severity, sql=entry.sql)
