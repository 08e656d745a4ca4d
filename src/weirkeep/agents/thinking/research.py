"""Lets a model look things up, and keeps the conversation within what it can read."""

from collections.abc import Callable
from functools import partial
from typing import Any

from weirkeep.agents.thinking.answering import Task, Thinker
from weirkeep.agents.thinking.parts import size_of, written
from weirkeep.agents.thinking.shapes import task_for
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.records import Json
from weirkeep.core.wording import counted
from weirkeep.llm.messages import Message
from weirkeep.llm.replies import json_object
from weirkeep.runtime.loop import Agent, run_agent
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import ToolRegistry

_METHOD = """\
The user's JSON holds the `question`, and perhaps `data`. Research it with the tools, which you may call in up to \
{rounds}. After each round, work out what is still missing and look for that. Name the source of each finding."""
_CONDENSING = """\
The user's JSON was gathered for this question: {question}
Keep every fact that bears on it, with names, figures, dates, ids and URLs, in at most {most:,} characters."""


def research(
    thinker: Thinker, task: Task, asked: Json, tools: ToolRegistry, rounds: int, after_round: Callable[[], None]
) -> Json:
    """`after_round` is called when the model is about to read what its calls gave."""
    question = written(asked["question"])
    if len(question) > thinker.room // 2:
        cause = f"The question has {len(question):,} characters, and {thinker.room // 2:,} fit."
        raise InvalidInputError(cause, "Give a short query, and the data as other inputs.")
    condense = partial(_condensed, thinker, question)
    if size_of(asked) > thinker.room * 3 // 4:
        asked = {**asked, "data": condense(asked["data"], thinker.room // 4)}
    opening = written(asked)

    def fit(messages: list[Message]) -> None:
        after_round()
        _fit(messages, thinker.room - len(opening), condense)

    prompt, level = task.prompt(_METHOD.format(rounds=counted(rounds, "round"))), ActionLevel.READ_ONLY
    agent = Agent(prompt, tools, level, task.answer, rounds + 1, repairs_late=True, prose=task.prose, fit=fit)
    return run_agent(agent, opening, thinker.gateway).model_dump(mode="json")


def _fit(messages: list[Message], room: int, condense: Callable[[Any, int], Json]) -> None:
    sizes = {at: len(message["content"]) for at, message in enumerate(messages) if message["role"] == "tool"}
    share = room // (2 * len(sizes))
    for at in sorted(sizes, key=lambda at: -sizes[at]):
        if sum(sizes.values()) <= room:
            return
        result = messages[at]["content"]
        shorter = written(condense(json_object(result) or result, share))
        messages[at], sizes[at] = {**messages[at], "content": shorter}, len(shorter)
    if sum(sizes.values()) > room:
        cause = "What the tools gave is too large for the model, even when it is condensed."
        raise InvalidInputError(cause, "Raise model.max_input_characters in weirkeep.yaml, or lower max_rounds.")


def _condensed(thinker: Thinker, question: str, data: Any, most: int) -> Json:
    task = task_for(_CONDENSING.format(question=question, most=most), None, "summary")
    thinker.note(f"{counted(size_of(data), 'character')} of data did not fit, and were read and condensed first.")
    return {"condensed_from_characters": size_of(data), **thinker.quietly().answer(task, data)}
