"""`inbox`, `approve`, `reject`, `overrides` and `revert`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import COULD_NOT, DATA_PROBLEM, FINE, heading, print_json, print_table, say
from weirkeep.cli.records import print_records
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.refs import RefKind
from weirkeep.core.typed import parse_minutes
from weirkeep.core.wording import counted

if TYPE_CHECKING:
    from weirkeep.app.project import Project
    from weirkeep.runtime.overrides import Override
    from weirkeep.runtime.proposals import Proposal

app = command_group()

Id = Annotated[str, typer.Argument(metavar="ID", help="Such as prop_12.")]


@app.command()
def inbox(
    only: Annotated[str | None, typer.Argument(metavar="[ID]", help="One alone, such as prop_12.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Also those that are decided.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the proposals that wait for a person."""
    from weirkeep.app.documents.inbox import proposal_json
    from weirkeep.app.inbox import list_proposals, show_proposal

    with open_project() as project:
        found = (
            [show_proposal(project, COMMAND_LINE, only)]
            if only
            else list_proposals(project, COMMAND_LINE, decided_too=everything)
        )
    if as_json:
        print_json([proposal_json(proposal) for proposal in found])
    else:
        print_inbox(found)


@app.command()
def approve(
    proposal: Id,
    lasting: Annotated[
        str | None, typer.Option("--for", metavar="MINUTES", help="Undo it after this long, such as 6h or 7d.")
    ] = None,
    shown_hash: Annotated[
        str | None, typer.Option("--hash", metavar="HASH", help="Refuse unless it is the one that `inbox` showed.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Let an execution go on, or apply a proposal and verify it. Exits 2 if it was not applied, or was rolled back."""
    from weirkeep.app import inbox

    length = parse_minutes("--for", lasting) if lasting else None
    with open_project() as project:
        decided = inbox.approve(project, person(), proposal, shown_hash=shown_hash, minutes=length)
        print_outcome(decided, as_json=as_json)
        _print_sequel(project, decided, as_json=as_json)
    if decided.status == "approved":
        say("It is not applied, because policy.agents leaves out recovery.", err=True)
    raise typer.Exit(FINE if decided.status == "verified" else COULD_NOT)


@app.command()
def reject(
    proposal: Id,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="For the audit log.")] = "",
    as_json: AsJson = False,
) -> None:
    """Turn a proposal down. The same change is not proposed again."""
    from weirkeep.app import inbox

    with open_project() as project:
        print_outcome(decided := inbox.reject(project, person(), proposal, reason), as_json=as_json)
        _print_sequel(project, decided, as_json=as_json)


@app.command()
def overrides(
    everything: Annotated[bool, typer.Option("--all", help="Also those that have ended.")] = False,
    as_json: AsJson = False,
) -> None:
    """List what approved proposals have changed."""
    from weirkeep.app.documents.inbox import override_json
    from weirkeep.app.inbox import list_overrides

    with open_project() as project:
        found = list_overrides(project, COMMAND_LINE, ended_too=everything)
    if as_json:
        print_json([override_json(override) for override in found])
    elif found:
        rows = [(o.id, o.proposal.decided_by or "", _until(o), o.proposal.summary) for o in found]
        print_table(("Id", "Approved by", "Until", "Change"), rows)
    else:
        say("No override is in force.")


@app.command()
def revert(
    override: Annotated[str, typer.Argument(metavar="ID", help="Such as ovr_12.")], as_json: AsJson = False
) -> None:
    """Undo an override."""
    from weirkeep.app import inbox
    from weirkeep.app.documents.inbox import override_json

    with open_project() as project:
        ended = inbox.revert(project, person(), override)
    if as_json:
        print_json(override_json(ended))
    else:
        say(f"Reverted {ended.id}: {ended.proposal.summary}")


def print_inbox(proposals: Sequence["Proposal"]) -> None:
    if not proposals:
        say("Nothing waits for a decision.")
        return
    rows = [(p.id, p.target.path[0], p.status, f"{p.confidence:g}", p.summary) for p in proposals]
    notes = [
        " ".join(filter(None, (p.reason, _sources(p), p.outcome, f"(by {p.actor}, hash {p.hash})"))) for p in proposals
    ]
    print_table(("Id", "Source", "Status", "Confidence", "Change"), rows, notes)
    for proposal in proposals:
        _print_preview(proposal)


def _print_preview(proposal: "Proposal") -> None:
    if records := proposal.payload.get("preview"):
        heading(f"{proposal.id} shows {len(records):,} of {counted(proposal.payload['total'], 'record')}")
        print_records(records)
    elif text := proposal.payload.get("preview_text"):
        heading(f"{proposal.id} shows")
        say(text)


def print_outcome(proposal: "Proposal", *, as_json: bool) -> None:
    from weirkeep.app.documents.inbox import proposal_json

    if as_json:
        print_json(proposal_json(proposal))
    else:
        say(f"{proposal.id}: {proposal.summary}\n{proposal.outcome}")


def _print_sequel(project: "Project", gate: "Proposal", *, as_json: bool) -> None:
    """What became of the execution that waited. Exits 1 if it then failed."""
    if gate.target.kind is not RefKind.EXECUTION:
        return
    from weirkeep.app.playbooks.reports import report_of
    from weirkeep.app.playbooks.steering import open_execution
    from weirkeep.cli.execution_report import print_execution

    execution = open_execution(project, COMMAND_LINE, gate.target.path[0])
    if not as_json:
        say()
        print_execution(report_of(project, execution, every_output=False), is_poll=execution.moves_watermarks)
    if execution.status == "failed":
        raise typer.Exit(DATA_PROBLEM)


def _sources(proposal: "Proposal") -> str | None:
    return f"Evidence: {' '.join(proposal.evidence_urls[:5])}" if proposal.evidence_urls else None


def _until(override: "Override") -> str:
    return override.ended_because or (f"{override.expires_at:%Y-%m-%d %H:%M}" if override.expires_at else "no end")
