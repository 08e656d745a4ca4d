"""`connector health`, `probe` and `patch`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.connector_calls import Id
from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import COULD_NOT, DATA_PROBLEM, FINE, Cell, Styled, print_json, print_table, say, warn
from weirkeep.core.wording import counted

if TYPE_CHECKING:
    from weirkeep.app.connectors.health import CallView, ConnectorHealth

app = command_group()
_COLOURS = {"healthy": "green", "degraded": "yellow", "failing": "red", "unknown": "magenta"}
_CALLS_SHOWN = 10

AnyId = Annotated[str | None, typer.Argument(metavar="[ID]", help="One connector; all if left out.")]


@app.command()
def health(name: AnyId = None, as_json: AsJson = False) -> None:
    """Show how the connectors are doing, without calling them. Exits 1 if one is unwell, 2 if one is unknown."""
    from weirkeep.app.connectors.health import connector_health

    with open_project() as project:
        found = connector_health(project, person(), name, refresh=True)
    _report(found, in_detail=name is not None, as_json=as_json)


@app.command()
def probe(name: AnyId = None, as_json: AsJson = False) -> None:
    """Take a sample from each endpoint that only reads, update incidents and proposals, and send alerts."""
    from weirkeep.app.connectors.health import probe_connectors
    from weirkeep.app.retention.pruning import prune_if_due

    with open_project() as project:
        found = probe_connectors(project, person(), name)
        prune_if_due(project, person())
    _report(found, in_detail=name is not None, as_json=as_json)


@app.command()
def patch(name: Id, as_json: AsJson = False) -> None:
    """Print the overrides in force as a patch for the connector's file, for `patch -p1` or `git apply`."""
    from weirkeep.app.connectors.patching import connector_patch

    with open_project() as project:
        made = connector_patch(project, person(), name)
    if as_json:
        print_json(made)
    elif not made.patch:
        say(f"No override of {name} is in force.", err=True)
    elif sys.stdout.isatty():
        say(made.patch.replace("\r\n", "\n").removesuffix("\n"))
    else:
        # Byte for byte, or it would not apply.
        typer.echo(made.patch.encode(), nl=False)
    for note in made.notes:
        warn(note)


def print_health(found: Sequence["ConnectorHealth"]) -> None:
    rows: list[list[Cell]] = [
        [
            each.id,
            _status(each.status),
            f"{each.checked_at:%Y-%m-%d %H:%M}" if each.checked_at else "never",
            each.message,
        ]
        for each in found
    ]
    print_table(("Connector", "Status", "Last call", "What"), rows, list(map(_follow_up, found)))


def _report(found: Sequence["ConnectorHealth"], *, in_detail: bool, as_json: bool) -> None:
    if as_json:
        print_json(found)
    elif not found:
        say("There are no connectors. `weirkeep connector add` lists the templates.")
    else:
        print_health(found)
        if in_detail:
            _print_details(found[0])
    statuses = {each.status for each in found}
    is_unwell, is_unknown = statuses & {"failing", "degraded"}, "unknown" in statuses or not found
    raise typer.Exit(DATA_PROBLEM if is_unwell else COULD_NOT if is_unknown else FINE)


def _print_details(health: "ConnectorHealth") -> None:
    if len(health.endpoints) > 1:
        say()
        print_table(("Endpoint", "Status", "What"), [(e.name, _status(e.status), e.message) for e in health.endpoints])
    if health.calls:
        say()
        headings = ("When", "Endpoint", "By", "Status", "Latency", "Result")
        print_table(headings, list(map(_call_row, health.calls[:_CALLS_SHOWN])))


def _call_row(call: "CallView") -> list[Cell]:
    return [
        f"{call.at:%m-%d %H:%M:%S}",
        call.endpoint,
        "probe" if call.probe else "call",
        str(call.status or ""),
        "" if call.latency_ms is None else f"{call.latency_ms:,.0f} ms",
        Styled(call.error, "red") if call.error else counted(call.count, "record"),
    ]


def _follow_up(health: "ConnectorHealth") -> str:
    notes = [f"See `weirkeep incident show {health.incident_id}`."] if health.incident_id else []
    notes += [f"{proposal} waits in `weirkeep inbox`." for proposal in health.waiting_proposals]
    return " ".join([*notes, *(f"{override.id} is in force: {override.summary}" for override in health.overrides)])


def _status(status: str) -> Styled:
    return Styled(status, _COLOURS[status])
