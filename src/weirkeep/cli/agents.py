"""`agent list`, `show`, `check`, `packs` and `run`. The command line has the project's agents."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli import agent_editing, assembly
from weirkeep.cli.agent_editing import Handle, named_text
from weirkeep.cli.executions import conclude, following
from weirkeep.cli.options import AsJson, command_group, named_values, open_project, person
from weirkeep.cli.output import COULD_NOT, FINE, Styled, heading, print_json, print_table, say
from weirkeep.core.wording import counted

if TYPE_CHECKING:
    from weirkeep.app.agents.listing import Verdict
    from weirkeep.app.project import Project

app = command_group("Make, change and run agents.")
app.add_typer(agent_editing.app)
app.add_typer(assembly.app)
_SIGNS_IN = {"own": "its own", "connector": "the connector's", "missing": "missing", "not_needed": "none needed"}


@app.command("list")
def list_all(
    every: Annotated[bool, typer.Option("--all", help="Also archived ones, and those of users.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the agents."""
    from weirkeep.app.agents.listing import list_agents

    with open_project() as project:
        found = list_agents(project, person(), every=every)
    if as_json:
        print_json(found)
        return
    rows = [(f"@{e.mention}", e.name, e.owner + " (archived)" * (not e.is_active), e.description) for e in found]
    print_table(("Agent", "Name", "Owner", "About"), rows)


@app.command()
def show(handle: Handle, as_json: AsJson = False) -> None:
    """Show an agent's skills, and what it was granted."""
    from weirkeep.app.agents.listing import show_agent

    with open_project() as project:
        found = show_agent(project, person(), handle)
    if as_json:
        print_json(found)
        return
    state = f", revision {found.revision}" * bool(found.revision) + ", archived" * (not found.is_active)
    say(Styled(found.name, "bold"), f" @{found.mention} ({found.owner}{state})", f"\n{found.description}".rstrip())
    say(f"Tool packs: {', '.join(found.tool_packs) or 'none'}.")
    heading("Skills")
    rows = [(s.id, s.layer, s.run_context or "never", ", ".join(each.name for each in s.inputs)) for s in found.runs]
    print_table(("Skill", "From", "Runs", "Inputs"), rows)
    if found.credentials:
        heading("Data sources")
        print_table(("Connector", "Credential"), [(name, _SIGNS_IN[is_]) for name, is_ in found.credentials.items()])
    _print_remarks(f"@{found.mention}", found)


@app.command()
def check(
    agents: Annotated[
        list[str] | None, typer.Argument(metavar="[AGENT]...", help="Handles or files; all if left out.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find all that is wrong with agents, without running any. Exits 2 if there is anything."""
    from weirkeep.app.agents.listing import list_agents

    with open_project() as project:
        names = agents or [f"@{each.mention}" for each in list_agents(project, person())]
        found = {name: _checked(project, name) for name in names}
    if as_json:
        keys = {"valid", "problems", "warnings"}
        print_json([{"agent": name, **each.model_dump(mode="json", include=keys)} for name, each in found.items()])
    else:
        for name, each in found.items():
            _print_remarks(name, each)
        say(f"{sum(each.valid for each in found.values()):,} of {counted(len(found), 'agent')} can run.")
    raise typer.Exit(FINE if all(each.valid for each in found.values()) else COULD_NOT)


@app.command()
def packs(as_json: AsJson = False) -> None:
    """List the packs of built-in tools that an agent can be granted."""
    from weirkeep.app.agents.listing import list_packs

    with open_project() as project:
        found = list_packs(project, person())
    if as_json:
        print_json(found)
    else:
        print_table(("Pack", "About"), [(e.name, e.description) for e in found], [", ".join(e.tools) for e in found])


@app.command()
def run(
    handle: Handle,
    inputs: Annotated[list[str] | None, typer.Option("--input", metavar="K=V", help="May be repeated.")] = None,
    skill: Annotated[str | None, typer.Option(metavar="ID", help="In place of its first.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Read for real, and say what would be written.")] = False,
    background: Annotated[bool, typer.Option("--background", help="Leave it to the Dagster of `weirkeep up`.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run one of an agent's skills, as `weirkeep run` does a playbook."""
    from weirkeep.app.agents.starting import prepare_agent
    from weirkeep.app.playbooks.starting import queue, run_now

    given, context = named_values("--input", inputs), "background" if background else "interactive"
    with open_project() as project:
        start = prepare_agent(project, person(), handle, given, skill=skill, context=context, dry_run=dry_run)
        with following(project) as on_step:
            execution = queue(project, start) if background else run_now(project, start, on_step)
        conclude(project, execution, as_json=as_json)


def _checked(project: "Project", given: str) -> "Verdict":
    from weirkeep.app.agents.listing import check_text, show_agent

    if Path(given).suffix.lower() in (".yaml", ".yml"):
        return check_text(project, person(), named_text(Path(given)))
    return show_agent(project, person(), given)


def _print_remarks(name: str, verdict: "Verdict") -> None:
    for label, remarks in ((Styled("Error", "red"), verdict.problems), (Styled("Note", "yellow"), verdict.warnings)):
        for each in remarks:
            say(f"{name}:{each.line or 1}: ", label, f": {each.message} {each.fix}".rstrip())
