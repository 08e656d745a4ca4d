"""`tools`."""

from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import print_json, print_table

app = command_group()


@app.command()
def tools(as_json: AsJson = False) -> None:
    """List the typed tools: the semantic layer's, monitoring's, the web's, and one for each endpoint of a connector."""
    from weirkeep.app.tools import list_tools

    with open_project() as project:
        found = list_tools(project, person())
    if as_json:
        print_json(found)
    else:
        rows = [(tool.name, tool.effect, ", ".join(tool.takes.get("properties", ()))) for tool in found]
        print_table(("Tool", "Effect", "Takes"), rows, [tool.description for tool in found])
