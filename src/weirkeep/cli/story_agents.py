"""The part of the demo's story in which someone talks to an agent."""

from datetime import UTC

from weirkeep.app.chat.replies import Turn
from weirkeep.app.demo.project import write_agents
from weirkeep.app.project import Project
from weirkeep.cli.chatting import Chat
from weirkeep.cli.output import Styled, heading, say
from weirkeep.core.actors import COMMAND_LINE

_MESSAGES = ("@buyer what costs over 5?", "What did you find about basil?")


def tell_of_agents(project: Project) -> list[Turn]:
    heading("An agent answers to its @handle, reaches only what it was granted, and keeps a journal.")
    write_agents(project)
    chat, turns = Chat(project, COMMAND_LINE, UTC, as_json=False), []
    for message in _MESSAGES:
        say(Styled(f"\n> {message}", "bold"))
        turns.append(chat.send(message, may_ask=False))
    return turns
