"""`team …`. The command line sees and manages every team, and shares the project's agents."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import Styled, heading, print_json, print_table, say
from weirkeep.core import limits
from weirkeep.core.paging import Window

if TYPE_CHECKING:
    from pydantic import BaseModel

    from weirkeep.app.teams.sharing import Share
    from weirkeep.app.teams.threads import Post

app = command_group("Teams, with their folders, threads and shared agents.")
Team = Annotated[str, typer.Argument(metavar="TEAM")]
User = Annotated[str, typer.Argument(metavar="USER")]
Agent = Annotated[str, typer.Argument(metavar="AGENT", help="Its handle.")]
Thread = Annotated[str, typer.Argument(metavar="THREAD", help="Its title or id.")]
Words = Annotated[str, typer.Argument(metavar="[WORDS]", help="What to look for.")]
Folder = Annotated[str, typer.Option(metavar="PATH", help="A folder of the team's, such as reports/2026.")]
Limit = Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="How many at most.")]
_TIME = "%Y-%m-%d %H:%M UTC"


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the teams."""
    from weirkeep.app.teams.members import list_teams

    with open_project() as project:
        found = list_teams(project, person())
    rows = [(each.name, ", ".join(member.name for member in each.members)) for each in found]
    _table(found, ("Team", "Members"), rows, "There is no team. `weirkeep team create NAME` makes one.", as_json)


@app.command()
def show(team: Team, as_json: AsJson = False) -> None:
    """Show a team's members, and the agents that are shared with it."""
    from weirkeep.app.teams.members import show_team

    with open_project() as project:
        found = show_team(project, person(), team)
    people = ", ".join(each.name + " (lead)" * each.is_lead for each in found.members)
    _told(found, f"{found.name}: {people or 'no members'}.", as_json)
    if found.agents and not as_json:
        heading("Shared agents")
        _shares(found.agents, as_json)


@app.command()
def create(name: Annotated[str, typer.Argument(metavar="NAME")], as_json: AsJson = False) -> None:
    """Make a team."""
    from weirkeep.app.teams.members import create_team

    with open_project() as project:
        made = create_team(project, person(), name)
    _told(made, f"Made {made.name}. `weirkeep team add {made.name} USER` adds a member.", as_json)


