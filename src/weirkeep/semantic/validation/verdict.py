"""What the validator has to say of a statement."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict

from weirkeep.core.refs import TableName

Kind = Literal[
    "not_read_only",
    "syntax",
    "unknown_table",
    "unknown_column",
    "ambiguous_column",
    "ungrouped_column",
    "rule",
    "fan_out",
    "bad_join",
    # Not the statement's fault: something that it has to be held against is broken or out of reach.
    "unchecked",
]


class Violation(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Kind
    message: str
    fix: str = ""
    rule: str | None = None


@dataclass
class Verdict:
    """Each part is in the order found, without repeats."""

    violations: dict[Violation, None] = field(default_factory=dict)
    # What had to be assumed.
    notes: dict[str, None] = field(default_factory=dict)
    tables: dict[TableName, None] = field(default_factory=dict)
    rules_checked: dict[str, None] = field(default_factory=dict)
    rules_waived: dict[str, None] = field(default_factory=dict)

    def report(self, kind: Kind, message: str, fix: str, rule: str | None = None) -> None:
        self.violations[Violation(kind=kind, message=message, fix=fix, rule=rule)] = None

    def note(self, message: str) -> None:
        self.notes[message] = None

    def has(self, *kinds: Kind) -> bool:
        return any(violation.kind in kinds for violation in self.violations)
