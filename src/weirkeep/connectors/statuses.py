"""What an answer that is no success means."""

from contextlib import suppress
from http import HTTPStatus

from weirkeep.connectors.bodies import json_of, said_in
from weirkeep.connectors.errors import CallError, Fault
from weirkeep.core.errors import WeirkeepError
from weirkeep.http.messages import Response

_PASSING = frozenset((408, 425, 500, 502, 503, 504))
_LONGEST_ERROR_BYTES = 100_000
_FIXES = {
    Fault.CREDENTIALS_REFUSED: "Check that the credential is right, has not expired, and allows this.",
    Fault.THROTTLED: "Try again later, or lower rate_limit.requests_per_second.",
    Fault.NOT_FOUND: "Check the path and the parameters. If this is how it says 'no match', set empty_statuses.",
    Fault.SERVER_ERROR: "Try again later.",
    Fault.REQUEST_REFUSED: "Check the parameters against the source's documentation.",
}


def is_throttled(response: Response) -> bool:
    # Some sources, GitHub for one, throttle with 403.
    used_up = "retry-after" in response.headers or response.headers.get("x-ratelimit-remaining") == "0"
    return response.status == 429 or (response.status == 403 and used_up)


def may_pass(response: Response) -> bool:
    return response.status in _PASSING or is_throttled(response)


def refusal(response: Response) -> CallError:
    status = response.status
    if is_throttled(response):
        fault = Fault.THROTTLED
    elif status in (401, 403):
        fault = Fault.CREDENTIALS_REFUSED
    elif status in (404, 410):
        fault = Fault.NOT_FOUND
    else:
        fault = Fault.SERVER_ERROR if status >= 500 else Fault.REQUEST_REFUSED
    phrase = next((known.phrase for known in HTTPStatus if known == status), "")
    return CallError(fault, f"It answered {status} {phrase}".strip() + ".", _FIXES[fault], said=_said(response))


def _said(response: Response) -> str:
    response.most_bytes = _LONGEST_ERROR_BYTES
    with suppress(WeirkeepError):
        is_text = response.content_type == "text/plain"
        return said_in(response.content.decode(errors="replace") if is_text else json_of(response))
    return ""