@app.command()
def add(
    team: Team,
    user: User,
    lead: Annotated[bool, typer.Option("--lead", help="They may add and remove members, and delete it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add a user to a team, or change whether they lead it."""
    from weirkeep.app.teams.members import add_member

    with open_project() as project:
        found = add_member(project, person(), team, user, lead=lead)
    _told(found, f"{user} is {'a lead' if lead else 'a member'} of {found.name}.", as_json)


@app.command()
def remove(team: Team, user: User, as_json: AsJson = False) -> None:
    """Have a user leave a team. They lose its agents, and it loses theirs."""
    from weirkeep.app.teams.members import remove_member

    with open_project() as project:
        found = remove_member(project, person(), team, user)
    _told(found, f"{user} is no longer in {found.name}.", as_json)


@app.command()
def delete(team: Team, as_json: AsJson = False) -> None:
    """Delete a team, with its threads and activity."""
    from weirkeep.app.teams.members import delete_team

    with open_project() as project:
        found = delete_team(project, person(), team)
    _told(found, f"Deleted {found.name}. Only administrators can now read its documents and graph.", as_json)


@app.command()
def upload(
    team: Team, file: Annotated[Path, typer.Argument(metavar="FILE")], folder: Folder = "", as_json: AsJson = False
) -> None:
    """Copy a document into a team's folders."""
    from weirkeep.app.teams import folders
    from weirkeep.files.source import open_file

    with open_file(file) as opened, open_project() as project:
        added = folders.upload(project, person(), team, file.name, opened.read(limits.DOCUMENT_BYTES + 1), folder)
    _told(added, f"Added {added.path} as {added.id}.", as_json)


@app.command()
def files(team: Team, words: Words = "", folder: Folder = "", limit: Limit = 50, as_json: AsJson = False) -> None:
    """List or search a team's documents."""
    from weirkeep.app.teams.folders import team_files

    with open_project() as project:
        found = team_files(project, person(), team, Window(limit), words, folder).items
    rows = [(each.id, each.path, each.excerpt or f"{each.updated_at:{_TIME}}") for each in found]
    _table(found, ("Id", "Document", "Excerpt" if words else "Added"), rows, "No document.", as_json)


@app.command()
def threads(team: Team, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List a team's threads."""
    from weirkeep.app.teams.threads import list_threads

    with open_project() as project:
        found = list_threads(project, person(), team, Window(limit)).items
    rows = [(each.id, f"{each.posts:,}", f"{each.last_post_at:{_TIME}}", each.title) for each in found]
    _table(found, ("Id", "Posts", "Last post", "Title"), rows, "No thread.", as_json)


@app.command()
def read(team: Team, thread: Thread, as_json: AsJson = False) -> None:
    """Print a thread."""
    from weirkeep.app.teams.threads import read_thread

    with open_project() as project:
        _posts(read_thread(project, person(), team, thread, Window(2**31 - 1))[1].items, as_json)


@app.command()
def search(
    team: Team,
    words: Words = "",
    author: Annotated[str, typer.Option(metavar="NAME", help="A user, or an agent's handle.")] = "",
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """Search a team's posts."""
    from weirkeep.app.teams.threads import PostSearch, search_posts

    with open_project() as project:
        _posts(search_posts(project, person(), team, PostSearch(words, author), Window(limit)).items, as_json)


@app.command()
def post(
    team: Team, thread: Thread, text: Annotated[str, typer.Argument(metavar="TEXT")], as_json: AsJson = False
) -> None:
    """Post in a thread. A new title starts one."""
    from weirkeep.app.teams.threads import write_post

    with open_project() as project:
        made = write_post(project, person(), team, thread, text)
    _told(made, f"Posted in {made.thread} ({made.thread_id}).", as_json)


@app.command()
def activity(team: Team, limit: Limit = 50, as_json: AsJson = False) -> None:
    """Show what a team's members and agents have done."""
    from weirkeep.app.teams.activity import list_activity

    with open_project() as project:
        found = list_activity(project, person(), team, Window(limit)).items
    _table(
        found, ("When", "Who", "What"), [(f"{e.at:{_TIME}}", e.actor, e.message) for e in found], "Nothing.", as_json
    )


@app.command()
def share(
    team: Team,
    agent: Agent,
    level: Annotated[
        Literal["invoke", "files", "posts", "full"], typer.Option(help="What of the team's the agent may use.")
    ] = "invoke",
    full_journal: Annotated[bool, typer.Option("--full-journal", help="Members see every journal entry.")] = False,
    as_json: AsJson = False,
) -> None:
    """Share one of the project's agents with a team, or change its level."""
    from weirkeep.app.teams.sharing import share_agent

    with open_project() as project:
        _shares(share_agent(project, person(), agent, team, level, full_journal=full_journal), as_json)


@app.command()
def unshare(team: Team, agent: Agent, as_json: AsJson = False) -> None:
    """Stop sharing an agent with a team."""
    from weirkeep.app.teams.sharing import unshare_agent

    with open_project() as project:
        _shares(unshare_agent(project, person(), agent, team), as_json)


def _told(result: "BaseModel", sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        say(sentence)


def _table(
    found: "Sequence[BaseModel]", headings: Sequence[str], rows: Sequence[Sequence[str]], if_none: str, as_json: bool
) -> None:
    if as_json:
        print_json(found)
    elif rows:
        print_table(headings, rows)
    else:
        say(if_none)


def _shares(found: "Sequence[Share]", as_json: bool) -> None:
    rows = [(f"@{e.agent}", e.team, e.level, "whole" if e.full_journal else "own and scheduled") for e in found]
    _table(found, ("Agent", "Team", "Level", "Journal"), rows, "It is shared with no team.", as_json)


def _posts(found: "Sequence[Post]", as_json: bool) -> None:
    if as_json or not found:
        _table(found, (), (), "No post.", as_json)
        return
    for each in found:
        by = f"@{each.agent}, for {each.author}" if each.agent else each.author
        say(Styled(by, "bold"), Styled(f" in {each.thread}, {each.at:{_TIME}}", "dim"), f"\n{each.text}\n")
