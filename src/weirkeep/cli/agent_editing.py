"""The `agent` commands that make, change, import and export one."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import print_json, print_table, say
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, WeirkeepError

if TYPE_CHECKING:
    from weirkeep.app.agents.directory import Visible
    from weirkeep.app.project import Project

app = command_group()
Handle = Annotated[str, typer.Argument(metavar="AGENT", help="Its handle, or OWNER:HANDLE.")]


@app.command()
def create(
    handle: Annotated[str, typer.Argument(metavar="HANDLE", help="Such as gift-counter.")],
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="What people see.")] = None,
    description: Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")] = None,
    playbook: Annotated[str | None, typer.Option(metavar="ID", help="Without one, it researches.")] = None,
    sources: Annotated[list[str] | None, typer.Option("--source", metavar="ID", help="A connector to grant.")] = None,
    packs: Annotated[list[str] | None, typer.Option("--pack", metavar="NAME", help="A tool pack to grant.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make an agent."""
    from weirkeep.agents.profiles.text import text_of
    from weirkeep.app.agents.saving import create_agent

    keys = {
        "name": name,
        "description": description,
        "playbook": playbook,
        "data_sources": sources,
        "tool_packs": packs,
    }
    text = text_of({"handle": handle, **{key: value for key, value in keys.items() if value}})
    with open_project() as project:
        tell(project, "Made", create_agent(project, person(), text), as_json=as_json)


@app.command()
def edit(
    handle: Handle,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Its new text; else your editor opens.")
    ] = None,
    based_on: Annotated[int | None, typer.Option(min=0, metavar="N", help="The revision that was edited.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change an agent. The change is live at once."""
    from weirkeep.app.agents.directory import find_to_edit
    from weirkeep.app.agents.saving import save_agent

    with open_project() as project:
        agent = (found := find_to_edit(project, person(), handle)).agent
        draft = file or _edited(project.state_folder / "drafts" / f"{agent.id}.yaml", agent.text)
        if (text := read_agent_file(draft)) == agent.text:
            tell(project, "Nothing changed in", found, as_json=as_json)
            return
        try:
            seen = agent.revision if based_on is None else based_on
            saved = save_agent(project, person(), agent.id, text, based_on=seen, source=draft.name)
        except WeirkeepError as error:
            error.fix += "" if file else f" Your text is kept in {draft}; save it with --file."
            raise
        tell(project, "Saved", saved, as_json=as_json)


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An agent's YAML.")],
    replace: Annotated[bool, typer.Option("--replace", help="Save it over the agent with its handle.")] = False,
    as_json: AsJson = False,
) -> None:
    """Store an agent from a file."""
    from weirkeep.app.agents.editing import import_agent

    with open_project() as project:
        saved = import_agent(project, person(), named_text(file), str(file), replace=replace)
        tell(project, "Imported", saved, as_json=as_json)


@app.command()
def export(
    handle: Handle,
    revision: Annotated[int | None, typer.Option(min=1, metavar="N", help="An earlier one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print an agent's YAML, which holds no secret."""
    from weirkeep.app.agents.editing import export_agent

    with open_project() as project:
        found = export_agent(project, person(), handle, revision)
    if as_json:
        print_json(found)
    else:
        # As UTF-8 whatever the terminal's encoding, since it goes into a file.
        sys.stdout.buffer.write(found.yaml.encode())


@app.command()
def duplicate(
    handle: Handle,
    new: Annotated[str | None, typer.Argument(metavar="[HANDLE]", help="The copy's handle.")] = None,
    as_json: AsJson = False,
) -> None:
    """Copy an agent, without its credentials and its sharing."""
    from weirkeep.app.agents.editing import duplicate_agent

    with open_project() as project:
        tell(project, "Made", duplicate_agent(project, person(), handle, new), as_json=as_json)


@app.command()
def archive(handle: Handle, as_json: AsJson = False) -> None:
    """Stop an agent from running, and cancel its paused executions. Its revisions and journal stay."""
    from weirkeep.app.agents.editing import set_archived

    with open_project() as project:
        tell(project, "Archived", set_archived(project, person(), handle, archived=True), as_json=as_json)


@app.command()
def unarchive(handle: Handle, as_json: AsJson = False) -> None:
    """Bring an archived agent back."""
    from weirkeep.app.agents.editing import set_archived

    with open_project() as project:
        tell(project, "Brought back", set_archived(project, person(), handle, archived=False), as_json=as_json)


@app.command()
def revisions(handle: Handle, as_json: AsJson = False) -> None:
    """List a stored agent's revisions."""
    from weirkeep.app.agents.editing import list_revisions

    with open_project() as project:
        found = list_revisions(project, person(), handle)
    if as_json:
        print_json(found)
    elif found:
        print_table(
            ("Revision", "Saved", "By"), [(str(e.revision), f"{e.saved_at:%Y-%m-%d %H:%M}", e.author) for e in found]
        )
    else:
        say("It is a file or built in, so it has none.")


@app.command()
def restore(
    handle: Handle, revision: Annotated[int, typer.Argument(min=1, metavar="REVISION")], as_json: AsJson = False
) -> None:
    """Save an earlier revision as the newest. How the agent is shared stays as it is."""
    from weirkeep.app.agents.editing import restore_revision

    with open_project() as project:
        tell(project, "Restored", restore_revision(project, person(), handle, revision), as_json=as_json)


@app.command()
def credential(
    handle: Handle,
    connector: Annotated[str, typer.Argument(metavar="CONNECTOR", help="One of its data sources.")],
    forget: Annotated[bool, typer.Option("--remove", help="Remove the stored one.")] = False,
    as_json: AsJson = False,
) -> None:
    """Store an agent's own secret for a source, encrypted. It is asked for, or read from standard input."""
    from weirkeep.app.agents.credentials import remove_credential, set_credential
    from weirkeep.app.agents.directory import find_to_edit
    from weirkeep.cli.connectors import asked_secret

    with open_project() as project:
        found = find_to_edit(project, person(), handle)
        if forget:
            remove_credential(project, person(), handle, connector)
        else:
            set_credential(project, person(), handle, connector, asked_secret())
        tell(project, f"{'Removed' if forget else 'Stored'} the credential for {connector} of", found, as_json=as_json)


def read_agent_file(path: Path) -> str:
    from weirkeep.files.text import read_text

    return read_text(path, most_bytes=limits.YAML_BYTES)


def named_text(path: Path) -> str:
    """With the file's name as its handle, if it gives none."""
    from weirkeep.agents.profiles.stored import handle_from
    from weirkeep.agents.profiles.text import read_profile, with_keys

    data = read_profile(text := read_agent_file(path), str(path)).document.data
    is_nameless = isinstance(data, dict) and data and "handle" not in data
    return with_keys(text, {"handle": handle_from(path)}) if is_nameless else text


def _edited(path: Path, text: str) -> Path:
    import shlex
    import subprocess

    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        subprocess.run([*shlex.split(editor), str(path)], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError):
        raise InvalidInputError(
            f"The editor {editor} failed, so nothing was saved.", "Set EDITOR, or use --file."
        ) from None
    return path


def tell(project: "Project", verb: str, found: "Visible", *, as_json: bool) -> None:
    from weirkeep.app.agents.listing import view_of

    view = view_of(project, person(), found)
    if as_json:
        print_json(view)
        return
    say(f"{verb} @{view.mention}", f", at revision {view.revision}." if view.revision else ".")
    for name in (name for name, state in view.credentials.items() if state == "missing"):
        say(f"{name} needs a secret: run `weirkeep agent credential {view.mention} {name}`.")
