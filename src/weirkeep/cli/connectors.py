"""`connector list`, `show`, `add`, `remove` and `credential`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli import connector_calls, connector_health, connector_import
from weirkeep.cli.connector_calls import Id
from weirkeep.cli.options import AsJson, OtherId, TemplateOrFile, command_group, open_project, person
from weirkeep.cli.output import COULD_NOT, FINE, Cell, Styled, print_json, print_table, say

if TYPE_CHECKING:
    from weirkeep.app.connectors.listing import ConnectorView, EndpointView, ParameterView

app = command_group("Sources outside the warehouse: APIs, pages, feeds and files.")
app.add_typer(connector_calls.app)
app.add_typer(connector_health.app)
app.add_typer(connector_import.app)


@app.command("list")
def list_command(as_json: AsJson = False) -> None:
    """Show the connectors, and what is wrong with those that cannot be used."""
    from weirkeep.app.connectors.listing import list_connectors

    with open_project() as project:
        found = list_connectors(project, person())
    if as_json:
        print_json(found)
    elif found:
        print_table(("Connector", "Type", "From", "Credential", "Endpoints"), list(map(_row, found)))
    else:
        say("There are no connectors. `weirkeep connector add` lists the templates.")
    for each in found:
        if each.error:
            say(Styled(f"{each.id}: ", "red"), each.error, err=True)
    raise typer.Exit(COULD_NOT if any(each.error for each in found) else FINE)


@app.command()
def show(
    name: Id,
    as_yaml: Annotated[bool, typer.Option("--yaml", help="Print its definition.")] = False,
    revision: Annotated[int | None, typer.Option(metavar="N", help="Print an earlier stored definition.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a connector's endpoints, with what each takes and gives."""
    from weirkeep.app.connectors.listing import export_connector, show_connector

    with open_project() as project:
        if as_yaml or revision is not None:
            exported = export_connector(project, person(), name, revision)
            print_json(exported) if as_json else say(exported.yaml.replace("\r\n", "\n").rstrip("\n"))
            return
        found = show_connector(project, person(), name)
    print_json(found) if as_json else _describe(found)
    raise typer.Exit(COULD_NOT if found.error else FINE)


@app.command()
def add(source: TemplateOrFile = None, name: OtherId = None, as_json: AsJson = False) -> None:
    """Copy a template or a YAML file into connectors/."""
    from weirkeep.app.connectors.editing import add_connector, list_templates

    with open_project() as project:
        if source is None:
            templates = list_templates(project, person())
            if as_json:
                print_json(templates)
            else:
                print_table(("Template", "What it reads"), [(each.id, each.description) for each in templates])
            return
        added = add_connector(project, person(), source, name)
    if as_json:
        print_json(added)
        return
    print_added(added)
    say(f"Try it with `weirkeep connector test {added.id}`.")


def print_added(added: "ConnectorView") -> None:
    say(f"Wrote {added.file}.")
    if added.credential == "missing":
        either = f"set {added.variable}, or " if added.variable else ""
        say(f"It needs a secret: {either}run `weirkeep connector credential {added.id}`.")


@app.command()
def remove(name: Id, as_json: AsJson = False) -> None:
    """Remove a connector and its credential. Its file is kept in .weirkeep/removed/."""
    from weirkeep.app.connectors.editing import remove_connector

    with open_project() as project:
        removal = remove_connector(project, person(), name, file_too=True)
    if as_json:
        print_json(removal)
    elif removal.kept_at:
        say(f"Removed {name}. Its file is now {removal.kept_at}.")
    else:
        say(f"Removed the stored {name}.", f" {removal.uncovered} is in use again." if removal.uncovered else "")


def asked_secret() -> str:
    return str(typer.prompt("Secret", hide_input=True, err=True)) if sys.stdin.isatty() else sys.stdin.read(100_000)


@app.command()
def credential(
    name: Id,
    forget: Annotated[bool, typer.Option("--remove", help="Remove the stored one.")] = False,
    as_json: AsJson = False,
) -> None:
    """Store a connector's key, token or password, encrypted. It is asked for, or read from standard input."""
    from weirkeep.app.connectors.credentials import remove_credential, set_credential
    from weirkeep.app.connectors.listing import show_connector

    with open_project() as project:
        if forget:
            changed = remove_credential(project, person(), name)
        else:
            show_connector(project, person(), name)
            changed = set_credential(project, person(), name, asked_secret())
    if as_json:
        print_json(changed)
    else:
        say(f"{'Removed' if forget else 'Stored'} the credential of {name}.")


def _row(view: "ConnectorView") -> tuple[Cell, ...]:
    endpoints = Styled("cannot be used", "red") if view.error else ", ".join(each.name for each in view.endpoints)
    return view.id, view.type or "", _source(view), _credential(view), endpoints


def _source(view: "ConnectorView") -> str:
    if view.source == "file":
        return view.file or ""
    return f"{view.owner}, revision {view.revision}" + (f", in place of {view.file}" if view.file else "")


def _credential(view: "ConnectorView") -> Styled:
    if view.credential == "missing":
        return Styled(f"${view.variable} is not set" if view.variable else "missing", "yellow")
    return Styled({"stored": "stored", "environment": f"${view.variable}"}.get(view.credential or "", ""))


def _describe(view: "ConnectorView") -> None:
    if view.error:
        say(Styled("Error: ", "red"), view.error, err=True)
        return
    say(Styled(view.name, "bold"), f"  {view.description}" if view.description else "")
    facts = {"Type": view.type, "URL": view.base_url, "From": _source(view), "Credential": _credential(view).text}
    print_table(("", ""), [(label, value) for label, value in facts.items() if value])
    for endpoint in view.endpoints:
        say()
        _describe_endpoint(endpoint)


def _describe_endpoint(endpoint: "EndpointView") -> None:
    say(Styled(endpoint.name, "bold"), Styled(" (writes)" * endpoint.writes, "yellow"), f"  {endpoint.description}")
    if endpoint.parameters:
        print_table(("", "", ""), [(f"  {each.name}", each.type, _about(each)) for each in endpoint.parameters])
    if endpoint.fields:
        say(Styled(f"  Gives {', '.join(endpoint.fields)}.", "dim"))
    say(Styled(f"  Its tool is {endpoint.tool}.", "dim"))


def _about(parameter: "ParameterView") -> str:
    notes = ["required"] if parameter.required else []
    notes += [] if parameter.default is None else [f"default {parameter.default}"]
    notes += [" | ".join(map(str, parameter.enum))] if parameter.enum else []
    return f"{parameter.description} ({'; '.join(notes)})".strip() if notes else parameter.description
