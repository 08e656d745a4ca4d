"""`--batch FILE`: one JSON request a line in, one array of answers out, and each request fails alone."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from weirkeep.cli.output import print_json
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, WeirkeepError, did_you_mean

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails

Batch = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Answer one JSON request a line, and print a JSON array in the same order."),
]
Request = TypeVar("Request", bound="BaseModel")


def answer_batch(path: Path, request_type: type[Request], answer: Callable[[Request], Any]) -> None:
    """Prints what `answer` gives for each request, or `{"error": …}` in its place. Blank lines are no requests."""
    from weirkeep.files.text import read_text

    lines = enumerate(_lines(read_text(path, most_bytes=limits.BATCH_BYTES)), start=1)
    print_json([_answer(line, number, request_type, answer) for number, line in lines if line.strip()])


def _lines(text: str) -> list[str]:
    """A file that is one array of requests is read as if it had one a line."""
    from weirkeep.files.json_file import load_json

    if re.match(r"\s*\[\s*\{", text):
        with suppress(RecursionError, ValueError):
            return [json.dumps(each) for each in load_json(text)]
    # Not splitlines(), which also breaks at characters that a JSON string may hold.
    return text.split("\n")


def _answer(line: str, number: int, request_type: type[Request], answer: Callable[[Request], Any]) -> Any:
    try:
        return answer(_request(line, number, request_type))
    except WeirkeepError as error:
        return {"error": str(error)}
    except Exception as error:
        if os.environ.get("WEIRKEEP_DEBUG"):
            raise
        return {"error": f"Unexpected {type(error).__name__} on line {number}. This is a bug in Weirkeep."}


def _request(line: str, number: int, request_type: type[Request]) -> Request:
    from pydantic import ValidationError

    from weirkeep.files.json_file import TOO_DEEP, load_json

    fields = [field.alias or name for name, field in request_type.model_fields.items()]
    fix = f"Write each request on one line, as an object with the fields {', '.join(fields)}."
    try:
        document = load_json(line)
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"Line {number} is not JSON: {error.msg}, column {error.colno}.", fix) from None
    except (RecursionError, ValueError):
        raise InvalidInputError(f"Line {number} {TOO_DEEP}.", fix) from None
    if not isinstance(document, dict):
        raise InvalidInputError(f"Line {number} is not a JSON object.", fix)
    try:
        return request_type.model_validate(document)
    except ValidationError as error:
        faults = " ".join(_fault(details, fields) for details in error.errors()[:5])
        raise InvalidInputError(f"Line {number}: {faults}") from None


def _fault(details: "ErrorDetails", fields: list[str]) -> str:
    place = ".".join(map(str, details["loc"]))
    if details["type"] == "missing":
        return f"'{place}' is missing."
    if details["type"] == "extra_forbidden":
        return f"'{place}' is not a field. " + did_you_mean(place, fields, f"The fields are {', '.join(fields)}.")
    return f"'{place}' is wrong: {details['msg']}." if place else f"{details['msg']}."
