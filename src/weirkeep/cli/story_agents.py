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
    heading("The manager asks an agent, which reaches only what it was granted. Then its journal answers.")
    write_agents(project)
    chat, turns = Chat(project, COMMAND_LINE, UTC, as_json=False), list[Turn]()
    for message in _MESSAGES:
        say("\n" * bool(turns), Styled(f"> {message}", "bold"))
        turns.append(chat.send(message, may_ask=False))
    return turns
