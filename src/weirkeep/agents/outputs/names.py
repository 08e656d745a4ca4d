"""Names of files and folders, made from text that anyone may have written."""

import re
import unicodedata
from collections.abc import Callable
from itertools import chain, count
from pathlib import PurePosixPath

from weirkeep.agents.outputs.formats import ENDINGS, format_of
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import one_line

# File systems take 255, and a number and an ending may follow.
_MOST_BYTES = 180
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def safe_name(text: str) -> str:
    """One name that every system takes: never a path, and never hidden."""
    name = re.sub(r'[/\\:*?"<>|]', "_", one_line(unicodedata.normalize("NFC", text[:1000])))
    name = name.lstrip(". -~").encode()[:_MOST_BYTES].decode(errors="ignore").rstrip(". ") or "untitled"
    return f"_{name}" if _DEVICE.match(name) else name


def file_name(text: str, form: str) -> str:
    """With the format's ending, which takes the place of another format's."""
    stem, ending = (text[: text.rfind(".")], text[text.rfind(".") :]) if format_of(f"x{text}") else (text, "")
    is_right = format_of(f"x{ending}") == form or (ending.lower() == ".txt" and form == "markdown")
    return safe_name(stem) + (ending if is_right and ending[1:].isalpha() else ENDINGS[form])


def library_folder(text: str) -> PurePosixPath:
    parts = [part for part in re.split(r"[/\\]", text) if part.strip() not in ("", ".")]
    if ".." in map(str.strip, parts) or len(parts) > limits.FOLDER_DEPTH:
        fix = f"Give a path of up to {limits.FOLDER_DEPTH} names without '..', such as reports/2026."
        raise InvalidInputError(f"'{one_line(text, 80)}' is not a folder of the library.", fix)
    return PurePosixPath(*map(safe_name, parts))


def free_name(wanted: str, is_taken: Callable[[str], bool]) -> str:
    """`report.md`, else `report (2).md`, and so on."""
    path = PurePosixPath(wanted)
    numbered = (str(path.with_name(f"{path.stem} ({number}){path.suffix}")) for number in count(2))
    return next(name for name in chain([wanted], numbered) if not is_taken(name))
