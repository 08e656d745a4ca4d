"""Everything that a command prints. Text from a warehouse is never read as markup or as terminal control."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

from weirkeep.core.errors import WeirkeepError
from weirkeep.core.logs import format_logs, json_line
from weirkeep.core.redaction import without_url_passwords

if TYPE_CHECKING:
    from pydantic import BaseModel

FINE, DATA_PROBLEM, COULD_NOT = 0, 1, 2
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NARROWEST_LAST_COLUMN = 40
# A command in backticks is never broken across lines, so that it can be copied.
_COMMAND = re.compile("`[^`]*`")


class Styled(NamedTuple):
    text: str
    # A colour's name, "bold" or "dim".
    style: str = ""


Cell = str | Styled


class _Log:
    is_json = False


def log_as(form: str | None) -> None:
    """Standard error is a log unless it is a terminal. Standard output stays a command's answer."""
    _Log.is_json = form == "json" and not sys.stderr.isatty()
    format_logs(as_json=_Log.is_json)


def logs_json() -> bool:
    return _Log.is_json


def _log(level: str, *parts: Cell) -> None:
    if event := "".join(part if isinstance(part, str) else part.text for part in parts).strip():
        typer.echo(without_url_passwords(json_line(level, "weirkeep", event)), err=True)


def print_json(document: "BaseModel | Sequence[Any] | Mapping[str, Any]") -> None:
    """Models may stand anywhere in it."""
    sys.stdout.write(json.dumps(document, allow_nan=False, default=_dumped) + "\n")
    sys.stdout.flush()


def _dumped(model: "BaseModel") -> dict[str, Any]:
    return model.model_dump(mode="json")


def say(*parts: Cell, err: bool = False) -> None:
    if err and logs_json():
        _log("info", *parts)
        return
    line = "".join(map(_painted, parts))
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    typer.echo(line.encode(encoding, "backslashreplace").decode(encoding), err=err)


def heading(text: str) -> None:
    say(Styled(f"\n{text}\n", "bold"))


def warn(message: str) -> None:
    if logs_json():
        _log("warning", message)
    else:
        say(Styled("Note: ", "yellow"), message, err=True)


def report_error(error: WeirkeepError, *, as_json: bool) -> None:
    if logs_json():
        _log("error", str(error))
    else:
        say(Styled("Error: ", "red"), error.cause, f"\n{error.fix}" if error.fix else "", err=True)
    if as_json:
        print_json({"error": str(error)})


def print_table(headings: Sequence[str], rows: Sequence[Sequence[Cell]], notes: Sequence[str] = ()) -> None:
    """Never cuts a name short. The last column wraps, and a row's note goes below it.

    rich's tables take seconds for the thousands of rows that a warehouse has.
    """
    from rich.cells import cell_len

    lines = [[Styled(title, "bold") for title in headings]] if any(headings) else []
    lines += [[_one_line(cell) for cell in row] for row in rows]
    widths = [max(cell_len(cell.text) for cell in column) for column in zip(*lines, strict=True)]
    indent = sum(widths[:-1]) + 2 * len(widths[:-1])
    room = terminal_width() - indent
    below = room < min(_NARROWEST_LAST_COLUMN, widths[-1]) and widths[-1] > _NARROWEST_LAST_COLUMN
    padding = [""] * (len(lines) - len(rows))
    for position, (*cells, last) in enumerate(lines):
        lead = [part for cell, width in zip(cells, widths, strict=False) for part in _padded(cell, width)]
        if not below:
            first, *rest = wrapped(last.text, max(room, _NARROWEST_LAST_COLUMN)) or [""]
            say(*lead, Styled(first, last.style))
            _say_indented(rest, indent, last.style)
        else:
            say(*lead[:-1])
            _say_indented(wrapped(last.text, terminal_width() - 4) if position >= len(padding) else [], 4, last.style)
        if notes and position >= len(padding):
            _say_indented(wrapped(notes[position - len(padding)], terminal_width() - 4), 4, "dim")


def terminal_width() -> int:
    return shutil.get_terminal_size((120, 24)).columns


def wrapped(text: str, width: int) -> list[str]:
    if len(text) <= width:
        return [text] if text else []
    glued = _COMMAND.sub(lambda found: found[0].replace(" ", "\0"), _printable(text))
    lines = textwrap.wrap(glued, max(width, 20), break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def _say_indented(lines: Sequence[str], indent: int, style: str) -> None:
    for line in lines:
        say(" " * indent, Styled(line, style))


def _padded(cell: Styled, width: int) -> tuple[Cell, Cell]:
    from rich.cells import cell_len

    return cell, " " * (width - cell_len(cell.text) + 2)


def _one_line(cell: Cell) -> Styled:
    text, style = Styled(cell) if isinstance(cell, str) else cell
    return Styled(_printable(text).replace("\n", "\\n").replace("\t", "\\t"), style)


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _painted(cell: Cell) -> str:
    text, style = Styled(cell) if isinstance(cell, str) else cell
    text = _printable(text)
    if style in ("bold", "dim"):
        return typer.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
    return typer.style(text, fg=style) if style else text
