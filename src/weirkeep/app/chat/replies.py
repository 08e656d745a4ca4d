"""A turn as it stands now. Its reply is read from its execution, so it follows a decision, a retry or a restart."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.outputs.blocks import Block, Bullets, Sentence
from weirkeep.agents.outputs.markdown import markdown_of
from weirkeep.app import inbox
from weirkeep.app.chat.conversations import Conversation, StoredTurn, turns_of
from weirkeep.app.chat.results import Download, downloads_of, result_of
from weirkeep.app.journal.telling import inputs_in_words, step_in_words
from weirkeep.app.playbooks.following import gates_of
from weirkeep.app.playbooks.progress import Stored
from weirkeep.app.playbooks.steering import open_execution
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.errors import NotFoundError
from weirkeep.core.paging import Window
from weirkeep.runtime.proposals import Proposal


class Gate(BaseModel):
    proposal_id: str
    prompt: str
    hash: str = Field(description="Give it with an approval, so that only what was shown is approved.")
    preview: list[dict[str, Any]] | None
    preview_text: str | None
    total: int | None
    expires_at: datetime


class Turn(BaseModel):
    turn_id: int
    conversation_id: str
    at: datetime
    message: str
    agent: str | None = Field(description="The mention of the agent that answered.")
    reply: str = Field(description="Markdown. Sanitise it before showing it as HTML.")
    execution_id: str | None = None
    status: Status | None = Field(None, description="Of its execution.")
    missing: list[str] = Field([], description="The inputs that it asks for.")
    gates: list[Gate] = Field([], description="Those that wait for the caller's decision.")
    downloads: list[Download] = []


def find_turn(project: Project, conversation: Conversation, number: int) -> StoredTurn:
    if not (found := turns_of(project, conversation, Window(1), id=number).items):
        raise NotFoundError(f"{conversation.conversation_id} has no turn {number}.", field="turn")
    return found[0]


def execution_of(project: Project, actor: Actor, stored: StoredTurn) -> Execution | None:
    """None also for an empty poll that has been forgotten, and for a poll that someone else had begun."""
    with suppress(NotFoundError):
        if stored.outcome.execution_id:
            return open_execution(project, actor, str(stored.outcome.execution_id))
    return None


def turn_of(project: Project, actor: Actor, stored: StoredTurn) -> Turn:
    outcome = stored.outcome
    turn = Turn(
        turn_id=stored.id,
        conversation_id=f"conv_{stored.conversation_id}",
        at=stored.at,
        message=stored.message,
        agent=outcome.handle,
        reply=outcome.said,
        missing=outcome.memory.missing if outcome.memory and not outcome.memory.asked_of_journal else [],
    )
    if execution := execution_of(project, actor, stored):
        left, gates = Stored(project, execution), own_gates(project, actor, execution)
        turn.execution_id, turn.status, turn.gates = execution.id, execution.status, [_gate(each) for each in gates]
        turn.downloads = downloads_of(left, actor)
        result = result_of(left) if execution.status is Status.SUCCEEDED else ""
        turn.reply = f"{result}\n\n{markdown_of(list(_account(left, gates)))}".strip()
    elif outcome.execution_id:
        turn.reply = "That poll found nothing new, or was under way for someone else. The journal has what was found."
    return turn


def own_gates(project: Project, actor: Actor, execution: Execution) -> list[Proposal]:
    """Those that are in the actor's inbox."""
    found = []
    for each in gates_of(project, execution) if execution.status is Status.WAITING else ():
        with suppress(NotFoundError):
            found.append(inbox.show_proposal(project, actor, each.id))
    return found


def _gate(proposal: Proposal) -> Gate:
    shown = {name: proposal.payload.get(name) for name in ("preview", "preview_text", "total")}
    about = {"proposal_id": proposal.id, "prompt": proposal.summary, "hash": proposal.hash}
    return Gate.model_validate(shown | about | {"expires_at": proposal.expires_at})


def _account(stored: Stored, gates: list[Proposal]) -> Iterator[Block]:
    execution = stored.execution
    what = ", with ".join(filter(None, (execution.plan.name, inputs_in_words(execution.inputs))))
    if execution.status is Status.WAITING:
        asked = " ".join(each.summary for each in gates)
        yield Sentence(f"I need your decision: {asked}" if gates else "I am waiting for my owner's decision.")
    elif execution.message:
        yield Sentence(execution.message)
    standing = {
        Status.SUCCEEDED: "Ran",
        Status.SUPPRESSED: "Ran",
        Status.QUEUED: "Starting",
        Status.FAILED: "Could not finish",
    }
    yield Sentence(f"{standing.get(execution.status, 'Stopped' if execution.is_over else 'Running')} {what}:")
    lines = []
    for step in execution.plan.steps:
        if state := stored.states.get(step.name):
            said = step_in_words(step, state, stored.output_of(step.name) if step.gate else None)
            lines.append(" ".join([f"{said}.", *state.notes[:3]]))
    yield Bullets(lines or ["No step has been taken."])
