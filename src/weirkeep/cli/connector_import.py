"""`connector import`."""

from typing import Annotated

import typer

from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import print_json, say, warn
from weirkeep.core import limits
from weirkeep.core.wording import counted

app = command_group()


@app.command("import")
def import_command(
    source: Annotated[str, typer.Argument(metavar="FILE|URL", help="OpenAPI 3 or Swagger 2, as JSON or YAML.")],
    name: Annotated[str | None, typer.Option("--id", metavar="ID", help="Left out, it follows the title.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="In place of the document's server.")] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Only operations with this name, path or tag. May be repeated."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the draft and write nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Draft a connector in connectors/ from an OpenAPI document."""
    from weirkeep.app.connectors.importing import draft_connector, fetch_document, write_draft
    from weirkeep.files.text import read_text

    with open_project() as project:
        actor = person()
        if source.lower().startswith(("http://", "https://")):
            text, source = fetch_document(project, actor, source)
        else:
            text = read_text(source, most_bytes=limits.OPENAPI_BYTES)
        draft = draft_connector(project, actor, text, source=source, name=name, base_url=base_url, only=only or ())
        draft = draft if dry_run else write_draft(project, actor, draft)
    if as_json:
        print_json(draft)
    elif dry_run:
        say(draft.yaml.rstrip("\n"))
    else:
        say(f"Wrote {draft.file} with {counted(len(draft.endpoints), 'endpoint')}.")
        for note in draft.notes:
            warn(note)
        if draft.variable:
            say(f"It needs a secret: set {draft.variable}, or run `weirkeep connector credential {draft.id}`.")
        say(f"Try it with `weirkeep connector test {draft.id}`.")
