"""The local files that an endpoint's `path` names, each checked against what the call may read."""

import re
from collections.abc import Generator
from pathlib import Path, PurePosixPath

from weirkeep.connectors.kinds.base import Call
from weirkeep.connectors.requests import file_path, text_or_json
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.files.folders import files_matching
from weirkeep.files.source import Source, open_file

_WILDCARDS = {"*": ".*", "?": "."}
# Stand in for wildcards in a parameter's value, which match only themselves.
_MASKED = str.maketrans("*?", "\x01\x02")
_UNMASKED = str.maketrans("\x01\x02", "*?")


def local_sources(call: Call, encoding: str | None) -> Generator[Source, None, None]:
    for name in _names(call):
        path = call.surroundings.file(name)
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise InvalidInputError(f"{name} is a pipe or a device, not a file.", "Give the path of a file.")
        with open_file(path, name) as file:
            yield Source(name, file, encoding)


def _names(call: Call) -> list[str]:
    """As the definition spells them. Each is still to be checked by the call's surroundings."""
    values = {name: text_or_json(value).translate(_MASKED) for name, value in call.values()["path"].items()}
    parts = PurePosixPath(file_path(call.endpoint, values)).parts
    first = next((at for at, part in enumerate(parts) if is_pattern(part)), len(parts))
    start = str(Path(*parts[:first])).translate(_UNMASKED)
    if first == len(parts):
        return [start]
    folder = call.surroundings.file(start)
    steps = [None if part == "**" else _name_pattern(part) for part in parts[first:]]
    found = files_matching(folder, steps) if folder.is_dir() else ()
    if names := sorted({str(start / path.relative_to(folder)) for path in found}):
        return names
    raise NotFoundError(f"No file matches {str(Path(*parts)).translate(_UNMASKED)}.", "Check the endpoint's path.")


def is_pattern(path: str) -> bool:
    return any(wildcard in path for wildcard in _WILDCARDS)


def _name_pattern(part: str) -> re.Pattern[str]:
    # Letter case is ignored, so that `*.csv` does not pass over ORDERS.CSV.
    pieces = (_WILDCARDS.get(each) or re.escape(each.translate(_UNMASKED)) for each in re.sub(r"\*+", "*", part))
    return re.compile("".join(pieces), re.IGNORECASE | re.DOTALL)
