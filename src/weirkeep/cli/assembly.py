"""`agent assemble`: the Assembly Agent in a terminal."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.agent_editing import tell
from weirkeep.cli.options import AsJson, NoModel, command_group, open_project, person
from weirkeep.cli.output import COULD_NOT, FINE, Styled, heading, print_json, print_table, say

if TYPE_CHECKING:
    from weirkeep.app.assembly.suggestions import Suggestion

app = command_group()
_COLOURS = {"+": "green", "-": "red"}


@app.command()
def assemble(
    words: Annotated[list[str], typer.Argument(metavar="REQUEST", help="What it should do, in plain words.")],
    agent: Annotated[str | None, typer.Option(metavar="AGENT", help="The one to change; else a new one.")] = None,
    use: Annotated[str | None, typer.Option(metavar="TEMPLATE", help="One that it recommended.")] = None,
    is_accepted: Annotated[bool, typer.Option("--accept", help="Save the change without asking.")] = False,
    no_model: NoModel = False,
    as_json: AsJson = False,
) -> None:
    """Have the Assembly Agent draft an agent, or a change to one. Exits 2 if it has no change to offer."""
    from weirkeep.app.agents.listing import view_of
    from weirkeep.app.assembly.accepting import accept
    from weirkeep.app.assembly.assembling import Wish, suggest

    with open_project() as project:
        found = suggest(project, person(), Wish(" ".join(words), agent, template=use, use_model=not no_model))
        if not as_json:
            _print(found)
            if found.change and not is_accepted and sys.stdin.isatty():
                is_accepted = typer.confirm("Accept it?", err=True)
        saved = accept(project, person(), found.change, agent) if found.change and is_accepted else None
        if as_json:
            view = view_of(project, person(), saved).model_dump(mode="json") if saved else None
            print_json({**found.model_dump(mode="json"), "saved": view})
        elif saved:
            tell(project, "Saved", saved, as_json=False)
        elif found.change:
            say("Nothing was saved. --accept saves the change.")
    raise typer.Exit(FINE if found.change else COULD_NOT)


def _print(found: "Suggestion") -> None:
    from weirkeep.connectors.health.patches import patch_between

    say(found.message)
    if found.recommended:
        heading("Recommended")
        print_table(("Template", "About"), [(each.key, each.description) for each in found.recommended])
    _print_list("Why it is not offered", found.problems)
    if change := found.change:
        _print_list("The change", change.summary)
        texts = [("agent", change.before, change.yaml), *((e.id, e.before, e.yaml) for e in change.connectors)]
        for patch in filter(None, (patch_between(*each) for each in texts)):
            say()
            for line in patch.splitlines():
                say(Styled(line, _COLOURS.get(line[:1], "")))
    _print_list("What it needs", found.needs)
    say()


def _print_list(title: str, items: list[str]) -> None:
    if items:
        heading(title)
        say("\n".join(f"- {each}" for each in items))
