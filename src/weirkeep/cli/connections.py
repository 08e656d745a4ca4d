"""`connect`, and `connection list`, `test`, `edit` and `remove`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from weirkeep.cli.discovery import show_report
from weirkeep.cli.options import (
    AsJson,
    Every,
    Explain,
    Name,
    NoModel,
    command_group,
    open_project,
    person,
    unless_auto,
)
from weirkeep.cli.output import print_json, print_table, say
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.typed import parse_minutes, split_at_commas
from weirkeep.core.wording import counted, duration

if TYPE_CHECKING:
    from weirkeep.catalog.connections import Connection

app = command_group()
connection_app = command_group("List, test, edit and remove connections.")

PasswordEnv = Annotated[
    str | None, typer.Option(metavar="VARIABLE", help="Read the password from this environment variable at each use.")
]
Include = Annotated[
    list[str] | None, typer.Option(metavar="PATTERN", help="Discover only these schemas or tables. May be repeated.")
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="PATTERN", help="Leave out these schemas or tables. May be repeated.")
]
Zone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="The zone of days, and of timestamps without one; 'auto' for the warehouse's."),
]


@app.command()
def connect(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What to call the connection.")],
    url: Annotated[str, typer.Argument(metavar="URL", help="postgresql://..., duckdb:///PATH, sqlite:///PATH, ...")],
    password_env: PasswordEnv = None,
    include: Include = None,
    exclude: Exclude = None,
    timezone: Zone = None,
    every: Every = None,
    no_model: NoModel = False,
    explain: Explain = False,
    as_json: AsJson = False,
) -> None:
    """Add a warehouse, and propose what to watch."""
    from weirkeep.app import connections
    from weirkeep.catalog.connections import check_name
    from weirkeep.catalog.patterns import Scope

    check_name(name)
    address = connections.address_of(url, password_env)
    with open_project() as project:
        report = connections.connect(
            project,
            person(),
            name,
            address,
            Scope(split_at_commas(include or []), split_at_commas(exclude or [])),
            timezone=unless_auto(timezone) if timezone else None,
            scan_minutes=parse_minutes("--every", every) if every else None,
            use_model=not no_model,
        )
    show_report(report, explain=explain, as_json=as_json)


@connection_app.command("list")
def list_connections(as_json: AsJson = False) -> None:
    """Show the connections, without their passwords."""
    from weirkeep.app import connections
    from weirkeep.app.documents.connections import listed_connection_json

    with open_project() as project:
        found = connections.list_connections(project, person())
    if as_json:
        print_json([listed_connection_json(connection, watched) for connection, watched in found])
    elif found:
        rows = [(c.name, f"{watched:,}", duration(project.scan_minutes(c)), _described(c)) for c, watched in found]
        print_table(("Name", "Watched", "Scanned every", "URL"), rows)
    else:
        say("There is no connection yet. Add one with `weirkeep connect NAME URL`.")


@connection_app.command("test")
def try_connection(name: Name, as_json: AsJson = False) -> None:
    """Check that a warehouse answers."""
    from weirkeep.app import connections
    from weirkeep.app.documents.connections import reachable_json

    with open_project() as project:
        reached = connections.try_connection(project, person(), name)
    if as_json:
        print_json(reachable_json(reached))
    else:
        say(f"{name} answers. It has {counted(reached.tables, 'table')} in scope, and its zone is {reached.timezone}.")


@connection_app.command()
def edit(
    name: Name,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="A new URL, which is tried first.")] = None,
    password_env: PasswordEnv = None,
    include: Include = None,
    exclude: Exclude = None,
    timezone: Zone = None,
    every: Every = None,
    as_json: AsJson = False,
) -> None:
    """Change a connection. Patterns replace the earlier ones; '' clears them."""
    from weirkeep.app import connections
    from weirkeep.app.documents.connections import connection_json

    changes: dict[str, Any] = {"include": split_at_commas(include)} if include else {}
    changes |= {"exclude": split_at_commas(exclude)} if exclude else {}
    changes |= {"timezone": unless_auto(timezone)} if timezone else {}
    changes |= {"scan_minutes": parse_minutes("--every", every)} if every else {}
    with open_project() as project:
        address = connections.changed_address(project, project.connection(name), url, password_env)
        connection = connections.edit_connection(project, person(), name, address, changes)
    if as_json:
        print_json(connection_json(connection))
    else:
        say(f"Changed {name}: {_described(connection)}")


@connection_app.command()
def remove(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even though it has watched tables.")] = False,
    as_json: AsJson = False,
) -> None:
    """Forget a connection, its monitors and their history."""
    from weirkeep.app import catalog_reading, connections

    with open_project() as project:
        if not yes and (watched := catalog_reading.watched_names(project, project.connection(name))):
            loss = f"Removing {name} forgets the baselines and history of {counted(len(watched), 'watched table')}."
            if not (sys.stdin.isatty() and typer.confirm(f"{loss} Go on?", err=True)):
                raise InvalidInputError(loss, "Nothing was removed. Add --yes to go ahead.")
        connections.remove_connection(project, person(), name)
    if as_json:
        print_json({"removed": name})
    else:
        say(f"Removed {name}.")


def _described(connection: "Connection") -> str:
    extras = {"only": connection.scope.include, "without": connection.scope.exclude, "in": [connection.timezone or ""]}
    return " ".join([connection.url, *(f"{word} {', '.join(items)}" for word, items in extras.items() if any(items))])
