"""`playbook list`, `show`, `add`, `check`, `actions` and `schema`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.connectors import print_added
from weirkeep.cli.options import AsJson, OtherId, TemplateOrFile, command_group, open_project, person
from weirkeep.cli.output import COULD_NOT, FINE, Styled, heading, print_json, print_table, say
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.wording import counted, duration, listed

if TYPE_CHECKING:
    from weirkeep.app.playbooks.listing import PlaybookReport
    from weirkeep.app.project import Project

playbook_app = command_group("List, add and check the playbooks in playbooks/.")
PlaybookId = Annotated[str, typer.Argument(metavar="PLAYBOOK", help="Its id.")]
_NONE_YET = (
    "There is no playbook yet. Write one in playbooks/, or start from a template with `weirkeep playbook add`.\n"
    "`weirkeep playbook actions` lists what steps can do."
)


@playbook_app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the playbooks, and what starts each."""
    from weirkeep.app.playbooks.listing import list_playbooks

    with open_project() as project:
        found = list_playbooks(project, COMMAND_LINE)
    if as_json:
        print_json(found)
    elif found:
        rows = [(p.id, _start(p), str(len(p.steps) or ""), p.description or p.name) for p in found]
        print_table(("Playbook", "Runs", "Steps", "About"), rows)
    else:
        say(_NONE_YET)


@playbook_app.command()
def show(playbook: PlaybookId, as_json: AsJson = False) -> None:
    """Show a playbook's inputs and steps."""
    from weirkeep.app.playbooks.listing import show_playbook

    with open_project() as project:
        found = show_playbook(project, COMMAND_LINE, playbook)
    if as_json:
        print_json(found)
        return
    say(Styled(found.name, "bold"), f" ({found.file}). Runs: ", _start(found), f"\n{found.description}".rstrip())
    if found.next_runs:
        say("Next: ", ", ".join(f"{each:%a %Y-%m-%d %H:%M}" for each in found.next_runs))
    if found.inputs:
        heading("Inputs")
        defaults = ["needed" if i.is_needed else json.dumps(i.default, ensure_ascii=False) for i in found.inputs]
        rows = [(i.name, i.type, default, i.description) for i, default in zip(found.inputs, defaults, strict=True)]
        print_table(("Name", "Type", "Default", "About"), rows)
    if found.steps:
        heading("Steps")
        steps = [(s.name, s.action or "approval", s.output_key, s.condition or "") for s in found.steps]
        print_table(("Step", "Action", "Output", "Only if"), steps)
    _print_remarks(found)


@playbook_app.command()
def add(source: TemplateOrFile = None, name: OtherId = None, as_json: AsJson = False) -> None:
    """Copy a template or a YAML file into playbooks/, with the connectors' templates that it calls."""
    from weirkeep.app.playbooks.adding import add_playbook, list_templates

    with open_project() as project:
        if source is None:
            templates = list_templates(project, person())
            if as_json:
                print_json(templates)
            else:
                rows = [(each.id, each.description) for each in templates]
                print_table(("Template", "What it does"), rows, [f"Calls {listed(t.connectors)}." for t in templates])
            return
        added = add_playbook(project, person(), source, name)
    if as_json:
        print_json(added)
        return
    for connector in added.connectors:
        print_added(connector)
    say(f"Wrote {added.playbook.file}.")
    _print_remarks(added.playbook)
    inputs = "".join(f" --input {each.name}=..." for each in added.playbook.inputs if each.is_needed)
    say(f"Try it with `weirkeep run {added.playbook.id}{inputs} --dry-run`.")


@playbook_app.command()
def check(
    playbooks: Annotated[
        list[str] | None, typer.Argument(metavar="[PLAYBOOK]...", help="Ids or files; all if left out.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find all that is wrong with playbooks, without running any. Exits 2 if there is anything."""
    from weirkeep.app.playbooks.listing import list_playbooks

    with open_project() as project:
        found = [_checked(project, each) for each in playbooks] if playbooks else list_playbooks(project, COMMAND_LINE)
    if as_json:
        print_json(
            [each.model_dump(mode="json", include={"id", "file", "valid", "problems", "warnings"}) for each in found]
        )
    else:
        for each in found:
            _print_remarks(each)
        sound = sum(each.valid for each in found)
        say(f"{sound:,} of {counted(len(found), 'playbook')} can run." if found else _NONE_YET)
    raise typer.Exit(FINE if all(each.valid for each in found) else COULD_NOT)


@playbook_app.command()
def actions(
    action: Annotated[str | None, typer.Argument(metavar="[ACTION]", help="One, with its inputs and outputs.")] = None,
    as_json: AsJson = False,
) -> None:
    """List what a step can do. Each tool of `weirkeep tools` is an action too."""
    from weirkeep.app.playbooks.listing import list_actions, show_action

    with open_project() as project:
        found = [show_action(project, COMMAND_LINE, action)] if action else list_actions(project, COMMAND_LINE)
    if as_json:
        print_json(found)
        return
    print_table(("Action", "Effect", "What it does"), [(each.name, each.effect, each.description) for each in found])
    for title, schema in (("Inputs", found[0].takes), ("Outputs", found[0].returns)) if action else ():
        heading(title)
        needed = schema.get("required", ()) if title == "Inputs" else ()
        fields = schema.get("properties", {}).items()
        rows = [(name, "needed" * (name in needed), each.get("description", "")) for name, each in fields]
        print_table(("", "", ""), rows or [("none of its own", "", "")])


@playbook_app.command()
def schema(as_json: AsJson = False) -> None:
    """Print the JSON Schema of a playbook, for an editor."""
    from weirkeep.app.playbooks.listing import playbook_schema

    with open_project() as project:
        say(json.dumps(playbook_schema(project, COMMAND_LINE), indent=None if as_json else 1))


def _checked(project: "Project", given: str) -> "PlaybookReport":
    from weirkeep.app.playbooks.library import open_playbooks, read_file
    from weirkeep.app.playbooks.listing import report_on

    library, path = open_playbooks(project), Path(given)
    is_file = path.suffix.lower() in (".yaml", ".yml")
    return report_on(
        project, library.checked(read_file(project.root, path.absolute())) if is_file else library.find(given)
    )


def _start(playbook: "PlaybookReport") -> Styled:
    if not playbook.valid:
        return Styled(f"never: {counted(len(playbook.problems), 'problem')}", "red")
    starts = [f"at {playbook.schedule.cron}"] if playbook.schedule else []
    starts += [f"every {duration(playbook.monitor_config.interval)}"] if playbook.monitor_config else []
    return Styled(", ".join([*starts, *(["on an incident"] if playbook.on_incident else [])]) or "when asked")


def _print_remarks(playbook: "PlaybookReport") -> None:
    for label, remarks in ((Styled("Error", "red"), playbook.problems), (Styled("Note", "yellow"), playbook.warnings)):
        for each in remarks:
            say(f"{each.file}:{each.line or 1}: ", label, f": {each.message} {each.fix}".rstrip())
