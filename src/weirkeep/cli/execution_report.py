"""Prints how an execution went, and what it gave."""

import json
from typing import TYPE_CHECKING

from weirkeep.cli.output import Styled, print_table, say
from weirkeep.cli.records import print_records
from weirkeep.core.wording import clipped, counted

if TYPE_CHECKING:
    from weirkeep.app.playbooks.reports import ExecutionReport

BAD_ENDINGS = ("failed", "rejected", "expired", "cancelled")
_COLOURS = {"succeeded": "green", "waiting": "yellow", "withheld": "yellow", **dict.fromkeys(BAD_ENDINGS, "red")}
_ROWS_SHOWN = 10


def print_execution(report: "ExecutionReport", *, is_poll: bool = False) -> None:
    counts = ["" if step.count is None else counted(step.count, "record") for step in report.steps]
    rows = [
        (s.name, s.action or "approval", styled_status(s.status), n) for s, n in zip(report.steps, counts, strict=True)
    ]
    print_table(("Step", "Action", "Status", "Gave"), rows, [" ".join(step.notes) for step in report.steps])
    if report.status == "succeeded":
        _print_result(report)
    lead = f"\n{report.execution_id}{', a dry run,' * report.dry_run} of {report.playbook}: "
    say(
        lead,
        styled_status("interrupted" if report.interrupted else report.status),
        f". {report.message or ''}".rstrip(),
    )
    if gate := next((step.proposal_id for step in report.steps if step.status == "waiting"), None):
        say(f"`weirkeep inbox {gate}` shows it; `weirkeep approve {gate}` or `weirkeep reject {gate}` decides.")
    elif report.status == "queued":
        say(f"`weirkeep up` takes it up. `weirkeep execution retry {report.execution_id}` runs it here.")
    elif report.status == "failed" or report.interrupted:
        say(f"`weirkeep execution retry {report.execution_id}` carries on from there.")
        if is_poll:
            say(f"So does the next poll. `weirkeep execution cancel {report.execution_id} --afresh` gives it up.")


def _print_result(report: "ExecutionReport") -> None:
    from weirkeep.agents.values import records_in

    output = report.outputs.get(report.steps[-1].output_key) or {}
    if text := report.reply or output.get("report"):
        say(f"\n{text}".rstrip())
    elif not report.steps[-1].writes and (
        records := [r for r in records_in(output) or () if isinstance(r, dict) and r]
    ):
        say()
        print_records(records[:_ROWS_SHOWN])
        if len(records) > _ROWS_SHOWN:
            say(Styled(f"--json gives all {len(records):,}.", "dim"))
    elif output and report.steps[-1].action and not report.steps[-1].writes:
        say(f"\n{clipped(json.dumps(output, indent=2, ensure_ascii=False), 4000)}")


def styled_status(status: str) -> Styled:
    return Styled(status, _COLOURS.get(status, "dim"))
