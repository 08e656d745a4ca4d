"""`incidents`, `incident show`, `ack`, `assign`, `snooze` and `note`, and `signal`."""

from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AnyName, AsJson, Name, command_group, open_project, person
from weirkeep.cli.output import print_json, say
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.typed import parse_minutes

if TYPE_CHECKING:
    from weirkeep.core.records import Signal
    from weirkeep.runtime.incidents.incident import Incident

app = command_group()
incident_app = command_group("Read an incident, and take it on.")

Id = Annotated[str, typer.Argument(metavar="ID", help="Such as inc_12.")]
Trust = Annotated[float, typer.Option(min=0, max=1, help="How far agents should believe it.")]


@app.command("incidents")
def list_incidents(
    name: AnyName = None,
    everything: Annotated[bool, typer.Option("--all", help="Also those that are over.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the open incidents, one for each cause."""
    from weirkeep.app import incidents
    from weirkeep.app.documents.incidents import incident_json
    from weirkeep.app.response.announcing import muted_by
    from weirkeep.cli.incident_report import print_incidents

    with open_project() as project:
        found = incidents.list_incidents(project, COMMAND_LINE, name, resolved_too=everything)
    if as_json:
        print_json([{**incident_json(incident), "muted_by": muted_by(project, incident)} for incident in found])
    else:
        print_incidents(project, found)


@incident_app.command()
def show(incident: Id, as_json: AsJson = False) -> None:
    """Show its checks, diagnosis, assessment and timeline."""
    from weirkeep.app import incidents
    from weirkeep.app.documents.incidents import report_json
    from weirkeep.cli.incident_report import print_report

    with open_project() as project:
        report = incidents.show_incident(project, COMMAND_LINE, incident)
    if as_json:
        print_json(report_json(report))
    else:
        print_report(report)


@incident_app.command()
def ack(incident: Id, as_json: AsJson = False) -> None:
    """Say that you have seen it."""
    from weirkeep.app import incidents

    with open_project() as project:
        _confirm(incidents.acknowledge(project, person(), incident), "is acknowledged", as_json=as_json)


@incident_app.command()
def assign(
    incident: Id, who: Annotated[str, typer.Argument(metavar="WHO", help="'' for nobody.")], as_json: AsJson = False
) -> None:
    """Say whose it is."""
    from weirkeep.app import incidents

    with open_project() as project:
        changed = incidents.assign(project, person(), incident, who)
    _confirm(changed, f"is assigned to {changed.assignee or 'nobody'}", as_json=as_json)


@incident_app.command()
def snooze(
    incident: Id,
    length: Annotated[str, typer.Argument(metavar="MINUTES", help="Such as 90, 6h or 2d; 'off' wakes it.")],
    as_json: AsJson = False,
) -> None:
    """Hold back its alerts for a while, except that of its recovery."""
    from weirkeep.app import incidents

    with open_project() as project:
        changed = incidents.snooze(
            project, person(), incident, None if length == "off" else parse_minutes("A snooze", length)
        )
    until = changed.snoozed_until
    _confirm(changed, f"is snoozed until {until:%Y-%m-%d %H:%M} UTC" if until else "is awake", as_json=as_json)


@incident_app.command()
def note(
    incident: Id, text: Annotated[str, typer.Argument(metavar="TEXT")], trust: Trust = 0.9, as_json: AsJson = False
) -> None:
    """Add what you know to its evidence."""
    from weirkeep.app import incidents

    with open_project() as project:
        _confirm_signal(incidents.add_note(project, person(), incident, text, trust), as_json=as_json)


@app.command()
def signal(
    name: Name,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What happened.")],
    origin: Annotated[str, typer.Option("--from", metavar="SYSTEM", help="Who says so, such as airflow.")],
    table: Annotated[str | None, typer.Option("--table", metavar="TABLE", help="The table that it is about.")] = None,
    trust: Trust = 0.5,
    as_json: AsJson = False,
) -> None:
    """Post another system's report, as evidence for incidents."""
    from weirkeep.app import incidents

    with open_project() as project:
        _confirm_signal(incidents.post_signal(project, person(), name, table, origin, text, trust), as_json=as_json)


def _confirm(incident: "Incident", state: str, *, as_json: bool) -> None:
    from weirkeep.app.documents.incidents import incident_json

    if as_json:
        print_json(incident_json(incident))
    else:
        say(f"{incident.id} {state}.")


def _confirm_signal(posted: "Signal", *, as_json: bool) -> None:
    from weirkeep.app.documents.evidence import signal_json

    if as_json:
        print_json(signal_json(posted))
    else:
        say(f"Added to the evidence on {posted.source.label}.")
