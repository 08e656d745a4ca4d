"""`scan` and `status`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AnyName, AsJson, OnlyTables, command_group, open_project
from weirkeep.cli.output import COULD_NOT, DATA_PROBLEM, FINE, Cell, Styled, print_json, print_table, say
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.records import Finding, Severity, Status
from weirkeep.core.wording import counted

if TYPE_CHECKING:
    from weirkeep.app.project import Project

app = command_group()
_COLOURS = {Status.FAIL: "red", Status.ERROR: "yellow", Status.LEARNING: "blue", Status.PASS: "green"}
_COUNTED_AS = {Status.FAIL: "failed", Status.ERROR: "not checked", Status.LEARNING: "learning", Status.PASS: "passed"}

FailOn = Annotated[
    Severity, typer.Option(case_sensitive=False, help="Exit with status 1 only for failures this severe or worse.")
]
ShowAll = Annotated[bool, typer.Option("--all", help="Also list the checks that pass or are learning.")]


@app.command()
def scan(
    name: AnyName = None,
    tables: OnlyTables = None,
    fail_on: FailOn = Severity.LOW,
    full: Annotated[bool, typer.Option("--full", help="Read every table, even if it is unchanged or large.")] = False,
    show_all: ShowAll = False,
    as_json: AsJson = False,
) -> None:
    """Check the watched tables now, update incidents and send alerts.

    Exits 1 if a check fails, and 2 if one could not be made.
    """
    from weirkeep.app.apart import give_way
    from weirkeep.app.response.pipeline import scan_and_respond

    with open_project() as project:
        if tables and name is None and len(project.connections()) > 1:
            raise InvalidInputError("--table needs a connection.", "Name it: weirkeep scan NAME --table TABLE.")
        give_way(project)
        findings = scan_and_respond(project, COMMAND_LINE, name, tables or (), full=full)
        show_findings(findings, show_all=show_all, as_json=as_json)
        if not as_json:
            _show_incidents(project, name)
    raise typer.Exit(exit_status(findings, fail_on))


@app.command()
def status(
    name: AnyName = None, fail_on: FailOn = Severity.LOW, show_all: ShowAll = False, as_json: AsJson = False
) -> None:
    """Show the last result of each check, without asking the warehouse. Exits as `scan` does."""
    from weirkeep.app.status import latest_findings

    with open_project() as project:
        findings = latest_findings(project, COMMAND_LINE, name)
    show_findings(findings, show_all=show_all, as_json=as_json)
    raise typer.Exit(exit_status(findings, fail_on))


def exit_status(findings: Sequence[Finding], fail_on: Severity) -> int:
    if not findings or any(finding.status is Status.ERROR for finding in findings):
        return COULD_NOT
    return DATA_PROBLEM if any(f.severity and f.severity.rank >= fail_on.rank for f in findings) else FINE


def show_findings(findings: Sequence[Finding], *, show_all: bool = False, as_json: bool = False) -> None:
    from weirkeep.app.documents.monitoring import findings_json

    if as_json:
        print_json(findings_json(findings))
        return
    several = len({finding.subject.path[0] for finding in findings}) > 1
    shown = [finding for finding in findings if show_all or finding.status in (Status.FAIL, Status.ERROR)]
    if shown:
        print_table(("Status", "Table", "Check", "Why"), [_row(alike, several) for alike in _grouped(shown)])
        say()
    counts = Counter(finding.status for finding in findings)
    tables = len({finding.subject.path[:3] for finding in findings})
    parts = [Styled(f"{counts[kind]:,} {_COUNTED_AS[kind]}", _COLOURS[kind]) for kind in Status if counts[kind]]
    separated = [cell for part in parts for cell in (", ", part)][1:]
    say(f"{counted(len(findings), 'check')} on {counted(tables, 'table')}: ", *separated, ".")


def _show_incidents(project: "Project", name: str | None) -> None:
    from weirkeep.cli.incident_report import print_incidents
    from weirkeep.runtime.incidents.stored import load_incidents

    with project.store.read() as transaction:
        found = [incident for incident in load_incidents(transaction) if name in (None, incident.scope.path[0])]
    if found:
        say()
        print_incidents(project, sorted(found, key=lambda incident: -incident.severity.rank))
        say("`weirkeep incident show ID` gives the likely cause, and what to do.")


def _grouped(findings: Sequence[Finding]) -> list[list[Finding]]:
    """One cause gives one line: a warehouse that is down, or a table that cannot be read."""
    groups = defaultdict(list)
    for position, finding in enumerate(findings):
        whole_connection = finding.type.startswith(("connection.", "monitor."))
        where = finding.subject.path[: 1 if whole_connection else 3]
        groups[(where, finding.message) if finding.status is Status.ERROR else position].append(finding)
    return list(groups.values())


def _row(alike: Sequence[Finding], several_connections: bool) -> list[Cell]:
    first = alike[0]
    tables = {finding.subject.table_name for finding in alike}
    where = str(first.subject.table_name) if len(tables) == 1 else counted(len(tables), "table")
    checks = sorted({" of ".join(filter(None, (finding.check, finding.subject.column_name))) for finding in alike})
    return [
        Styled(" ".join(filter(None, (first.status.upper(), first.severity))), _COLOURS[first.status]),
        f"{first.subject.path[0]}: {where}" if several_connections else where,
        ", ".join(checks) if len(checks) <= 2 else counted(len(alike), "check"),
        first.message,
    ]
