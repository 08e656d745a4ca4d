"""Changes as the lines of a diff."""

import difflib
from typing import NamedTuple

from weirkeep.app.connectors.patching import changed_lines
from weirkeep.core.records import Json
from weirkeep.core.wording import duration
from weirkeep.runtime.proposals import Proposal

ADDED, REMOVED, CHANGED = "+", "-", "~"


class Line(NamedTuple):
    sign: str
    text: str


def lines_between(before: str, after: str) -> list[Line]:
    _, _, *lines = [*difflib.unified_diff(before.splitlines(), after.splitlines(), n=0)] or ["", ""]
    return [Line(line[0], line[1:]) for line in lines if line[0] in (ADDED, REMOVED)]


def lines_of_changes(details: Json) -> list[Line]:
    """From the details of a failed schema check."""
    signs = {"added": ADDED, "dropped": REMOVED}
    lines = [Line(signs.get(change["kind"], CHANGED), change["description"]) for change in details.get("changes", ())]
    return lines or [Line(REMOVED, "the whole table")]


def lines_of_proposal(proposal: Proposal) -> list[Line]:
    """Empty for a kind that only its payload describes."""
    payload = proposal.payload
    match proposal.kind:
        case "accept_baseline":
            before, after = ([_column(*each) for each in payload[side]] for side in ("before", "baseline"))
            removed = [Line(REMOVED, column) for column in before if column not in after]
            return removed + [Line(ADDED, column) for column in after if column not in before]
        case "relax_sla":
            old = duration(payload["before"]) if payload["before"] else "learned"
            return [Line(REMOVED, f"SLA: {old}"), Line(ADDED, f"SLA: {duration(payload['sla_minutes'])}")]
        case "enroll_table":
            timestamp = f", by {payload['timestamp_column']}" if payload["timestamp_column"] else ""
            return [Line(ADDED, f"watch {proposal.target.label}: {', '.join(payload['checks'])}{timestamp}")]
        case "retire_table":
            return [Line(REMOVED, f"watch {proposal.target.label}")]
    before, after = changed_lines(proposal)
    return [*(Line(REMOVED, line) for line in before), *(Line(ADDED, line) for line in after)]


def _column(name: str, kind: str, nullable: bool) -> str:
    return " ".join(filter(None, (name, kind, None if nullable else "NOT NULL")))
