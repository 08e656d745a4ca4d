"""`workspace query`, `tables`, `monitor` and `drop`."""

import json
from typing import Annotated, Any

import typer

from weirkeep.cli.options import AsJson, Every, Owner, command_group, open_project, person
from weirkeep.cli.output import print_json, print_table, say, warn
from weirkeep.cli.tables import Checks, Sla, watching_fields
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import clipped, counted, file_size, listed

app = command_group("Query and monitor the tables that playbooks saved.")
_MOST_SHOWN = 200


@app.command()
def query(
    sql: Annotated[str, typer.Argument(metavar="SQL", help="One SELECT statement, in SQLite's SQL.")],
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="The text for :NAME. May be repeated.")
    ] = None,
    owner: Owner = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print every row as CSV.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read the workspace's tables."""
    from weirkeep.app.outputs.workspace import query_workspace
    from weirkeep.files.csv_export import csv_text

    if wrong := next((each for each in param or () if "=" not in each), None):
        raise InvalidInputError(f"--param {clipped(wrong, 40)} has no value.", "Write NAME=VALUE.")
    with open_project() as project:
        found = query_workspace(project, person(), sql, dict(each.split("=", 1) for each in param or ()), owner)
    if as_json:
        print_json(vars(found))
    elif csv:
        typer.echo(csv_text(found.columns, found.whole_rows()), nl=False)
    else:
        print_table(found.columns, [[_cell(value) for value in row] for row in found.rows[:_MOST_SHOWN]])
        more = f" The first {_MOST_SHOWN} are shown; --csv gives all." if len(found.rows) > _MOST_SHOWN else ""
        say(f"{counted(len(found.rows), 'row')}.{more}")
    if found.truncated:
        warn(f"The answer stops at {len(found.rows):,} rows. Narrow it, or raise workspace.most_rows.")


@app.command()
def tables(owner: Owner = None, as_json: AsJson = False) -> None:
    """Show the tables, their columns, and how much of the quota is used."""
    from weirkeep.app.outputs.workspace import describe_workspace

    with open_project() as project:
        found = describe_workspace(project, person(), owner)
    if as_json:
        return print_json(found)
    if not found.tables:
        return say("There are no tables. A playbook makes one with the action save_to_workspace.")
    rows = [
        (
            each.name,
            f"{each.rows:,}",
            f"{each.updated_at:%Y-%m-%d %H:%M} UTC",
            listed([c.name for c in each.columns], 20),
        )
        for each in found.tables
    ]
    print_table(("Table", "Rows", "Written", "Columns"), rows)
    return say(f"\n{file_size(found.bytes_used)} of {file_size(found.quota_bytes)} used, documents included.")


@app.command()
def monitor(
    checks: Checks = None, sla: Sla = None, every: Every = None, owner: Owner = None, as_json: AsJson = False
) -> None:
    """Connect the workspace as a warehouse, and watch its tables. Repeat it for new ones."""
    from weirkeep.app.outputs.monitoring import monitor_workspace

    with open_project() as project:
        done = monitor_workspace(project, person(), owner, watching_fields(checks, sla, every))
    for warning in done.warnings:
        warn(warning)
    if as_json:
        return print_json(done)
    say(f"Watching {counted(len(done.enrolled), 'table')} as the connection {done.connection}.")
    return say(f"`weirkeep up` scans them from now on, and `weirkeep scan {done.connection}` at once.")


@app.command()
def drop(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="Its full name.")],
    owner: Owner = None,
    as_json: AsJson = False,
) -> None:
    """Delete a table with its rows."""
    from weirkeep.app.outputs.workspace import drop_workspace_table

    with open_project() as project:
        name = drop_workspace_table(project, person(), table, owner)
    return print_json({"dropped": name}) if as_json else say(f"Dropped {name}.")


def _cell(value: Any) -> str:
    text = value if isinstance(value, str) else "NULL" if value is None else json.dumps(value, ensure_ascii=False)
    return clipped(text, 80)
