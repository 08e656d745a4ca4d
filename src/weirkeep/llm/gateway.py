"""The one way to ask a model: with a deadline, retries and a token budget."""

import json
import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import openai

from weirkeep.core.clock import Clock, system_clock
from weirkeep.core.errors import InvalidInputError, UnavailableError, WeirkeepError
from weirkeep.core.records import Json
from weirkeep.core.retry_after import asked_wait
from weirkeep.core.settings import ModelSettings
from weirkeep.core.wording import counted, one_line
from weirkeep.llm.attempt import attempt
from weirkeep.llm.failures import Failure
from weirkeep.llm.messages import Message, Reply, assistant_message
from weirkeep.llm.redaction import without_key

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30.0
BYTES_PER_TOKEN = 4
# Servers scale an image down, so its cost has little to do with its bytes.
TOKENS_PER_IMAGE = 1500


class BudgetError(WeirkeepError):
    """The next request would take the task past its token budget."""


@dataclass(frozen=True)
class Usage:
    """Counts the requests that were answered."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Gateway:
    """The budget covers everything asked through one gateway, so make one for each task."""

    def __init__(
        self,
        client: openai.OpenAI,
        settings: ModelSettings,
        *,
        sleep: Callable[[float], None] = time.sleep,
        clock: Clock = system_clock,
    ) -> None:
        if not settings.name:
            raise InvalidInputError("No model is configured.", "Set model.name in weirkeep.yaml.")
        self.model = settings.name
        self.usage = Usage()
        # A copy, because the caller's client may be shared. Its own retries would multiply ours.
        self._client = client.with_options(max_retries=0)
        self._settings = settings
        self._sleep = sleep
        self._clock = clock

    def ask(self, messages: Sequence[Message], tools: Sequence[Json] = (), *, must_answer: bool = False) -> Reply:
        """The model's next turn. `must_answer` asks it to call none of the tools."""
        request: dict[str, Any] = {"model": self.model, "messages": list(messages)}
        if tools:
            request["tools"] = list(tools)
            if must_answer:
                request["tool_choice"] = "none"
        estimate = _estimated_tokens(request | {"messages": [_without_images(each) for each in messages]})
        self.check_budget(estimate)
        reply = self._send(request)
        self.usage = Usage(
            self.usage.calls + 1,
            self.usage.input_tokens + (reply.input_tokens or estimate),
            self.usage.output_tokens + (reply.output_tokens or _estimated_tokens(assistant_message(reply))),
        )
        return reply

    def check_budget(self, needed: int) -> None:
        if self.usage.tokens + needed > self._settings.token_budget:
            raise BudgetError(
                f"The budget of {counted(self._settings.token_budget, 'token')} is too small: "
                f"{self.usage.tokens:,} are spent, and the next request needs about {needed:,}.",
                "Raise model.token_budget in weirkeep.yaml.",
            )

    def _send(self, request: Json) -> Reply:
        attempts = 1
        while isinstance(outcome := attempt(self._client, self._settings, request), Failure):
            if not outcome.transient or attempts > self._settings.retries:
                raise self._error(outcome, attempts)
            self._sleep(self._wait(outcome, attempts))
            attempts += 1
        return outcome

    def _wait(self, failure: Failure, attempts: int) -> float:
        seconds = asked_wait(failure.headers, self._clock())
        if seconds is None:
            # The jitter keeps runs that failed together from coming back together.
            seconds = FIRST_WAIT_SECONDS * 2.0 ** (attempts - 1) * random.uniform(0.75, 1)
        return min(seconds, LONGEST_WAIT_SECONDS)

    def _error(self, failure: Failure, attempts: int) -> WeirkeepError:
        # Host and port only: the rest of a URL can hold credentials.
        cause = f"The model {self.model} at {self._client.base_url.netloc.decode()} {failure.what}"
        if attempts > 1:
            cause += f" ({attempts} attempts)"
        # Masked before it is shortened, or half a key could survive.
        if detail := one_line(without_key(failure.detail, self._client), 300).rstrip("."):
            cause += f": {detail}"
        return (UnavailableError if failure.transient else InvalidInputError)(f"{cause}.", failure.fix)


def _without_images(message: Message) -> Message:
    if not isinstance(parts := message.get("content"), list):
        return message
    stand_in = " " * TOKENS_PER_IMAGE * BYTES_PER_TOKEN
    return {**message, "content": [stand_in if "image_url" in part else part for part in parts]}


def _estimated_tokens(content: Json) -> int:
    return math.ceil(len(json.dumps(content, ensure_ascii=False).encode(errors="replace")) / BYTES_PER_TOKEN)
