"""What this process logs, as text or as JSON. The JSON has the keys of Dagster's own, so that one parser reads both."""

import json
import logging
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import cache
from types import TracebackType

from weirkeep.core.redaction import without_url_passwords

DAGSTER_ENTRY = re.compile(r"\d{4}-\d\d-\d\d [\d:]{8} [+-]\d{4} - (\S+) - ([A-Z]+) - (.*)", re.DOTALL)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Celery logs whatever a task prints as a warning of this logger.
_PRINTED = "celery.redirected"
# Each of these logs whole URLs or headers.
_LOGGERS = ("httpx2", "httpcore2.http11", "httpcore2.proxy", "apprise", "urllib3.connection", "urllib3.connectionpool")
_withheld: ContextVar[list[logging.LogRecord] | None] = ContextVar("withheld", default=None)


def json_line(level: str, logger: str, event: str, exception: str | None = None) -> str:
    timestamp = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    entry = {"timestamp": timestamp, "level": level.lower(), "logger": logger, "event": event}
    return json.dumps(entry | ({"exception": exception} if exception else {}))


def printed_as_json(text: str) -> str:
    """For what a process has printed, with its level if it is one of Dagster's entries."""
    if found := DAGSTER_ENTRY.match(text):
        return json_line(found[2], found[1], found[3])
    return json_line("error" if "Traceback (most recent call last)" in text else "info", "output", text)


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


class LogFormatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__("%(asctime)s - %(name)s - %(levelname)s - %(message)s", "%Y-%m-%d %H:%M:%S %z")
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        return without_url_passwords(self._line(record))

    def _line(self, record: logging.LogRecord) -> str:
        if record.name == _PRINTED:
            text = without_colour(record.getMessage())
            return printed_as_json(text) if self._as_json else text
        if not self._as_json:
            return super().format(record)
        exception = self.formatException(record.exc_info) if record.exc_info else None
        return json_line(record.levelname, record.name, record.getMessage(), exception)


def format_logs(*, as_json: bool) -> None:
    """Through the handler of last resort, so that a library which was silenced stays so."""
    if logging.lastResort:
        logging.lastResort.setFormatter(LogFormatter(as_json=as_json))
    if as_json:
        sys.excepthook = _log_uncaught
        threading.excepthook = lambda ended: _log_uncaught(ended.exc_type, ended.exc_value, ended.exc_traceback)
        warnings.showwarning = lambda message, *_, **__: logging.getLogger("warnings").warning("%s", message)


def _log_uncaught(kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
    if error and not isinstance(error, SystemExit):
        logging.getLogger("weirkeep").error("Unexpected %s.", kind.__name__, exc_info=(kind, error, trace))


@contextmanager
def logs_withheld() -> Iterator[None]:
    """Keeps what the network libraries log during the block out of the logs."""
    _filter_loggers()
    before = _withheld.set([])
    try:
        yield
    finally:
        _withheld.reset(before)


def withheld_records() -> list[logging.LogRecord]:
    """What the libraries have logged during the current call, each with the exception that was being handled."""
    return _withheld.get() or []


@cache
def _filter_loggers() -> None:
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_is_from_elsewhere)


def _is_from_elsewhere(record: logging.LogRecord) -> bool:
    if (records := _withheld.get()) is not None:
        record.exc_info = sys.exc_info()
        records.append(record)
    return records is None
