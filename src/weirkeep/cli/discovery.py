"""`discover`, `deltas` and `dismiss`."""

from collections import Counter
from typing import TYPE_CHECKING

from weirkeep.cli.options import AsJson, Explain, Name, NoModel, Tables, command_group, open_project, person
from weirkeep.cli.output import Cell, Styled, print_json, print_table, say, warn
from weirkeep.core.wording import counted, duration, listed

if TYPE_CHECKING:
    from weirkeep.discovery.report import DiscoveryReport, TableProposal

app = command_group()
_EXPLAINED_UNASKED = 25
_ROLE_COLOURS = {"fact": "green", "dimension": "cyan", "staging": "blue", "raw": "magenta", "unknown": "yellow"}


@app.command()
def discover(name: Name, no_model: NoModel = False, explain: Explain = False, as_json: AsJson = False) -> None:
    """Say what each table is and what should be watched. Enrols nothing."""
    from weirkeep.app import discovery

    with open_project() as project:
        report = discovery.discover(project, person(), name, use_model=not no_model)
    show_report(report, explain=explain, as_json=as_json)


@app.command()
def deltas(name: Name, as_json: AsJson = False) -> None:
    """Look again for new tables, and for watched ones that are gone."""
    from weirkeep.app import discovery

    with open_project() as project:
        found = discovery.rediscover(project, person(), name)
    if as_json:
        print_json(found)
        return
    if not found:
        say(f"{name} has no new or dropped tables.")
        return
    rows: list[list[Cell]] = [
        [Styled("new", "green"), delta.fully_qualified_name, delta.proposal.reasoning]
        if delta.proposal
        else [Styled("dropped", "red"), delta.fully_qualified_name, "It is still watched."]
        for delta in found
    ]
    print_table(("", "Table", ""), rows)
    say(f"\nAnswer with `weirkeep enroll {name} TABLE`, `weirkeep dismiss {name} TABLE` or, for a dropped table,")
    say(f"`weirkeep unenroll {name} TABLE`.")


@app.command()
def dismiss(name: Name, tables: Tables, as_json: AsJson = False) -> None:
    """Decline new tables, so that `deltas` stops listing them."""
    from weirkeep.app import discovery

    with open_project() as project:
        names = discovery.dismiss(project, person(), name, tables)
    if as_json:
        print_json({"dismissed": [table.to_json() for table in names]})
    else:
        say(f"Dismissed {listed([str(table) for table in names])}.")


def show_report(report: "DiscoveryReport", *, explain: bool, as_json: bool) -> None:
    if report.fallback_reason:
        warn(f"The rules' answer stands, as the model gave none: {report.fallback_reason}")
    if as_json:
        print_json(report)
        return
    name, proposals = report.connection_name, report.proposals
    if not proposals:
        say(f"{name} shows no tables. Check its database, its user's rights, and its include and exclude patterns.")
        return
    explained = explain or len(proposals) <= _EXPLAINED_UNASKED
    print_proposals(proposals, explained=explained)
    if report.concerns:
        say(Styled("\nConcerns", "bold"))
        print_table((), [[Styled("!", "yellow"), concern] for concern in report.concerns])
    roles = Counter("skipped" if proposal.skip else proposal.role.value for proposal in proposals)
    say(f"\n{counted(len(proposals), 'table')}: {', '.join(f'{n:,} {role}' for role, n in roles.most_common())}.")
    if report.model and report.method == "model":
        tokens = report.model.input_tokens + report.model.output_tokens
        say(f"Reviewed by {report.model.name} in {counted(report.model.calls, 'call')} and {counted(tokens, 'token')}.")
    if not explained:
        say(f"`weirkeep discover {name} --explain` gives the reasons.")
    say(f"These are proposals. Confirm them with `weirkeep enroll {name} --all`, or name the tables that you want.")


def print_proposals(proposals: "list[TableProposal]", *, explained: bool) -> None:
    notes = [proposal.reasoning for proposal in proposals] if explained else []
    print_table(("Table", "Role", "Checks", "SLA", "Timestamp"), [_row(proposal) for proposal in proposals], notes)


def _row(proposal: "TableProposal") -> list[Cell]:
    if proposal.skip:
        return [Styled(text, "dim") for text in (proposal.fully_qualified_name, proposal.role, "skip", "", "")]
    sla = proposal.suggested_sla_minutes if "freshness" in proposal.recommended_checks else None
    return [
        proposal.fully_qualified_name,
        Styled(proposal.role, _ROLE_COLOURS.get(proposal.role, "")),
        ", ".join(proposal.recommended_checks),
        duration(sla) if sla else "",
        proposal.timestamp_column or "",
    ]
