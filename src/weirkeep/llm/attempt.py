"""One request to the model, which ends by its deadline whatever the server does."""

import time
from typing import Any

import openai

from weirkeep.core import limits
from weirkeep.core.deadlines import finished_within
from weirkeep.core.logs import logs_withheld
from weirkeep.core.records import Json
from weirkeep.core.settings import ModelSettings
from weirkeep.llm import failures
from weirkeep.llm.failures import Failure
from weirkeep.llm.messages import Reply
from weirkeep.llm.redaction import reply_without_key
from weirkeep.llm.replies import json_object, read_reply

# The SDK describes this machine to the server unless told not to.
NO_PLATFORM_HEADERS = {
    f"X-Stainless-{name}": openai.omit
    for name in ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")
}


def attempt(client: openai.OpenAI, settings: ModelSettings, request: Json) -> Reply | Failure:
    body = _fetch_by_deadline(client, settings, request)
    if isinstance(body, Failure):
        return body
    completion = json_object(reply_without_key(body, client))
    if completion is None:
        return failures.not_a_completion(body)
    return read_reply(completion) or failures.no_message(completion, body, settings)


def _fetch_by_deadline(client: openai.OpenAI, settings: ModelSettings, request: Json) -> str | Failure:
    # The SDK's timeout starts afresh with every byte received, so only another thread can keep a deadline.
    outcome = finished_within(settings.timeout_seconds, lambda: _fetch(client, settings, request))
    return outcome.result() if outcome else failures.timed_out(settings)


def _fetch(client: openai.OpenAI, settings: ModelSettings, request: Json) -> str | Failure:
    deadline = time.monotonic() + settings.timeout_seconds
    try:
        with (
            logs_withheld(),
            client.chat.completions.with_streaming_response.create(
                **request, timeout=settings.timeout_seconds, extra_headers=NO_PLATFORM_HEADERS
            ) as response,
        ):
            return _read(response, settings, deadline)
    except openai.APIStatusError as error:
        return _refusal(error, settings)
    except Exception as error:  # While the body is read, the HTTP library's own errors come through unwrapped.
        return failures.timed_out(settings) if time.monotonic() >= deadline else failures.connection_failed(error)


def _read(response: openai.APIResponse[Any], settings: ModelSettings, deadline: float) -> str | Failure:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        # Hanging up ends this thread, and tells the server to stop generating.
        if time.monotonic() >= deadline:
            return failures.timed_out(settings)
        if len(body) > limits.MODEL_REPLY_BYTES:
            return Failure(f"answered with more than {limits.MODEL_REPLY_BYTES // 10**6} MB", failures.CHECK_URL, False)
    return body.decode("utf-8-sig", errors="replace")


def _refusal(error: openai.APIStatusError, settings: ModelSettings) -> Failure:
    # `error.response.text` raises when the SDK gave up on reading the body.
    body = "" if error.body is None else error.response.text
    return failures.refused(error.status_code, body, settings, error.response.headers)
