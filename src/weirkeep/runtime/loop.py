"""Lets a model call tools until it gives an answer of the type that the caller wants."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from weirkeep.core.errors import WeirkeepError
from weirkeep.core.records import Json
from weirkeep.core.wording import counted
from weirkeep.llm.gateway import Gateway
from weirkeep.llm.messages import (
    Content,
    Message,
    Reply,
    ToolCall,
    assistant_message,
    system_message,
    tool_definition,
    tool_message,
    user_message,
)
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import ToolRegistry, problems
from weirkeep.store.interruptions import raise_interruption

log = logging.getLogger(__name__)
Answer = TypeVar("Answer", bound=BaseModel)

MOST_RESULT_CHARACTERS = 80_000
MOST_CALLS_PER_ROUND = 64
_MOST_OBJECTS_TRIED = 100
_LAST_ROUND = "No more tools can be called. Give your final answer now, from what you know."
_BETTER_MODEL = "Try again, or set model.name in weirkeep.yaml to a more capable model."


class InvalidAnswerError(WeirkeepError):
    """The model replied, but never with a valid answer."""


@dataclass(frozen=True)
class Agent(Generic[Answer]):
    instructions: str
    tools: ToolRegistry
    level: ActionLevel
    answer: type[Answer]
    # A round is one request to the model.
    most_rounds: int
    # Whether an answer that is not valid may still be corrected when no round is left.
    repairs_late: bool = False
    # The field that takes the whole reply, if that is prose and not JSON.
    prose: str | None = None
    # Given the conversation after each round of calls, to shorten in place. Without it, long results are cut.
    fit: Callable[[list[Message]], None] | None = None


def run_agent(agent: Agent[Answer], task: Content, gateway: Gateway) -> Answer:
    """Raises the gateway's errors and `InvalidAnswerError`. What goes wrong in a tool is told to the model instead."""
    messages = [system_message(agent.instructions), user_message(task)]
    offered: list[Json] = []
    may_repair = True
    for rounds_left in reversed(range(agent.most_rounds)):
        # A call of the last round may have added tools.
        added = agent.tools.available(agent.level)[len(offered) :]
        offered += [tool_definition(tool.name, tool.description, tool.takes.model_json_schema()) for tool in added]
        reply = gateway.ask(messages, offered, must_answer=not rounds_left)
        messages.append(assistant_message(reply))
        if not reply.tool_calls:
            try:
                return _read_answer(reply, agent)
            except InvalidAnswerError as error:
                if not (may_repair and (rounds_left or agent.repairs_late)):
                    raise
                may_repair = False
                wanted = "Answer again." if agent.prose else "Reply with only the corrected JSON object."
                messages.append(user_message(f"{error.cause} {wanted}"))
                if not rounds_left:
                    return _read_answer(gateway.ask(messages, offered, must_answer=True), agent)
        elif rounds_left:
            messages += _results(agent, reply)
            if agent.fit:
                agent.fit(messages)
            if rounds_left == 1:
                messages.append(user_message(_LAST_ROUND))
    raise InvalidAnswerError(f"The model gave no answer within {counted(agent.most_rounds, 'round')}.", _BETTER_MODEL)


def _results(agent: Agent[Answer], reply: Reply) -> Iterator[Message]:
    # Servers refuse a conversation in which any call is left without a result.
    too_many = _error(f"Not run: at most {MOST_CALLS_PER_ROUND} tools can be called at once.")
    for position, call in enumerate(reply.tool_calls):
        result = _result(agent, call) if position < MOST_CALLS_PER_ROUND else too_many
        yield tool_message(call, result if agent.fit else _cut(result))


def _result(agent: Agent[Answer], call: ToolCall) -> str:
    if call.arguments is None:
        return _error(f"The arguments of {call.name} are not a valid JSON object.")
    try:
        return agent.tools.call(call.name, call.arguments, agent.level).model_dump_json()
    except WeirkeepError as error:
        raise_interruption(error)
        return _error(str(error))
    except Exception as error:
        log.debug("The tool %s failed.", call.name, exc_info=True)
        # Only our own errors are written to be free of secrets.
        return _error(f"{call.name} failed unexpectedly ({type(error).__name__}).")


def _error(message: str) -> str:
    return json.dumps({"error": message}, ensure_ascii=False)


def _cut(result: str) -> str:
    if len(result) <= MOST_RESULT_CHARACTERS:
        return result
    notice = f"[Cut: only the first {MOST_RESULT_CHARACTERS:,} of {len(result):,} characters are shown.]"
    return f"{result[:MOST_RESULT_CHARACTERS]}\n{notice}"


def _read_answer(reply: Reply, agent: Agent[Answer]) -> Answer:
    problem = ""
    text = re.sub(r"\A\s*<think>.*?(</think>|\Z)", "", reply.text, flags=re.DOTALL).strip()
    # From the end, since a model that drafts aloud puts its conclusion last.
    for candidate in reversed(list(_json_objects(text))):
        try:
            return agent.answer.model_validate_json(candidate)
        except ValidationError as error:
            problem = problem or problems(error)
    if reply.cut_short:
        raise InvalidAnswerError(
            "The model's answer was cut off for being too long.", "Raise the server's output limit."
        )
    if agent.prose and text:
        return agent.answer.model_validate({agent.prose: text})
    raise InvalidAnswerError(f"The model's answer is not valid: {problem or 'it holds no JSON object'}.", _BETTER_MODEL)


def _json_objects(text: str) -> Iterator[str]:
    """The outermost JSON objects in a text, whatever fences or prose surround them."""
    end = 0
    for _ in range(_MOST_OBJECTS_TRIED):
        if (start := text.find("{", end)) < 0:
            return
        try:
            _, end = json.JSONDecoder().raw_decode(text, start)
        except json.JSONDecodeError as error:
            # Going on from the fault keeps the sound pieces before it from passing for the whole.
            end = max(error.pos, start + 1)
        except (RecursionError, ValueError):
            return
        else:
            yield text[start:end]
