"""`enroll`, `unenroll`, `accept`, and `table list` and `set`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from weirkeep.cli.options import (
    AnyName,
    AsJson,
    Every,
    Name,
    Tables,
    command_group,
    open_project,
    person,
    unless_auto,
)
from weirkeep.cli.output import print_json, print_table, say, warn
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.typed import AUTO, parse_minutes
from weirkeep.core.wording import counted, duration, listed

if TYPE_CHECKING:
    from weirkeep.monitoring.monitor import Monitor

app = command_group()
table_app = command_group("List the watched tables, and change how they are watched.")

Checks = Annotated[str | None, typer.Option(metavar="A,B", help="Any of schema, freshness, volume and columns.")]
Sla = Annotated[
    str | None,
    typer.Option(metavar="MINUTES", help="How old the newest row may be, such as 90, 6h or 2d; 'auto' to learn it."),
]


@app.command()
def enroll(
    name: Name,
    tables: Annotated[
        list[str] | None, typer.Argument(metavar="[TABLE]...", help="SCHEMA.TABLE; * and ? are wildcards.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every proposal that is not marked to skip.")] = False,
    checks: Checks = None,
    sla: Sla = None,
    every: Every = None,
    as_json: AsJson = False,
) -> None:
    """Start watching tables, with their present columns as the baseline."""
    from weirkeep.app import enrolment

    if everything == bool(tables):
        raise InvalidInputError("Say which tables to enrol, in one way.", "Give either --all or SCHEMA.TABLE names.")
    fields = watching_fields(checks, sla, every)
    with open_project() as project:
        done = enrolment.enroll(project, person(), name, tables or None, fields)
    for warning in done.warnings:
        warn(warning)
    if as_json:
        print_json({"enrolled": [monitor.name.to_json() for monitor in done.monitors]})
        return
    again = len(done.monitors) - done.added
    say(f"Enrolled {counted(done.added, 'table')} of {name}" + (f"; {again:,} already watched." if again else "."))
    say("`weirkeep up` learns their history and scans them from now on.")
    say(f"Without Dagster: `weirkeep backfill {name}`, then `weirkeep scan`.")


@app.command()
def unenroll(name: Name, tables: Tables, as_json: AsJson = False) -> None:
    """Stop watching tables, and forget their history."""
    from weirkeep.app import enrolment

    with open_project() as project:
        names = enrolment.unenroll(project, person(), name, tables)
    if as_json:
        print_json({"unenrolled": [table.to_json() for table in names]})
    else:
        say(f"No longer watching {listed([str(table) for table in names])}.")


@app.command()
def accept(name: Name, tables: Tables, as_json: AsJson = False) -> None:
    """Take tables' present columns as their new baseline."""
    from weirkeep.app.baselines import accept_schemas
    from weirkeep.app.documents.monitoring import accepted_json

    with open_project() as project:
        accepted = accept_schemas(project, person(), name, tables)
    if as_json:
        print_json(accepted_json(accepted))
    elif accepted:
        rows = [(str(table), change.description) for table, found in accepted.items() for change in found]
        print_table(("Table", "Accepted"), rows)
    else:
        say("Nothing differs from the baseline.")


@table_app.command("list")
def list_tables(name: AnyName = None, as_json: AsJson = False) -> None:
    """Show the watched tables and their settings."""
    from weirkeep.app.status import list_monitors

    with open_project() as project:
        _show(list_monitors(project, person(), name), as_json=as_json)


@table_app.command("set")
def set_tables(
    name: Name,
    tables: Tables,
    checks: Checks = None,
    sla: Sla = None,
    timestamp: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The load timestamp; 'auto' for discovery's, '' for none.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The table's own zone; 'auto' for the connection's.")
    ] = None,
    volume_by: Annotated[
        Literal["rows", "totals", "auto"] | None,
        typer.Option(help="Learn volume from the rows of each period, or from the total at each scan."),
    ] = None,
    every: Every = None,
    as_json: AsJson = False,
) -> None:
    """Change how tables are watched. A new timestamp or zone starts their load history afresh."""
    from weirkeep.app import table_settings

    fields = watching_fields(checks, sla, every)
    if timestamp is not None:
        fields["timestamp_column"] = table_settings.DISCOVERED if timestamp == AUTO else timestamp or None
    fields |= {"timezone": unless_auto(timezone)} if timezone else {}
    fields |= {"volume_basis": unless_auto(volume_by)} if volume_by else {}
    with open_project() as project:
        done = table_settings.configure(project, person(), name, tables, fields)
    for warning in done.warnings:
        warn(warning)
    _show(done.monitors, as_json=as_json)


def watching_fields(checks: str | None, sla: str | None, every: str | None) -> dict[str, Any]:
    fields: dict[str, Any] = {} if checks is None else {"checks": checks.split(",")}
    fields |= {} if sla is None else {"sla_minutes": parse_minutes("--sla", sla)}
    return fields | ({} if every is None else {"scan_minutes": parse_minutes("--every", every)})


def _show(monitors: list["Monitor"], *, as_json: bool) -> None:
    from weirkeep.app.documents.monitoring import monitor_json

    if as_json:
        print_json([monitor_json(monitor) for monitor in monitors])
    elif monitors:
        headings = ("Connection", "Table", "Role", "Checks", "SLA", "Every", "Timestamp")
        print_table(headings, [_row(monitor) for monitor in monitors])
    else:
        say("No table is watched yet. Enrol some with `weirkeep enroll NAME --all`.")


def _row(monitor: "Monitor") -> list[str]:
    return [
        monitor.connection,
        str(monitor.name),
        monitor.role,
        ", ".join(monitor.checks) + (" + weirkeep.yaml" if monitor.declared else ""),
        duration(monitor.sla_minutes) if monitor.sla_minutes else AUTO,
        duration(monitor.scan_minutes) if monitor.scan_minutes else AUTO,
        " in ".join(filter(None, (monitor.timestamp_column, monitor.timezone))),
    ]
