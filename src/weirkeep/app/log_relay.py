"""Carries what Dagster's processes print to their log, and to standard error if the settings say so.

Even with `--log-format json` its code servers and runs print text, so the format is made uniform here.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

from weirkeep.core.log_settings import LogSettings
from weirkeep.core.logs import DAGSTER_ENTRY, printed_as_json, without_colour
from weirkeep.core.redaction import without_url_passwords

_LARGEST_LOG = 20_000_000
_LONGEST_LINE = 1_000_000
_LINES_OF_LOG_READ = 40
# A process that was left behind may hold the pipe open.
_SECONDS_TO_DRAIN = 2


@contextmanager
def relayed(log: Path, settings: LogSettings) -> Iterator[int]:
    """Gives a file descriptor for a process's output. By the end of the block, what it printed is in the log."""
    reading, writing = os.pipe()
    relay = Thread(target=_relay, args=(reading, log, settings), daemon=True)
    relay.start()
    try:
        yield writing
    finally:
        os.close(writing)
        relay.join(_SECONDS_TO_DRAIN)


def last_words(log: Path) -> str:
    """The last line that is neither routine nor indented, which in a traceback is the error."""
    lines = log.read_text(errors="replace").splitlines()[-_LINES_OF_LOG_READ:] if log.exists() else []
    said = [part for line in lines for part in _unless_routine(line).splitlines()]
    return next((line.strip() for line in reversed(said) if line[:1].strip()), "it gave no reason")


def _unless_routine(line: str) -> str:
    if entry := _entry_in(line):
        return "" if entry.get("level") == "info" and entry.get("logger") != "output" else str(entry["event"])
    return "" if " - INFO - " in line else line


def _relay(pipe: int, log: Path, settings: LogSettings) -> None:
    for lines in _whole_lines(pipe):
        text = without_url_passwords(without_colour(lines.decode(errors="replace")))
        text = "".join(f"{entry}\n" for entry in _as_json(text)) if settings.format == "json" else f"{text}\n"
        # Whatever fails here, the pipe has to be emptied, or Dagster would stand still.
        with suppress(OSError), log.open("ab") as file:
            if file.tell() > _LARGEST_LOG:
                file.truncate(0)
            file.write(text.encode())
        if settings.dagster_to_stderr:
            with suppress(OSError, ValueError):
                sys.stderr.write(text)
                sys.stderr.flush()


def _whole_lines(pipe: int) -> Iterator[bytes]:
    """As many at a time as have come, so that a traceback stays together."""
    rest = b""
    with open(pipe, "rb", buffering=0) as source:
        while chunk := source.read(65_536):
            lines, _, rest = (rest + chunk).rpartition(b"\n")
            if len(rest) > _LONGEST_LINE:
                lines, rest = rest, b""
            if lines:
                yield lines
    if rest:
        yield rest


def _as_json(text: str) -> Iterator[str]:
    entry: list[str] = []
    for line in text.split("\n"):
        is_json = bool(_entry_in(line))
        if is_json or DAGSTER_ENTRY.match(line):
            yield from _wrapped(entry)
            entry = []
        if is_json:
            yield line
        else:
            entry.append(line)
    yield from _wrapped(entry)


def _wrapped(lines: list[str]) -> Iterator[str]:
    if (text := "\n".join(lines).strip("\n")).strip():
        yield printed_as_json(text)


def _entry_in(line: str) -> dict[str, object]:
    """Empty unless the line is one of Dagster's JSON entries."""
    with suppress(ValueError, RecursionError):
        if line.startswith("{") and "event" in (entry := json.loads(line)):
            return dict(entry)
    return {}
