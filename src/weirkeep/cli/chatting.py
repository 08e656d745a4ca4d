"""A conversation in a terminal: its steps as they are taken, its gates, and Markdown as plain text."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo

from markdown_it.tree import SyntaxTreeNode

from weirkeep.agents.outputs.markdown import parser
from weirkeep.app import inbox
from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.chat import conversations, replies, talking
from weirkeep.app.chat.addressing import agents_on_offer
from weirkeep.app.chat.conversations import Conversation, StoredTurn
from weirkeep.app.chat.replies import Gate, Turn
from weirkeep.app.playbooks.steering import carry_on
from weirkeep.app.project import Project
from weirkeep.cli.executions import following
from weirkeep.cli.output import Styled, print_json, print_table, say
from weirkeep.cli.records import print_records
from weirkeep.core.actors import Actor
from weirkeep.core.paging import Window

_RECALLED = 3


@dataclass
class Chat:
    project: Project
    actor: Actor
    zone: tzinfo
    as_json: bool
    conversation: Conversation | None = None

    def send(self, message: str, *, may_ask: bool) -> Turn:
        stored = talking.say(self.project, self.actor, message, self.conversation, self.zone)
        self.conversation = conversations.open_conversation(self.project, self.actor, str(stored.conversation_id))
        return self._answer(stored, may_ask=may_ask and not self.as_json)

    def recall(self) -> None:
        """The latest turns again. Any that was left unfinished goes on."""
        found = (
            conversations.turns_of(self.project, self.conversation, Window(_RECALLED)) if self.conversation else None
        )
        for stored in reversed(found.items) if found else ():
            if not self.as_json:
                say(Styled(f"\n> {stored.message}", "bold"))
            self._answer(stored, may_ask=not self.as_json and stored is found.items[0])  # type: ignore[union-attr]

    def list_agents(self) -> None:
        offers = agents_on_offer(self.project, self.actor)
        print_table(
            ("Agent", "Name", "About"), [(f"@{e.mention}", f"{e.icon} {e.name}".strip(), e.description) for e in offers]
        )

    def list_conversations(self) -> None:
        found = conversations.list_conversations(self.project, self.actor, Window(100)).items
        if self.as_json:
            print_json(found)
        elif found:
            rows = [(e.conversation_id, f"{e.updated_at.astimezone(self.zone):%Y-%m-%d %H:%M}", e.title) for e in found]
            print_table(("Id", "Last", "First message"), rows)
        else:
            say("There is no conversation yet.")

    def complete_mentions(self) -> None:
        """Where Python has readline."""
        with suppress(ImportError):
            import readline

            def nth(typed: str, position: int) -> str | None:
                offers = agents_on_offer(self.project, self.actor, typed) if typed.startswith("@") else []
                fitting = [f"@{each.mention} " for each in offers if f"@{each.mention}".startswith(typed)]
                return fitting[position] if position < len(fitting) else None

            readline.set_completer_delims(" ")
            readline.set_completer(nth)
            readline.parse_and_bind("bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete")

    def _answer(self, stored: StoredTurn, *, may_ask: bool) -> Turn:
        turn = self._carried_on(stored)
        while may_ask and turn.gates and self._decide(turn.gates[0]):
            turn = self._carried_on(stored)
        if self.as_json:
            print_json(turn)
            return turn
        print_markdown(turn.reply)
        for each in turn.downloads:
            say(Styled(f"{each.name}: {each.path} in the console", "dim"))
        for name in (gate.proposal_id for gate in turn.gates):
            say(f"`weirkeep approve {name}` or `weirkeep reject {name}` decides, and `weirkeep chat` has the answer.")
        return turn

    def _carried_on(self, stored: StoredTurn) -> Turn:
        if (execution := replies.execution_of(self.project, self.actor, stored)) and not execution.is_over:
            with following(self.project) as on_step:
                carry_on(self.project, execution, on_step)
            deliver_alerts(self.project, self.actor)
        return replies.turn_of(self.project, self.actor, stored)

    def _decide(self, gate: Gate) -> bool:
        """False if it is left for later, as it is by anything but a plain yes or no."""
        say(Styled(gate.prompt, "bold"))
        print_records(gate.preview or [])
        if gate.preview_text or gate.total is not None:
            say(gate.preview_text or Styled(f"{len(gate.preview or ()):,} of {gate.total:,} records.", "dim"))
        said = ""
        with suppress(EOFError):
            said = input("Approve? [yes/no/later] ").strip().lower()
        if said in ("y", "yes"):
            inbox.approve(self.project, self.actor, gate.proposal_id, shown_hash=gate.hash, follow_up=False)
        elif said in ("n", "no"):
            inbox.reject(self.project, self.actor, gate.proposal_id, follow_up=False)
        return said in ("y", "yes", "n", "no")


def print_markdown(text: str) -> None:
    for position, node in enumerate(SyntaxTreeNode(parser().parse(text)).children):
        if position:
            say()
        if node.type == "table":
            head, *rows = ([_plain(cell) for cell in row.children] for part in node.children for row in part.children)
            print_table(head, rows)
        else:
            say(Styled("\n".join(_lines(node)), "bold" if node.type == "heading" else ""))


def _lines(node: SyntaxTreeNode) -> Iterator[str]:
    if not node.type.endswith("_list"):
        yield from _plain(node).splitlines()
        return
    for number, item in enumerate(node.children, 1):
        lines = (line for part in item.children for line in _lines(part))
        mark = f"{number}. " if node.type == "ordered_list" else "- "
        yield from (f"{' ' * len(mark) if at else mark}{line}" for at, line in enumerate(lines))


def _plain(node: SyntaxTreeNode) -> str:
    inner = "".join(map(_plain, node.children))
    if node.type in ("image", "link"):
        return (
            f"[Picture: {inner}. The console shows it.]" if node.type == "image" else f"{inner} ({node.attrs['href']})"
        )
    return "\n" if node.type.endswith("break") else inner if node.children or node.is_nested else node.content
