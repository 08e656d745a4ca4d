"""The one shape of an error, and the status that each kind gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from math import ceil
from typing import Any, Self

from typing_extensions import TypedDict

from weirkeep.agents.playbooks.inputs import BadInputsError
from weirkeep.connectors.errors import CallError
from weirkeep.core import errors
from weirkeep.core.errors import WeirkeepError
from weirkeep.files.complaints import dotted

_STATUSES = {
    errors.NotSignedInError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooManyAttemptsError: 429,
    CallError: 502,
    errors.UnavailableError: 503,
}
_CODES = {
    401: "not_signed_in",
    413: "too_large",
    421: "unknown_host",
    422: "invalid",
    502: "source_failed",
    503: "unavailable",
}
_MOST_FAULTS = 20


class FaultJson(TypedDict):
    field: str
    message: str


class ErrorJson(TypedDict):
    error: str
    code: str
    fields: list[FaultJson]


@dataclass(frozen=True)
class Refusal:
    status: int
    message: str
    faults: Sequence[FaultJson] = ()
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, error: WeirkeepError) -> Self:
        if isinstance(error, BadInputsError):
            # Without its fix, which is for the command line.
            wrong = list(error.faults.items())[:_MOST_FAULTS]
            return cls(422, error.cause, [{"field": f"inputs.{k[:64]}", "message": v.strip()} for k, v in wrong])
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
        # What does not answer at the URL just given is the request's fault.
        status = 422 if status > 500 and error.field else status
        wait = {"Retry-After": str(ceil(error.seconds))} if isinstance(error, errors.TooManyAttemptsError) else {}
        return cls(status, str(error), [{"field": error.field, "message": str(error)}] if error.field else [], wait)

    @classmethod
    def of_validation(cls, found: Sequence[Mapping[str, Any]]) -> Self:
        """Values are never quoted, since any of them may be a secret."""
        faults: list[FaultJson] = [{"field": _field(each), "message": _message(each)} for each in found[:_MOST_FAULTS]]
        return cls(422, " ".join(f"'{each['field']}': {each['message']}" for each in faults), faults)

    @property
    def title(self) -> str:
        return HTTPStatus(self.status).phrase.capitalize()

    def to_json(self) -> ErrorJson:
        code = _CODES.get(self.status) or HTTPStatus(self.status).name.lower()
        return {"error": self.message, "code": code, "fields": list(self.faults)}


def _field(details: Mapping[str, Any]) -> str:
    source, *place = details["loc"]
    return str(source) if not place or details["type"] == "json_invalid" else dotted(tuple(place))


def _message(details: Mapping[str, Any]) -> str:
    if details["type"] == "json_invalid":
        return f"It is not JSON: {details['ctx']['error']}, at character {details['loc'][-1]}."
    if details["type"] == "model_attributes_type" and len(details["loc"]) == 1:
        return "Send a JSON object, with `Content-Type: application/json`."
    return f"{details['msg'].removeprefix('Value error, ').rstrip('.')}."
