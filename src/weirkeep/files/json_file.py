"""A JSON file, with errors that point to the place."""

import gc
import json
from pathlib import Path
from typing import Any

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.text import read_text

TOO_DEEP = f"is nested too deeply (over {limits.JSON_DEPTH} levels), or holds too long a number"


def load_json(text: str | bytes, **options: Any) -> Any:
    """As `json.loads`, for text from outside."""
    return within_depth(json.loads(text, **options))


def within_depth(value: Any) -> Any:
    """Raises `RecursionError`, as the decoder does only at a depth where whatever walks the value would fail too."""
    level = [value]
    for _ in range(limits.JSON_DEPTH):
        # The items of all lists and objects on a level, without a loop in Python.
        if not (level := gc.get_referents(*level)):
            return value
    if any(isinstance(each, list | dict) for each in level):
        raise RecursionError
    return value


def read_json(path: Path, *, most_bytes: int, fix: str) -> Any:
    """`fix` says how to come by a sound file."""
    return parse_json(read_text(path, most_bytes=most_bytes), str(path), fix)


def parse_json(text: str, source: str, fix: str) -> Any:
    if not text.strip():
        raise InvalidInputError(f"{source} is empty.", fix)
    try:
        return load_json(text)
    except json.JSONDecodeError as error:
        cut_short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the file is cut short" if cut_short else error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        place = f"{source}, line {error.lineno}, column {error.colno}"
        raise InvalidInputError(f"{place}: this is not valid JSON: {cause}.", fix) from None
    except (RecursionError, ValueError):
        raise InvalidInputError(f"{source} {TOO_DEEP}.", fix) from None
