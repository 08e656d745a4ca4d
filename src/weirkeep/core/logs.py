"""What this process logs, as text or as JSON. The JSON has the keys of Dagster's own, so that one parser reads both."""

import json
import logging
import sys
import threading
import warnings
from datetime import UTC, datetime
from types import TracebackType

from weirkeep.core.redaction import without_url_passwords


def json_line(level: str, logger: str, event: str, exception: str | None = None) -> str:
    timestamp = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    entry = {"timestamp": timestamp, "level": level.lower(), "logger": logger, "event": event}
    return json.dumps(entry | ({"exception": exception} if exception else {}))


class LogFormatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__("%(asctime)s - %(name)s - %(levelname)s - %(message)s", "%Y-%m-%d %H:%M:%S %z")
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        if not self._as_json:
            return without_url_passwords(super().format(record))
        exception = self.formatException(record.exc_info) if record.exc_info else None
        return without_url_passwords(json_line(record.levelname, record.name, record.getMessage(), exception))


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
