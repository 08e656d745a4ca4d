"""Values as people type them, in a command or a form."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from weirkeep.core.errors import InvalidInputError

# Takes a person's choice back.
AUTO = "auto"
MOST_MINUTES = 60 * 24 * 366 * 10
_MINUTES_IN = {"": 1, "m": 1, "h": 60, "d": 1440}


def parse_minutes(label: str, text: str) -> int | None:
    if text == AUTO:
        return None
    found = re.fullmatch(r"([0-9]{1,9}) ?(?:(m)(?:in(?:ute)?s?)?|(h)(?:ours?)?|(d)(?:ays?)?)?", text.strip().lower())
    if (
        not found
        or not 0 < (value := int(found[1]) * _MINUTES_IN[found[2] or found[3] or found[4] or ""]) <= MOST_MINUTES
    ):
        raise InvalidInputError(
            f"{label} cannot be '{text[:60]}'.", "Give whole minutes, hours or days, up to ten years: 90, 6h or 2d."
        )
    return value


def from_home(path: Path | str) -> Path:
    """`Path.expanduser` raises for a name such as `~$draft.xlsx`, which is no user's."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def split_at_commas(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(part.strip() for text in given for part in text.split(",") if part.strip())
