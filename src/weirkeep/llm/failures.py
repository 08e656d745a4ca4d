"""Why a request failed, what to do about it, and whether trying again can help."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from weirkeep.core.records import Json
from weirkeep.core.settings import ModelSettings
from weirkeep.llm.replies import json_object

CHECK_URL = "Check that the server is running and that model.base_url in weirkeep.yaml is right; it often ends in /v1."
TRY_LATER = "Try again later, or raise model.retries in weirkeep.yaml."


@dataclass(frozen=True)
class Failure:
    """A value rather than an exception: the SDK's exceptions may quote the key, so none is chained to ours."""

    # Completes the sentence "The model at HOST ...".
    what: str
    fix: str
    transient: bool
    # The server's or the network's own words, which may still hold the key.
    detail: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


def timed_out(settings: ModelSettings) -> Failure:
    fix = "Raise model.timeout_seconds in weirkeep.yaml, or choose a faster model."
    return Failure(f"did not answer within {settings.timeout_seconds:g} s", fix, transient=True)


def connection_failed(error: BaseException) -> Failure:
    return Failure("could not be reached, or hung up", CHECK_URL, True, str(error.__cause__ or error))


def not_a_completion(body: str) -> Failure:
    return Failure("answered with something other than a chat completion", CHECK_URL, False, _explanation(body))


def no_message(completion: Json, body: str, settings: ModelSettings) -> Failure:
    """Some proxies report the provider's error inside a successful response."""
    error = completion.get("error")
    if isinstance(error, dict) and isinstance(code := error.get("code"), int) and 400 <= code < 600:
        return refused(code, body, settings)
    if error or "choices" not in completion:
        return not_a_completion(body)
    return Failure("answered with no message", TRY_LATER, transient=True)


def refused(status: int, body: str, settings: ModelSettings, headers: Mapping[str, str] | None = None) -> Failure:
    what, detail = f"answered with HTTP {status}", _explanation(body)
    if status == 402 or (status == 429 and "insufficient_quota" in body):
        return Failure(what, "Check the account's credit and quota with the provider.", False, detail)
    if status in (408, 429) or (status >= 500 and status not in (501, 505)):
        return Failure(what, TRY_LATER, True, detail, headers or {})
    if status in (401, 403):
        fix = f"Set the environment variable {settings.api_key_env} to a key that may use this model."
    elif status in (400, 413, 422):
        fix = "Check that model.name in weirkeep.yaml can call tools and has a large enough context window."
    else:
        fix = "Check model.name and model.base_url in weirkeep.yaml; the URL often ends in /v1."
    return Failure(what, fix, False, detail)


def _explanation(body: str) -> str:
    if (parsed := json_object(body)) is not None:
        error = parsed.get("error") or parsed
        return str(error.get("message") or error.get("detail") or "") if isinstance(error, dict) else str(error)
    if not body.lstrip().startswith("<"):
        return body
    title = re.search(r"<title>([^<]+)</title>", body, re.IGNORECASE)
    return f"a web page titled '{html.unescape(title[1]).strip()}'" if title else "a web page"
