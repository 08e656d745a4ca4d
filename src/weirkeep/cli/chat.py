"""`chat` and `journal`."""

import sys
from contextlib import suppress
from datetime import tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import DATA_PROBLEM, FINE, Styled, heading, print_json, report_error, say
from weirkeep.core.errors import InvalidInputError, WeirkeepError
from weirkeep.core.paging import Window

if TYPE_CHECKING:
    from weirkeep.cli.chatting import Chat

app = command_group()
Zone = Annotated[str | None, typer.Option("--timezone", metavar="ZONE", help="In place of this machine's.")]
_HELP = "Begin with @ and an agent; Tab completes it. /agents lists them, /new begins afresh, and /quit leaves."


@app.command()
def chat(
    message: Annotated[
        list[str] | None, typer.Argument(metavar="[MESSAGE]", help="One; else it asks for them.")
    ] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with that one, and not with the latest of the past hour.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Begin a conversation.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List your conversations.")] = False,
    timezone: Zone = None,
    as_json: AsJson = False,
) -> None:
    """Talk to agents, as in `weirkeep chat "@analyst revenue by month"`. With one message, exits as `run` does."""
    from weirkeep.app.chat import conversations
    from weirkeep.cli.chatting import Chat

    with open_project() as project:
        talk = Chat(project, person(), _zone(timezone), as_json)
        if listing:
            talk.list_conversations()
            return
        if conversation:
            talk.conversation = conversations.open_conversation(project, talk.actor, conversation)
        elif not new:
            talk.conversation = conversations.current_conversation(project, talk.actor)
        if message is None:
            _converse(talk)
            return
        turn = talk.send(" ".join(message), may_ask=sys.stdin.isatty())
    raise typer.Exit(DATA_PROBLEM if turn.status in ("failed", "rejected", "expired", "cancelled") else FINE)


def _converse(talk: "Chat") -> None:
    say(Styled(_HELP, "dim"), err=True)
    talk.recall()
    is_terminal = sys.stdin.isatty()
    if is_terminal:
        talk.complete_mentions()
    with suppress(EOFError):
        while (line := input("\n> " if is_terminal else "").strip()) not in ("/quit", "/exit"):
            try:
                if line == "/new":
                    talk.conversation = None
                elif line in ("/agents", "@"):
                    talk.list_agents()
                elif line.startswith("/") and line[1:].isalpha():
                    say(_HELP, err=True)
                elif line:
                    talk.send(line, may_ask=True)
            except WeirkeepError as error:
                report_error(error, as_json=talk.as_json)


@app.command()
def journal(
    agent: Annotated[str, typer.Argument(metavar="HANDLE", help="The agent.")],
    search: Annotated[str, typer.Option(metavar="WORDS", help="Only entries whose results have these.")] = "",
    period: Annotated[str, typer.Option("--period", metavar="PERIOD", help="Such as today or 'last week'.")] = "",
    status: Annotated[str | None, typer.Option("--status", metavar="STATUS", help="Such as failed.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="The most to show.")] = 20,
    timezone: Zone = None,
    as_json: AsJson = False,
) -> None:
    """Show what an agent has done, the latest first."""
    from weirkeep.agents.executions.records import Status
    from weirkeep.app.journal.answering import moment_in_words
    from weirkeep.app.journal.reading import Search, open_journal
    from weirkeep.app.journal.spans import span_named

    if status not in (None, *Status):
        raise InvalidInputError(f"There is no status '{status}'.", f"Choose one of {', '.join(Status)}.")
    with open_project() as project:
        now = project.clock().astimezone(_zone(timezone))
        wanted = Search(span_named(period, now), search, status)
        found = open_journal(project, person(), agent).entries(wanted, Window(limit))
    if as_json:
        print_json(found.items)
        return
    for entry in found.items:
        heading(entry.title)
        about = [entry.status, moment_in_words(entry.at, now), entry.context, entry.execution_id]
        say(Styled(", ".join([*about, *(f"team {each}" for each in entry.teams)]), "dim"))
        for line in [*[f"In the model's words: {entry.summary}"] * bool(entry.summary), *entry.lines]:
            say(f"  {line}")
    if found.total > len(found.items) or not found.items:
        say(f"\n--limit {found.total} shows all." if found.items else "The journal has no such entry.")


def _zone(name: str | None) -> tzinfo:
    from dateutil.tz import tzlocal

    from weirkeep.app.chat.people import zone_or_utc

    return zone_or_utc(name) if name else tzlocal()
